#include "iganet/operator/lift.h"

#include "iganet/backend/contraction.h"
#include "iganet/spline/band_matrix.h"

namespace iganet {
namespace {

at::Tensor inverse_collocation(const KnotVector& axis, const at::TensorOptions& options) {
    const std::int64_t n = axis.size();
    std::vector<double> matrix(n * n);
    for (std::int64_t i = 0; i < n; ++i) {
        matrix[i * n + i] = 1;
    }
    interpolate(axis, matrix, n);
    // Entries fall off fast; subnormal ones would only slow the products down.
    std::ranges::replace_if(matrix, [](double entry) { return std::abs(entry) < 1e-20; }, 0);
    return to_tensor(matrix, {n, n}, options);
}

} // namespace

Grid constraint_points(const Space& space, const Constraint& constraint) {
    const TensorBasis& basis = space.basis(constraint.side.patch, constraint.field);
    return restricted(greville_grid(basis), basis, constraint.side);
}

Selection free_coefficients(const Discretisation& discretisation) {
    const Space& space = discretisation.space();
    std::vector<bool> prescribed(space.size());
    for (const Constraint& constraint : discretisation.problem().constraints) {
        for (const auto position :
             space.on_side(constraint.side, constraint.field, constraint.component)) {
            prescribed[position] = true;
        }
    }
    std::vector<std::int64_t> positions;
    for (std::int64_t i = 0; i < space.size(); ++i) {
        if (!prescribed[i]) {
            positions.push_back(i);
        }
    }
    return {positions, discretisation.backend().device()};
}

Lift::Lift(Discretisation discretisation)
    : discretisation_(std::move(discretisation)),
      fixed_(at::zeros({1, discretisation_.space().size()}, discretisation_.options())) {
    const Space& space = discretisation_.space();
    for (const Constraint& constraint : discretisation_.problem().constraints) {
        const auto& [side, field, component, value, place] = constraint;
        SideData data{
            side.patch, {space.on_side(side, field, component), fixed_.device()}, value.constant()};
        if (data.constant && sides_.empty()) {
            write(data, {}, fixed_);
            continue;
        }
        if (!data.constant) {
            data.values =
                discretisation_.compile(side.patch, constraint_points(space, constraint),
                                        {discretisation_.chart(Region::of(side)).pull_back(value)});
        }
        const bool varies = depends_on({value}, Symbol::Kind::coordinate) ||
                            depends_on({value}, Symbol::Kind::normal);
        const TensorBasis& basis = space.basis(side.patch, field);
        std::int64_t stride = 1;
        for (int axis = 0; varies && axis < count(basis); ++axis) {
            if (axis != side.axis) {
                data.interpolation.emplace_back(inverse_collocation(basis[axis], fixed_.options()),
                                                stride);
                stride *= basis[axis].size();
            }
        }
        sides_.push_back(std::move(data));
    }
}

void Lift::write(const SideData& side, const Batch& batch, const at::Tensor& coefficients) const {
    at::Tensor values =
        side.constant ? at::full({coefficients.size(0), side.positions.size()}, *side.constant,
                                 fixed_.options())
                      : side.values(discretisation_.arguments(side.patch, batch)).stored.flatten(1);
    for (const auto& [matrix, stride] : side.interpolation) {
        values = contract(matrix, values, stride);
    }
    side.positions.put(coefficients, values);
}

at::Tensor Lift::operator()(const Batch& batch) const {
    at::Tensor coefficients = fixed_.repeat({batch.size(), 1});
    for (const SideData& side : sides_) {
        write(side, batch, coefficients);
    }
    return coefficients;
}

} // namespace iganet
