#include "iganet/model/grid_map.h"

#include <numeric>

namespace iganet {

TensorBasis network_grid(const Problem& problem, const Space& space) {
    int finest = 0;
    for (int field = 0; field < count(space.fields()); ++field) {
        finest = size_of(space.basis(0, field)) > size_of(space.basis(0, finest)) ? field : finest;
    }
    const TensorBasis& basis = space.basis(0, finest);
    TensorBasis grid(basis.begin(), basis.begin() + std::max(1, problem.geometry.axes()));
    if (space.patches() == 1) {
        return grid;
    }
    const bool turns = std::ranges::any_of(problem.interfaces(), [](const Interface& interface) {
        return !std::ranges::is_sorted(interface.axes);
    });
    for (int axis = 0; axis < count(grid); ++axis) {
        int most = 2;
        for (const std::vector<int>& shape : space.shapes_in_space(finest)) {
            most = std::max(most, turns ? std::ranges::max(shape) : shape[axis]);
        }
        grid[axis] = KnotVector::uniform(1, most - 1);
    }
    return grid;
}

GridMap::GridMap(std::vector<TensorBasis> bases, const TensorBasis& grid,
                 const at::TensorOptions& options)
    : points_(size_of(grid)) {
    for (TensorBasis& basis : bases) {
        basis.erase(basis.begin() + count(grid), basis.end());
        // Stretched by their numbers, the coefficients keep every kink.
        for (KnotVector& axis : basis) {
            axis = bases.size() == 1 ? axis : KnotVector::uniform(1, axis.size() - 1);
        }
        sizes_.push_back(size_of(basis));
        to_grid_.emplace_back(basis, grid, options);
        from_grid_.emplace_back(grid, basis, options);
    }
}

std::int64_t GridMap::functions() const { return std::reduce(sizes_.begin(), sizes_.end()); }

at::Tensor GridMap::by_patch(const at::Tensor& splines, bool transposed) const {
    const std::int64_t channels = splines.size(1) / functions();
    std::vector<at::Tensor> images;
    std::int64_t first = 0;
    for (int patch = 0; patch < count(sizes_); ++patch) {
        const at::Tensor own = splines.narrow(1, first, channels * sizes_[patch]);
        first += own.size(1);
        images.push_back((transposed ? from_grid_[patch].transposed(own) : to_grid_[patch](own))
                             .unflatten(1, {1, channels, points_}));
    }
    return images.size() == 1 ? images.front() : at::cat(images, 1);
}

at::Tensor GridMap::to_images(const at::Tensor& splines) const { return by_patch(splines, false); }

at::Tensor GridMap::backward(const at::Tensor& gradient) const { return by_patch(gradient, true); }

at::Tensor GridMap::to_splines(const at::Tensor& images) const {
    std::vector<at::Tensor> parts;
    for (int patch = 0; patch < count(sizes_); ++patch) {
        parts.push_back(from_grid_[patch](images.select(1, patch).flatten(1)));
    }
    return parts.size() == 1 ? parts.front() : at::cat(parts, 1);
}

} // namespace iganet
