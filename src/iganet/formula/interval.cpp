#include "iganet/formula/interval.h"

#include <numbers>

namespace iganet {
namespace {

/// Everything, if one of them is no number.
Interval hull_of(std::initializer_list<double> values) {
    return std::ranges::any_of(values, [](double value) { return std::isnan(value); })
               ? Interval()
               : Interval{std::min(values), std::max(values)};
}

/// Of a function that is monotone on [from, to], its domain.
Interval monotone(Op op, const Interval& a, double from = -HUGE_VAL, double to = HUGE_VAL) {
    return hull_of(
        {apply(op, std::clamp(a.low, from, to)), apply(op, std::clamp(a.high, from, to))});
}

Interval absolute(const Interval& a) { return {a.mignitude(), a.magnitude()}; }

Interval interval_product(const Interval& a, const Interval& b) {
    const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
    return hull_of(
        {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
}

/// Whether `a` holds `phase` plus a multiple of `period`.
bool meets(const Interval& a, double phase, double period) {
    return !(std::ceil((a.low - phase) / period) > std::floor((a.high - phase) / period));
}

Interval wave(Op op, const Interval& a) {
    using std::numbers::pi;
    const double crest = op == Op::sin ? pi / 2 : 0;
    const Interval ends = monotone(op, a);
    return {meets(a, crest + pi, 2 * pi) ? -1 : ends.low, meets(a, crest, 2 * pi) ? 1 : ends.high};
}

Interval interval_power(const Interval& a, const Interval& b) {
    const bool is_even = b.width() == 0 && std::fmod(b.low, 2) == 0;
    const bool is_odd = b.width() == 0 && b.low > 0 && std::fmod(b.low, 2) == 1;
    if (!is_even && !is_odd && a.low < 0 && b.width() == 0 && b.low == std::floor(b.low)) {
        return {};
    }
    const Interval base =
        is_odd ? a
               : (is_even ? absolute(a) : Interval{std::max(a.low, 0.0), std::max(a.high, 0.0)});
    return hull_of({std::pow(base.low, b.low), std::pow(base.low, b.high),
                    std::pow(base.high, b.low), std::pow(base.high, b.high)});
}

Interval truth(bool is_sure, bool is_possible) {
    return {is_sure ? 1.0 : 0.0, is_possible ? 1.0 : 0.0};
}

Interval enclose_unary(Op op, const Interval& a) {
    using std::numbers::pi;
    switch (op) {
    case Op::abs: return absolute(a);
    case Op::cosh: return monotone(op, absolute(a));
    case Op::sqrt:
    case Op::log: return monotone(op, a, 0);
    case Op::acosh: return monotone(op, a, 1);
    case Op::asin:
    case Op::acos:
    case Op::atanh: return monotone(op, a, -1, 1);
    case Op::sin:
    case Op::cos: return wave(op, a);
    case Op::tan: return meets(a, pi / 2, pi) ? Interval() : monotone(op, a);
    default: return monotone(op, a);
    }
}

Interval enclose_binary(Op op, const Interval& a, const Interval& b) {
    using std::numbers::pi;
    switch (op) {
    case Op::add: return hull_of({a.low + b.low, a.high + b.high});
    case Op::subtract: return hull_of({a.low - b.high, a.high - b.low});
    case Op::multiply: return interval_product(a, b);
    case Op::divide: return b.holds(0) ? Interval() : interval_product(a, {1 / b.high, 1 / b.low});
    case Op::pow: return interval_power(a, b);
    case Op::atan2:
        return a.holds(0) && b.low <= 0
                   ? Interval{-pi, pi}
                   : hull_of({std::atan2(a.low, b.low), std::atan2(a.low, b.high),
                              std::atan2(a.high, b.low), std::atan2(a.high, b.high)});
    case Op::less: return truth(a.high < b.low, a.low < b.high);
    case Op::less_equal: return truth(a.high <= b.low, a.low <= b.high);
    case Op::equal:
        return truth(a.low == b.high && a.high == b.low, a.low <= b.high && b.low <= a.high);
    default: return hull_of({apply(op, a.low, b.low), apply(op, a.high, b.high)}); // min and max
    }
}

} // namespace

Interval enclose(const Program::Instruction& instruction, const std::vector<Interval>& before) {
    const auto& [op, operands, value] = instruction;
    if (op == Op::constant) {
        return hull_of({value});
    }
    const Interval& a = before[operands[0]];
    if (arity(op) == 1) {
        return enclose_unary(op, a);
    }
    if (op == Op::multiply && operands[0] == operands[1]) {
        return interval_product(absolute(a), absolute(a));
    }
    if (arity(op) == 2) {
        return enclose_binary(op, a, before[operands[1]]);
    }
    Interval either = a.magnitude() > 0 ? before[operands[1]] : Interval::none();
    either.add(a.holds(0) ? before[operands[2]] : either);
    return either;
}

std::vector<Interval> enclose(const Program& program,
                              const std::function<Interval(const Symbol&)>& input) {
    std::vector<Interval> bounds;
    bounds.reserve(program.instructions.size());
    for (const Program::Instruction& instruction : program.instructions) {
        bounds.push_back(instruction.op == Op::symbol
                             ? input(program.inputs[instruction.operands[0]])
                             : enclose(instruction, bounds));
    }
    return bounds;
}

} // namespace iganet
