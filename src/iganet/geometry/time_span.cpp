#include "iganet/geometry/time_span.h"

#include "iganet/geometry/conditions.h"
#include <algorithm>

namespace iganet {
namespace {

/// What `on_piece` gives for the piece between two `ends` that holds x.
Expr by_piece(const Expr& x, const std::vector<Expr>& ends,
              const std::function<Expr(int)>& on_piece) {
    Expr result = on_piece(count(ends) - 2);
    for (int piece = count(ends) - 3; piece >= 0; --piece) {
        result = select(call(Op::less, x, ends[piece + 1]), on_piece(piece), result);
    }
    return result;
}

Expr polyline_at(const Expr& x, const std::vector<Expr>& from, const std::vector<Expr>& to) {
    return by_piece(x, from, [&](int i) {
        return to[i] + (to[i + 1] - to[i]) * ((x - from[i]) / (from[i + 1] - from[i]));
    });
}

double polyline_at(double x, const std::vector<double>& from, const std::vector<double>& to) {
    const auto i = std::upper_bound(from.begin() + 1, from.end() - 1, x) - from.begin() - 1;
    return to[i] + (to[i + 1] - to[i]) * ((x - from[i]) / (from[i + 1] - from[i]));
}

std::vector<Expr> as_formulas(const std::vector<double>& numbers) {
    return {numbers.begin(), numbers.end()};
}

} // namespace

std::vector<double> TimeSpan::knots() const {
    std::vector<double> result = {0};
    std::ranges::transform(anchors, std::back_inserter(result), &Anchor::at);
    result.push_back(1);
    return result;
}

std::vector<Expr> TimeSpan::times() const {
    std::vector<Expr> result = {start};
    for (const Anchor& anchor : anchors) {
        result.push_back(start + duration() * anchor.share);
    }
    result.push_back(end);
    return result;
}

Expr TimeSpan::at(const Expr& parametric) const {
    return polyline_at(parametric, as_formulas(knots()), times());
}

Expr TimeSpan::rate(const Expr& parametric) const {
    const std::vector<Expr> from = as_formulas(knots());
    const std::vector<Expr> to = times();
    return by_piece(parametric, from,
                    [&](int i) { return (to[i + 1] - to[i]) / (from[i + 1] - from[i]); });
}

Expr TimeSpan::parametric(const Expr& time) const {
    return time.same_as(end) ? 1 : polyline_at(time, times(), as_formulas(knots()));
}

double Clock::at(double parametric) const { return polyline_at(parametric, knots, times); }

double Clock::parametric(double time) const { return polyline_at(time, times, knots); }

Clocks::Clocks(const std::optional<TimeSpan>& span)
    : knots_(span.value_or(TimeSpan()).knots()), times_(span.value_or(TimeSpan{0, 1}).times()) {}

Clock Clocks::operator()(std::span<const double> parameters) const {
    return {knots_, in_case(times_, parameters)};
}

} // namespace iganet
