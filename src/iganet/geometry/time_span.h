#pragma once

#include <span>

#include "iganet/formula/program.h"

namespace iganet {

/// The parametric axis of time runs from 0 to 1. Time is linear in it between the anchors.
struct TimeSpan {
    /// A parametric time that stays with an instant as that moves from case to case.
    struct Anchor {
        double at;
        Expr share; ///< of the duration
    };

    Expr start;
    Expr end;
    std::vector<Anchor> anchors;

    [[nodiscard]] Expr duration() const { return end - start; }
    [[nodiscard]] Expr at(const Expr& parametric) const;
    /// The derivative of at().
    [[nodiscard]] Expr rate(const Expr& parametric) const;
    /// The inverse of at().
    [[nodiscard]] Expr parametric(const Expr& time) const;
    /// The start, the anchors and the end.
    [[nodiscard]] std::vector<double> knots() const;
    [[nodiscard]] std::vector<Expr> times() const;

    /// Whether a parametric time lies in [0, 1], up to the rounding of typed input.
    static bool holds(double parametric) { return parametric >= -slack && parametric <= 1 + slack; }
    static constexpr double slack = 1e-6;
};

/// A TimeSpan in numbers, for one case. Both maps go on linearly beyond the ends.
struct Clock {
    std::vector<double> knots;
    std::vector<double> times;

    [[nodiscard]] double at(double parametric) const;
    [[nodiscard]] double parametric(double time) const;
};

/// Gives each case its Clock.
class Clocks {
public:
    /// Without a span, time runs from 0 to 1.
    explicit Clocks(const std::optional<TimeSpan>& span);

    [[nodiscard]] Clock operator()(std::span<const double> parameters) const;
    /// The parameters that they depend on.
    [[nodiscard]] const std::vector<Symbol>& inputs() const { return times_.inputs; }

private:
    std::vector<double> knots_;
    Program times_;
};

} // namespace iganet
