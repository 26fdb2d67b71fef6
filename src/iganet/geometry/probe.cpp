#include "iganet/geometry/probe.h"

#include <algorithm>

#include "iganet/spline/spline.h"

namespace iganet {

Probe::Family::Family(const Geometry& geometry, int patch)
    : basis(geometry.patches[patch].basis), points(geometry.patches[patch].homogeneous_points()) {}

Probe::Probe(const Family& family, std::vector<double> parameters)
    : family_(&family), parameters_(std::move(parameters)),
      points_(family.points.run([&](const Symbol& symbol) { return parameters_[symbol.index]; })) {}

void Probe::add_functions(const TensorBasis& basis, const std::vector<std::int64_t>& columns) {
    function_basis_ = &basis;
    for (const std::int64_t column : columns) {
        functions_.push_back(parameters_[column]);
    }
}

void Probe::add_field(const TensorBasis& basis, std::span<const double> coefficients) {
    fields_.emplace_back(&basis, coefficients);
}

std::vector<double> Probe::evaluate(const Program& program, const Point& at) const {
    return program.run([&](const Symbol& symbol) {
        if (symbol.kind == Symbol::Kind::parameter) {
            return parameters_[symbol.index];
        }
        const auto value = [&](const TensorBasis& basis, std::span<const double> coefficients) {
            // Geometry and functions have no axis of time.
            if (std::any_of(symbol.orders.begin() + count(basis), symbol.orders.end(),
                            std::identity())) {
                return 0.0;
            }
            return iganet::evaluate(basis, coefficients.subspan(symbol.component * size_of(basis)),
                                    at, symbol.orders);
        };
        switch (symbol.index) {
        case geometry_slot: return value(family_->basis, points_);
        case clock_slot: return at[family_->basis.size()];
        case function_slot: return value(*function_basis_, functions_);
        default:
            const auto [basis, coefficients] = fields_.at(symbol.index - field_slot(0));
            return value(*basis, coefficients);
        }
    });
}

Point Probe::clamped(Point at) const {
    double& time = at[family_->basis.size()];
    time = std::clamp(time, 0.0, 1.0);
    for (int axis = 0; axis < count(family_->basis); ++axis) {
        at[axis] = std::clamp(at[axis], family_->basis[axis].low(), family_->basis[axis].high());
    }
    return at;
}

} // namespace iganet
