#pragma once

#include <cstdint>
#include <string_view>

namespace iganet {

/// The operations of an expression graph, ordered by their number of operands.
/// Comparisons give 1 or 0.
enum class Op : std::uint8_t {
    constant,
    symbol,

    negate,
    abs,
    floor,
    sqrt,
    exp,
    log,
    sin,
    cos,
    tan,
    asin,
    acos,
    atan,
    sinh,
    cosh,
    tanh,
    asinh,
    acosh,
    atanh,
    erf,

    add,
    subtract,
    multiply,
    divide,
    pow,
    atan2,
    min,
    max,
    less,
    less_equal,
    equal,

    select,
};

constexpr int arity(Op op) {
    if (op < Op::negate) {
        return 0;
    }
    if (op < Op::add) {
        return 1;
    }
    return op < Op::select ? 2 : 3;
}

/// Whether the result jumps as the operands change. Op::equal holds nowhere but at single points.
constexpr bool is_step(Op op) { return op == Op::floor || op == Op::less || op == Op::less_equal; }

/// Whether it is a step, or has a kink.
constexpr bool is_switch(Op op) {
    return is_step(op) || op == Op::abs || op == Op::min || op == Op::max;
}

/// The name of the operation's function in formulas and in C; empty for an operator.
std::string_view function_name(Op op);

/// The meaning of each operation; every back end is tested against it.
double apply(Op op, double a, double b = 0, double c = 0);

} // namespace iganet
