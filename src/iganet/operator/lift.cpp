#include "iganet/operator/lift.h"

#include "iganet/backend/contraction.h"
#include "iganet/operator/side_data.h"
#include "iganet/operator/transfer.h"

namespace iganet {

Grid constraint_points(const Space& space, const Constraint& constraint) {
    const TensorBasis& basis = space.basis(constraint.side.patch, constraint.field);
    return restricted(greville_grid(basis), basis, constraint.side);
}

Selection free_coefficients(const Discretisation& discretisation) {
    const Space& space = discretisation.space();
    std::vector<std::int64_t> positions;
    for (std::int64_t i = 0; i < space.size(); ++i) {
        if (!space.prescribed()[i]) {
            positions.push_back(i);
        }
    }
    return {positions, discretisation.backend().device()};
}

Lift::Lift(Discretisation discretisation)
    : discretisation_(std::move(discretisation)), linear_constraints_(discretisation_),
      fixed_(at::zeros({1, discretisation_.space().size()}, discretisation_.options())) {
    for (const auto& [constraint, depth, pulled] : side_formulas(discretisation_)) {
        add(*constraint, depth, pulled);
    }
}

void Lift::add(const Constraint& constraint, int depth, const Expr& pulled) {
    const Space& space = discretisation_.space();
    const Side& side = constraint.side;
    SideData data{
        side.patch,
        {space.on_side(side, constraint.field, constraint.component, depth), fixed_.device()},
        pulled.constant()};
    if (data.constant && sides_.empty()) {
        write(data, {}, fixed_);
        return;
    }
    if (!data.constant) {
        data.values =
            discretisation_.compile(side.patch, constraint_points(space, constraint), {pulled});
    }
    const bool varies = depends_on({pulled}, Symbol::Kind::spline);
    const TensorBasis& basis = space.basis(side.patch, constraint.field);
    std::int64_t stride = 1;
    for (int axis = 0; varies && axis < count(basis); ++axis) {
        if (axis != side.axis) {
            data.interpolation.emplace_back(interpolation_matrix(basis[axis]).to(fixed_.options()),
                                            stride);
            stride *= basis[axis].size();
        }
    }
    sides_.push_back(std::move(data));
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
    linear_constraints_.shared_dofs().distribute_prescribed(coefficients);
    linear_constraints_.project(coefficients);
    return coefficients;
}

} // namespace iganet
