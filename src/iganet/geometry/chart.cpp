#include "iganet/geometry/chart.h"

#include "iganet/formula/calculus.h"

namespace iganet {

Chart::Chart(const Geometry& geometry, int patch) {
    const Patch& shape = geometry.patches[patch];
    const auto component = [](int index) {
        return Expr(Symbol{Symbol::Kind::spline, geometry_slot, index});
    };
    const Expr weight = shape.is_rational() ? component(shape.dimension) : 1;
    Value jacobian{{shape.dimension, shape.axes()}, {}};
    for (int i = 0; i < shape.dimension; ++i) {
        // The quotient rule, spelt out so that one reciprocal serves all entries.
        position_.push_back(component(i) * (1 / weight));
        for (int axis = 0; axis < shape.axes(); ++axis) {
            jacobian.entries.push_back((parametric_derivative(component(i), axis) -
                                        position_[i] * parametric_derivative(weight, axis)) *
                                       (1 / weight));
        }
    }
    if (!geometry.map.empty()) {
        const Value map = Value::vector(geometry.map);
        const auto pulled = [this](const Expr& entry) { return pull_back(entry); };
        jacobian = gradient(map, shape.dimension).map(pulled) * jacobian;
        position_ = map.map(pulled).entries;
    }
    determinant_ = iganet::determinant(jacobian);
    adjugate_ = adjugate(jacobian);
    inverse_ = Value::of(1 / determinant_) * adjugate_;
    measure_ = call(Op::abs, determinant_);
}

Chart::Chart(const Geometry& geometry, const Side& side) : Chart(geometry, side.patch) {
    // Nanson's formula. On a side that collapses to a point, measure and normal are both zero.
    const Value across = adjugate_.row(side.axis);
    measure_ = call(Op::sqrt, dot(across, across).scalar());
    const Expr outward = (side.high ? 1 : -1) * sign(determinant_);
    const Expr factor = select(call(Op::less, 0, measure_), outward / measure_, 0);
    normal_ = (Value::of(factor) * across).entries;
}

Expr Chart::pull_back(const Expr& physical) const {
    return substitute(physical, [this](const Symbol& symbol) {
        switch (symbol.kind) {
        case Symbol::Kind::coordinate: return position_.at(symbol.index);
        case Symbol::Kind::normal: return normal_.at(symbol.index);
        case Symbol::Kind::field: return pull_back_field(symbol);
        default: return Expr(symbol);
        }
    });
}

Expr Chart::pull_back_field(Symbol field) const {
    for (int i = 0; i < count(position_); ++i) {
        if (field.orders[i] > 0) {
            --field.orders[i];
            const Expr lower = pull_back_field(field);
            Expr sum;
            for (int axis = 0; axis < inverse_.shape[0]; ++axis) {
                sum = sum + inverse_.row(axis).entries[i] * parametric_derivative(lower, axis);
            }
            return sum;
        }
    }
    return Expr(Symbol{Symbol::Kind::spline, field_slot(field.index), field.component});
}

} // namespace iganet
