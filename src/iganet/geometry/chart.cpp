#include "iganet/geometry/chart.h"

#include <algorithm>

#include "iganet/formula/calculus.h"

namespace iganet {

Chart::Chart(const Geometry& geometry, int patch) {
    const Patch& shape = geometry.patches[patch];
    const auto component = [](int index) {
        return Expr(Symbol{Symbol::Kind::spline, geometry_slot, index});
    };
    const Expr weight = shape.is_rational() ? component(shape.dimension) : 1;
    // The Jacobian times the weight. Its factors stay outside the matrices, to be applied once.
    Value jacobian{{shape.dimension, shape.axes()}, {}};
    for (int i = 0; i < shape.dimension; ++i) {
        position_.push_back(component(i) * (1 / weight));
        for (int axis = 0; axis < shape.axes(); ++axis) {
            jacobian.entries.push_back(parametric_derivative(component(i), axis) -
                                       position_[i] * parametric_derivative(weight, axis));
        }
    }
    if (!geometry.map.empty()) {
        const Value map = Value::vector(geometry.map);
        const auto pulled = [this](const Expr& entry) { return pull_back(entry); };
        jacobian = gradient(map, shape.dimension).map(pulled) * jacobian;
        position_ = map.map(pulled).entries;
    }
    const Expr weighted = iganet::determinant(jacobian);
    determinant_ = weighted * call(Op::pow, 1 / weight, shape.axes());
    cofactors_ = adjugate(jacobian);
    to_inverse_ = weight / weighted;
    to_adjugate_ = call(Op::pow, 1 / weight, shape.axes() - 1);

    measure_ = call(Op::abs, determinant_);
}

Chart::Chart(const Geometry& geometry, const Side& side) : Chart(geometry, side.patch) {
    // Nanson's formula. On a side that collapses to a point, measure and normal are both zero.
    const Value across = Value::of(to_adjugate_) * cofactors_.row(side.axis);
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

std::map<Symbol, Expr> Chart::parametric_parts(const Symbol& field, const Expr& factor) const {
    std::map<Symbol, Expr> parts;
    if (total_order(field.orders) == 1) {
        const auto i = std::ranges::find(field.orders, 1) - field.orders.begin();
        for (int axis = 0; axis < cofactors_.shape[0]; ++axis) {
            parts[{Symbol::Kind::spline, field_slot(field.index), field.component,
                   raised({}, axis)}] = cofactors_.row(axis).entries[i] * (to_inverse_ * factor);
        }
        return parts;
    }
    const Expr pulled = pull_back_field(field);
    for (const Expr& node : postorder({pulled})) {
        if (node.op() == Op::symbol && node.symbol().kind == Symbol::Kind::spline &&
            node.symbol().index != geometry_slot) {
            parts.emplace(node.symbol(), partial_derivative(pulled, node.symbol()) * factor);
        }
    }
    return parts;
}

Expr Chart::pull_back_field(Symbol field) const {
    for (int i = 0; i < count(position_); ++i) {
        if (field.orders[i] > 0) {
            --field.orders[i];
            const Expr lower = pull_back_field(field);
            Expr sum;
            for (int axis = 0; axis < cofactors_.shape[0]; ++axis) {
                sum = sum + cofactors_.row(axis).entries[i] * parametric_derivative(lower, axis);
            }
            return sum * to_inverse_;
        }
    }
    return Expr(Symbol{Symbol::Kind::spline, field_slot(field.index), field.component});
}

} // namespace iganet
