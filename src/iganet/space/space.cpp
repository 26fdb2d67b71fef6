#include "iganet/space/space.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"

namespace iganet {
namespace {

TensorBasis refine(const TensorBasis& geometry, const Resolution& resolution) {
    TensorBasis basis;
    double points = 1;
    for (int axis = 0; axis < count(geometry); ++axis) {
        basis.push_back(geometry[axis]
                            .with_degree(resolution.degree[axis])
                            .subdivided(resolution.elements[axis]));
        if (basis.back().size() > limits::functions_per_axis) {
            throw InputError(fmt::format("space: {} functions in one direction; the limit is {}",
                                         basis.back().size(), limits::functions_per_axis));
        }
        points *= basis.back().elements() * resolution.quadrature[axis];
    }
    if (points > limits::points_per_case) {
        throw InputError(fmt::format("space: {:.3g} quadrature points; the limit is {:.3g}", points,
                                     static_cast<double>(limits::points_per_case)));
    }
    return basis;
}

} // namespace

Space::Space(const Problem& problem)
    : fields_(problem.fields), gauss_points_(problem.resolution.quadrature),
      blocks_(problem.geometry.patches.size()) {
    for (const Field& field : fields_) {
        for (int patch = 0; patch < count(blocks_); ++patch) {
            Block block{refine(problem.geometry.patches[patch].basis, problem.resolution), size_};
            std::vector<FunctionRange> everything;
            for (const KnotVector& axis : block.basis) {
                everything.push_back({0, axis.size()});
            }
            block.free.assign(field.components, everything);
            size_ += field.components * size_of(block.basis);
            blocks_[patch].push_back(std::move(block));
        }
    }
    for (const Constraint& constraint : problem.constraints) {
        const Side& side = constraint.side;
        Block& block = blocks_[side.patch][constraint.field];
        FunctionRange& range = block.free[constraint.component][side.axis];
        if (side.high) {
            range.end = block.basis[side.axis].size() - 1;
        } else {
            range.begin = 1;
        }
    }
    if (unknowns() == 0) {
        throw InputError("space: the boundary prescribes every coefficient; use more elements");
    }
}

std::int64_t Space::unknowns() const {
    std::int64_t total = 0;
    for (const auto& patch : blocks_) {
        for (const Block& block : patch) {
            for (const auto& ranges : block.free) {
                std::int64_t box = 1;
                for (const FunctionRange& range : ranges) {
                    box *= range.end - range.begin;
                }
                total += box;
            }
        }
    }
    return total;
}

std::vector<std::int64_t> Space::patch_to_global(int patch, int field) const {
    const Block& block = blocks_[patch][field];
    std::vector<std::int64_t> positions(fields_[field].components * size_of(block.basis));
    std::iota(positions.begin(), positions.end(), block.offset);
    return positions;
}

std::vector<std::int64_t> Space::on_side(const Side& side, int field, int component) const {
    const std::vector<int> shape = shape_of(basis(side.patch, field));
    const std::vector<std::int64_t> global = patch_to_global(side.patch, field);
    const std::int64_t stride = product(std::span(shape).first(side.axis));
    const std::int64_t layer = side.high ? shape[side.axis] - 1 : 0;
    std::vector<std::int64_t> positions;
    for (std::int64_t i = 0; i < product(shape) / shape[side.axis]; ++i) {
        const std::int64_t function =
            ((i / stride) * shape[side.axis] + layer) * stride + i % stride;
        positions.push_back(global[component * product(shape) + function]);
    }
    return positions;
}

Grid Space::quadrature(const Region& region, int extra) const {
    const TensorBasis& mesh = basis(region.patch, 0);
    Grid grid;
    for (int axis = 0; axis < count(mesh); ++axis) {
        grid.push_back(gauss_rule(mesh[axis], gauss_points_[axis] + extra));
    }
    return region.side ? restricted(grid, mesh, *region.side) : grid;
}

} // namespace iganet
