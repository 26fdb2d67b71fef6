#include "iganet/physics/ode.h"

#include <algorithm>

#include "iganet/formula/calculus.h"

namespace iganet {
namespace {

bool is_rate(const Symbol& symbol) {
    return symbol.kind == Symbol::Kind::field && symbol.orders[physical_time] > 0;
}

/// Gauss-Jordan elimination on [row][column], whose last column is the right-hand side.
std::optional<std::vector<Expr>> eliminate(std::vector<std::vector<Expr>> rows) {
    const int n = count(rows);
    for (int column = 0; column < n; ++column) {
        const auto pivot = std::find_if(rows.begin() + column, rows.end(),
                                        [&](const auto& row) { return !row[column].is(0); });
        if (pivot == rows.end()) {
            return std::nullopt;
        }
        std::swap(*pivot, rows[column]);
        for (int k = column + 1; k <= n; ++k) {
            rows[column][k] = rows[column][k] * (1 / rows[column][column]);
            for (int row = 0; row < n; ++row) {
                if (row != column) {
                    rows[row][k] = rows[row][k] - rows[row][column] * rows[column][k];
                }
            }
        }
    }
    std::vector<Expr> solution;
    std::ranges::transform(rows, std::back_inserter(solution),
                           [](const auto& row) { return row.back(); });
    return solution;
}

} // namespace

std::optional<std::vector<Expr>> explicit_rates(const Problem& problem) {
    if (!problem.is_ode() || count_functions(problem.parameters) > 0) {
        return std::nullopt;
    }
    // Without space, the form has one term for each component, in their order.
    const Form& form = problem.forms.front().second;
    std::vector<std::vector<Expr>> rows;
    for (const Term& equation : form) {
        std::vector<Expr>& row = rows.emplace_back();
        for (const Term& other : form) {
            row.push_back(partial_derivative(equation.coefficient,
                                             {other.test.kind, other.test.index,
                                              other.test.component, raised({}, physical_time)}));
        }
        if (std::ranges::any_of(symbols_in(row, Symbol::Kind::field), is_rate)) {
            return std::nullopt;
        }
        row.push_back(-substitute(equation.coefficient, [](const Symbol& symbol) {
            return is_rate(symbol) ? Expr(0) : Expr(symbol);
        }));
    }
    return eliminate(std::move(rows));
}

} // namespace iganet
