#include "iganet/model/shape_features.h"

#include <ATen/ops/full_like.h>

#include "iganet/physics/symmetries.h"

namespace iganet {
namespace {

/// Keeps the logarithm of the scaled Jacobian finite at a singular corner.
constexpr double scaled_jacobian_floor = 1e-3;
/// A channel that hardly varies must not become large for a shape that is new.
constexpr double min_channel_spread = 0.2;

std::vector<TensorBasis> meshes_in_space(const Space& space) {
    std::vector<TensorBasis> bases;
    for (int patch = 0; patch < space.patches(); ++patch) {
        bases.push_back(space.mesh_in_space(patch));
    }
    return bases;
}

/// Logarithms and cosines stay of order 1 where a corner is nearly singular.
std::vector<Expr> features_of(const Chart& chart, const TensorBasis& basis, bool isotropic) {
    std::vector<Expr> features;
    std::vector<Value> units;

    for (int axis = 0; axis < count(basis); ++axis) {
        const Value tangent = chart.tangent(axis);
        const Expr size = call(Op::sqrt, dot(tangent, tangent).scalar());
        features.push_back(call(Op::log, size * (basis[axis].high() - basis[axis].low())));
        units.push_back(Value::of(1 / size) * tangent);
    }
    for (int axis = 0; axis < count(basis); ++axis) {
        for (int earlier = 0; earlier < axis; ++earlier) {
            features.push_back(dot(units[axis], units[earlier]).scalar());
        }
    }
    features.push_back(
        call(Op::log, call(Op::abs, chart.scaled_determinant()) + scaled_jacobian_floor));
    if (!isotropic) {
        units.push_back(Value::vector(chart.position()));
        for (const Value& vector : units) {
            features.insert(features.end(), vector.entries.begin(), vector.entries.end());
        }
    }
    return features;
}

} // namespace

ShapeFeatures::ShapeFeatures(const Discretisation& discretisation, const TensorBasis& grid)
    : discretisation_(discretisation),
      map_(meshes_in_space(discretisation.space()), grid, discretisation.options()) {
    const Space& space = discretisation.space();
    const bool isotropic = is_isotropic(discretisation.problem());
    int features = 0;
    std::vector<std::pair<PatchKernel, std::int64_t>> kernels;
    std::vector<at::Tensor> all_volumes(space.patches());
    for (const GroupPtr& group : discretisation.groups(discretisation.problem().interior())) {
        const int patch = group->region.patch;
        Integral integral{space.mesh_in_space(patch), 0};
        for (const Expr& feature :
             features_of(discretisation.chart({patch}), integral.basis, isotropic)) {
            integral.terms.push_back({integral.components++, {}, feature});
        }
        Grid points;
        at::Tensor volumes = at::ones({1}, at::kDouble);
        for (const KnotVector& axis : integral.basis) {
            points.push_back(gauss_rule(axis, axis.degree() / 2 + 1));
            const at::Tensor knots = to_tensor(axis.knots(), {-1}, at::kDouble);
            volumes = ((knots.slice(0, axis.degree() + 1) - knots.slice(0, 0, axis.size())) /
                       (axis.degree() + 1))
                          .outer(volumes)
                          .flatten();
        }
        features = integral.components;
        kernels.emplace_back(discretisation.compile(group, points, {}, {integral}),
                             features * volumes.numel());
        for (const int member : group->patches) {
            all_volumes[member] = volumes.repeat({features});
        }
    }
    integrals_ = {std::move(kernels), discretisation.backend().device()};
    volumes_ = at::cat(all_volumes).to(discretisation.options());
    positions_ = isotropic ? 0 : discretisation.problem().geometry.dimension();
    fitted_ = at::ones({2, features + 1, 1}, discretisation.options());
}

at::Tensor ShapeFeatures::unscaled(const Batch& batch) const {
    // The size of the whole is a channel of its own.
    const at::Tensor images = map_.to_images(integrals_(batch).squeeze(1) / volumes_);
    const at::Tensor lengths = images.narrow(2, 0, discretisation_.problem().geometry.axes());
    const at::Tensor size = lengths.mean({1, 2, 3}, true);
    lengths.sub_(size);
    return at::cat({size.expand({-1, images.size(1), 1, images.size(3)}), images}, 2);
}

void ShapeFeatures::fit(const Batch& batch) {
    const at::Tensor values = unscaled(batch).transpose(0, 2).flatten(1);
    const at::Tensor spread = values.std(1, false, true);
    const at::Tensor least = at::full_like(spread, min_channel_spread);
    if (positions_ > 0) {
        least.narrow(0, -positions_, positions_)
            .fill_(spread.narrow(0, -positions_, positions_).max());
    }
    fitted_.copy_(at::stack({values.mean(1, true), spread.maximum(least)}));
}

at::Tensor ShapeFeatures::operator()(const Batch& batch) const {
    return unscaled(batch).sub_(fitted_[0]).div_(fitted_[1]);
}

} // namespace iganet
