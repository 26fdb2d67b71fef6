#include "iganet/spline/optimal_rule.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "iganet/base/limits.h"

namespace iganet {
namespace {

/// A rule spans at most so many elements, and has one point more than their share.
constexpr int max_rule_elements = 16;

/// The relative error of each function's integral.
constexpr double moment_tolerance = 1e-13;

constexpr int max_moment_steps = 12;
constexpr double min_continuation_step = 1e-3;

/// By Gaussian elimination with partial pivoting; each row ends with its right-hand side.
std::vector<double> solve_rows(std::vector<std::vector<double>> rows) {
    const int size = count(rows);
    for (int k = 0; k < size; ++k) {
        std::swap(rows[k], *std::max_element(rows.begin() + k, rows.end(),
                                             [&](const auto& a, const auto& b) {
                                                 return std::abs(a[k]) < std::abs(b[k]);
                                             }));
        for (int i = k + 1; i < size; ++i) {
            const double factor = rows[i][k] / rows[k][k];
            for (int j = k; j <= size && factor != 0; ++j) {
                rows[i][j] -= factor * rows[k][j];
            }
        }
    }
    std::vector<double> x(size);
    for (int i = size - 1; i >= 0; --i) {
        x[i] = rows[i][size];
        for (int j = i + 1; j < size; ++j) {
            x[i] -= rows[i][j] * x[j];
        }
        x[i] /= rows[i][i];
    }
    return x;
}

/// [function]: the slopes of its sum in each point and weight, and then that sum.
std::vector<std::vector<double>> linearised_moments(const KnotVector& space, const Rule& rule) {
    std::vector rows(space.size(), std::vector<double>(space.size() + 1));
    std::vector<double> values(space.degree() + 1);
    std::vector<double> slopes(values);
    for (int point = 0; point < count(rule.points); ++point) {
        const int first = space.evaluate(rule.points[point], 0, values);
        space.evaluate(rule.points[point], 1, slopes);
        for (int k = 0; k < count(values); ++k) {
            rows[first + k][2 * point] = rule.weights[point] * slopes[k];
            rows[first + k][2 * point + 1] = values[k];
            rows[first + k].back() += rule.weights[point] * values[k];
        }
    }
    return rows;
}

/// Newton's method for the rule that gives the functions of `space` these integrals.
std::optional<Rule> with_moments(const KnotVector& space, Rule rule,
                                 const std::vector<double>& moments) {
    for (int step = 0; step < max_moment_steps; ++step) {
        auto rows = linearised_moments(space, rule);
        bool is_exact = true;
        for (int i = 0; i < space.size(); ++i) {
            rows[i].back() -= moments[i];
            is_exact = is_exact && std::abs(rows[i].back()) <= moment_tolerance * moments[i];
        }
        if (is_exact) {
            return rule;
        }
        const std::vector<double> change = solve_rows(std::move(rows));
        for (int i = 0; i < count(rule.points); ++i) {
            rule.points[i] -= change[2 * i];
            rule.weights[i] -= change[2 * i + 1];
            if (!(rule.points[i] > (i == 0 ? space.low() : rule.points[i - 1]) &&
                  rule.points[i] < space.high() && rule.weights[i] > 0)) {
                return std::nullopt;
            }
        }
    }
    return std::nullopt;
}

/// The rule with half as many points as `space` has functions, by continuation from the moments of
/// a guess, in which each point stands for two of them.
std::optional<Rule> generalised_gauss_rule(const KnotVector& space) {
    const std::vector<double> centres = space.greville_points();
    std::vector<double> exact(space.size());
    for (int i = 0; i < space.size(); ++i) {
        exact[i] =
            (space.knots()[i + space.degree() + 1] - space.knots()[i]) / (space.degree() + 1);
    }
    Rule rule;
    for (int i = 0; i < space.size(); i += 2) {
        rule.points.push_back((centres[i] + centres[i + 1]) / 2);
        rule.weights.push_back(exact[i] + exact[i + 1]);
    }
    const auto guessed = linearised_moments(space, rule);
    double done = 0;
    for (double step = 1; done < 1;) {
        const double next = std::min(1.0, done + step);
        std::vector<double> moments(space.size());
        for (int i = 0; i < space.size(); ++i) {
            moments[i] = std::lerp(guessed[i].back(), exact[i], next);
        }
        if (const auto found = with_moments(space, rule, moments)) {
            rule = *found;
            done = next;
        } else {
            step /= 2;
        }
        if (step < min_continuation_step) {
            return std::nullopt;
        }
    }
    return rule;
}

/// The splines that hold the products on some elements, moved onto [0, 1], with an even number of
/// functions.
KnotVector product_space(const KnotVector& axis, int order, std::span<const double> ends) {
    const int degree = 2 * axis.degree();
    const auto unit = [&](double knot) {
        return (knot - ends.front()) / (ends.back() - ends.front());
    };
    std::vector<double> knots(degree + 1, 0);
    for (const double knot : ends.subspan(1, ends.size() - 2)) {
        knots.insert(knots.end(), axis.degree() + axis.multiplicity(knot) + order, unit(knot));
    }
    if (knots.size() % 2 == 1) {
        knots.push_back((knots.back() + 1) / 2);
    }
    knots.insert(knots.end(), degree + 1, 1);
    return {degree, knots};
}

} // namespace

Rule optimal_rule(const KnotVector& axis, int order) {
    const std::vector<double> ends = axis.breakpoints();
    const Rule gauss = gauss_rule(axis, axis.degree() + 1);
    const auto is_smooth = [&](int knot) {
        return axis.multiplicity(ends[knot]) + order <= axis.degree();
    };
    Rule rule;
    for (int first = 0, last = 0; first + 1 < count(ends); first = last) {
        int run = first + 1;
        while (run + 1 < count(ends) && is_smooth(run)) {
            ++run;
        }
        last = first + parts_of(run - first, parts_of(run - first, max_rule_elements));
        const auto own = std::span(ends).subspan(first, last - first + 1);
        const auto unit = last > first + 1 && 2 * axis.degree() <= limits::degree
                              ? generalised_gauss_rule(product_space(axis, order, own))
                              : std::nullopt;
        for (int i = 0; unit && i < count(unit->points); ++i) {
            rule.points.push_back(std::lerp(own.front(), own.back(), unit->points[i]));
            rule.weights.push_back((own.back() - own.front()) * unit->weights[i]);
        }
        for (int i = first * (axis.degree() + 1); !unit && i < last * (axis.degree() + 1); ++i) {
            rule.points.push_back(gauss.points[i]);
            rule.weights.push_back(gauss.weights[i]);
        }
    }
    return rule;
}

} // namespace iganet
