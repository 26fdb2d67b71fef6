#include "iganet/study/dense.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace iganet::study {
namespace {

/// The share of `change`, at most all, that keeps `values` positive.
double share_before_zero(const Vector& values, const Vector& change) {
    double share = 1;
    for (int i = 0; i < count(values); ++i) {
        share = change[i] < 0 ? std::min(share, -0.99 * values[i] / change[i]) : share;
    }
    return share;
}

} // namespace

double inner(const Vector& a, const Vector& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Vector plus(Vector a, double factor, const Vector& b) {
    for (int i = 0; i < count(a); ++i) {
        a[i] += factor * b[i];
    }
    return a;
}

double largest(const Vector& a) {
    double most = 0;
    for (const double entry : a) {
        most = std::max(most, std::abs(entry));
    }
    return most;
}

double apart(const Vector& a, const Vector& b) { return largest(plus(a, -1, b)); }

bool all_finite(const Vector& a) {
    return std::ranges::all_of(a, [](double entry) { return std::isfinite(entry); });
}

Rows diagonal_matrix(int size, double entry) {
    Rows matrix(size, Vector(size));
    for (int i = 0; i < size; ++i) {
        matrix[i][i] = entry;
    }
    return matrix;
}

Vector times(const Rows& matrix, const Vector& a) {
    Vector result;
    result.reserve(matrix.size());
    for (const Vector& row : matrix) {
        result.push_back(inner(row, a));
    }
    return result;
}

void add_outer(Rows& matrix, double factor, const Vector& a) {
    for (int i = 0; i < count(a); ++i) {
        if (a[i] != 0) {
            matrix[i] = plus(std::move(matrix[i]), factor * a[i], a);
        }
    }
}

Vector solve_positive(Rows matrix, Vector right) {
    const int size = count(right);
    Vector least_pivots(size);
    for (int i = 0; i < size; ++i) {
        least_pivots[i] = 1e-15 * matrix[i][i];
    }
    for (int i = 0; i < size; ++i) {
        matrix[i][i] = matrix[i][i] > least_pivots[i] ? matrix[i][i] : HUGE_VAL;
        for (int row = i + 1; row < size; ++row) {
            const double factor = matrix[row][i] / matrix[i][i];
            for (int column = i + 1; column < size; ++column) {
                matrix[row][column] -= factor * matrix[i][column];
            }
            right[row] -= factor * right[i];
        }
    }
    for (int i = size - 1; i >= 0; --i) {
        for (int column = i + 1; column < size; ++column) {
            right[i] -= matrix[i][column] * right[column];
        }
        right[i] /= matrix[i][i];
    }
    return right;
}

QuadraticProgram::Solution QuadraticProgram::solve(Vector start) const {
    Vector slacks = plus(limits, -1, times(rows, start));
    Solution found{std::move(start), Vector(rows.size(), std::max(1.0, largest(gradient)))};
    auto& [z, multipliers] = found;
    double last_share = 0;
    for (int iteration = 0; iteration < 100; ++iteration) {
        const double gap = inner(slacks, multipliers) / count(rows);
        if (gap < 1e-11) {
            break;
        }
        const double aim = gap * (last_share > 0.7 ? 0.05 : 0.3);
        Rows matrix = hessian;
        Vector slope = plus(gradient, 1, times(hessian, z));
        for (int i = 0; i < count(rows); ++i) {
            add_outer(matrix, multipliers[i] / slacks[i], rows[i]);
            slope = plus(std::move(slope), aim / slacks[i], rows[i]);
        }
        const Vector retreat = solve_positive(std::move(matrix), std::move(slope));
        const Vector slack_change = times(rows, retreat);
        Vector multiplier_change(rows.size());
        for (int i = 0; i < count(rows); ++i) {
            multiplier_change[i] =
                (aim - multipliers[i] * slack_change[i]) / slacks[i] - multipliers[i];
        }
        if (!all_finite(multiplier_change)) {
            break;
        }
        last_share = std::min(share_before_zero(slacks, slack_change),
                              share_before_zero(multipliers, multiplier_change));
        z = plus(std::move(z), -last_share, retreat);
        slacks = plus(std::move(slacks), last_share, slack_change);
        multipliers = plus(std::move(multipliers), last_share, multiplier_change);
    }
    return found;
}

} // namespace iganet::study
