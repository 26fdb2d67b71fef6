#include "iganet/formula/cylindrical.h"

#include <algorithm>

#include "iganet/base/error.h"

namespace iganet {
namespace {

bool is_square(const Value& value, int size) { return value.shape == std::vector{size, size}; }

bool is_plane_vector(const Value& value) { return value.shape == std::vector{2}; }

/// On the axis by l'Hopital's rule.
Expr over_radius(const Expr& value, AxisLimit limit) {
    const Expr quotient = value * inverse_radius();
    return limit == AxisLimit::ignored ? quotient
                                       : select(Expr(Symbol{Symbol::Kind::off_axis}), quotient,
                                                physical_derivative(value, 0));
}

Value with_hoop(const Value& plane, const Expr& hoop) {
    const std::vector<Expr>& a = plane.entries;
    return {{3, 3}, {a[0], a[1], 0, a[2], a[3], 0, 0, 0, hoop}};
}

} // namespace

Value cylindrical_gradient(const Value& value, AxisLimit limit) {
    if (value.rank() > 0 && !is_plane_vector(value)) {
        throw InputError("in an axisymmetric geometry, this needs a scalar or a vector of 2, not " +
                         value.describe());
    }
    const Value plane = gradient(value, 2, Impulses::kept);
    return value.rank() == 0 ? plane : with_hoop(plane, over_radius(value.entries[0], limit));
}

Value cylindrical_divergence(const Value& value, AxisLimit limit) {
    const Value plane = in_meridian_plane(value);
    if (!is_plane_vector(plane) && !is_square(plane, 2)) {
        throw InputError("cannot take the divergence of " + value.describe() +
                         " in an axisymmetric geometry");
    }
    // In this order, integrating by parts cancels the second term by its structure.
    const auto of_row = [&](const Expr& radial, const Expr& axial) {
        return (physical_derivative(radial, 0, Impulses::kept) + over_radius(radial, limit)) +
               physical_derivative(axial, 1, Impulses::kept);
    };
    const std::vector<Expr>& a = plane.entries;
    if (plane.rank() == 1) {
        return Value::of(of_row(a[0], a[1]));
    }
    const Expr hoop = is_square(value, 3) ? value.entries.back() : 0;
    return Value::vector({of_row(a[0], a[1]) - over_radius(hoop, limit), of_row(a[2], a[3])});
}

Value in_meridian_plane(const Value& value) {
    const std::vector<Expr>& a = value.entries;
    return is_square(value, 3) ? Value{{2, 2}, {a[0], a[1], a[3], a[4]}} : value;
}

std::vector<Value> with_matching_hoops(std::vector<Value> operands) {
    const bool has_vector = std::ranges::any_of(operands, is_plane_vector);
    const bool has_hoop =
        std::ranges::any_of(operands, [](const Value& value) { return is_square(value, 3); });
    for (Value& operand : operands) {
        if (has_vector) {
            operand = in_meridian_plane(operand);
        } else if (has_hoop && is_square(operand, 2)) {
            operand = with_hoop(operand, 0);
        }
    }
    return operands;
}

} // namespace iganet
