#pragma once

#include <algorithm>
#include <cmath>

#include "iganet/formula/program.h"

namespace iganet {

/// Bounds on a value. Rounding is not directed, so they hold up to that.
struct Interval {
    double low = -HUGE_VAL;
    double high = HUGE_VAL;

    static Interval at(double value) { return {value, value}; }
    /// It holds nothing until add() is called.
    static Interval none() { return {HUGE_VAL, -HUGE_VAL}; }

    void add(const Interval& other) {
        low = std::fmin(low, other.low);
        high = std::fmax(high, other.high);
    }
    [[nodiscard]] double width() const { return high - low; }
    [[nodiscard]] double middle() const { return (low + high) / 2; }
    [[nodiscard]] bool holds(double value) const { return low <= value && value <= high; }
    /// The least and the greatest absolute value.
    [[nodiscard]] double mignitude() const { return std::max({low, -high, 0.0}); }
    [[nodiscard]] double magnitude() const { return std::max(-low, high); }
};

/// Interval arithmetic for one instruction that is no symbol, given the bounds of those before it.
/// Arguments outside a function's domain are left out.
Interval enclose(const Program::Instruction& instruction, const std::vector<Interval>& before);

/// [instruction].
std::vector<Interval> enclose(const Program& program,
                              const std::function<Interval(const Symbol&)>& input);

} // namespace iganet
