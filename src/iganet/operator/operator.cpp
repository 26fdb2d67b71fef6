#include "iganet/operator/operator.h"

#include <map>

#include "iganet/formula/calculus.h"

namespace iganet {
namespace {

/// A physical derivative of a field as a combination of parametric ones.
std::map<Symbol, Expr> parametric_parts(const Chart& chart, const Symbol& field) {
    const Expr pulled = chart.pull_back(Expr(field));
    std::map<Symbol, Expr> parts;
    for (const Expr& node : postorder({pulled})) {
        if (node.op() == Op::symbol && node.symbol().kind == Symbol::Kind::spline &&
            node.symbol().index != geometry_slot) {
            parts.emplace(node.symbol(), partial_derivative(pulled, node.symbol()));
        }
    }
    return parts;
}

using SymbolPair = std::pair<Symbol, Symbol>;

/// The coefficient of each pair of parametric derivatives of a test and a trial function.
std::map<SymbolPair, Expr> pull_back(const Chart& chart, const std::vector<Coupling>& couplings) {
    // Couplings with one coefficient, as on the diagonal of a Laplacian, multiply by it once.
    std::map<Expr::Id, std::pair<Expr, std::map<SymbolPair, Expr>>> groups;
    for (const auto& [test, trial, coefficient] : couplings) {
        auto& [factor, metric] = groups[coefficient.id()];
        factor = chart.measure() * chart.pull_back(coefficient);
        for (const auto& [row, left] : parametric_parts(chart, test)) {
            for (const auto& [column, right] : parametric_parts(chart, trial)) {
                metric[{row, column}] = metric[{row, column}] + left * right;
            }
        }
    }
    std::map<SymbolPair, Expr> result;
    for (const auto& [id, group] : groups) {
        for (const auto& [pair, metric] : group.second) {
            result[pair] = result[pair] + group.first * metric;
        }
    }
    // The order of a sum must not hide that two coefficients are one.
    if (is_symmetric(couplings)) {
        for (auto& [pair, coefficient] : result) {
            coefficient = result.at(std::minmax(pair.first, pair.second));
        }
    }
    return result;
}

void add_term(std::vector<Integral>& fields, const Symbol& test, const Expr& coefficient) {
    fields[test.index - field_slot(0)].terms.push_back({test.component, test.orders, coefficient});
}

} // namespace

Operator::Operator(Discretisation discretisation) : discretisation_(std::move(discretisation)) {
    for (const auto& [region, form] : discretisation_.problem().forms) {
        kernels_.push_back(compile(region, form));
    }
}

Operator::Kernels Operator::compile(const Region& region, const Form& form) {
    const Space& space = discretisation_.space();
    const Chart chart = discretisation_.chart(region);
    std::vector<Integral> residual;
    residual.reserve(space.fields().size() + 1);
    for (int field = 0; field < count(space.fields()); ++field) {
        residual.push_back({space.basis(region.patch, field), space.fields()[field].components});
    }
    std::vector<Integral> action = residual;
    for (const auto& [test, coefficient] : form) {
        const Expr density = chart.measure() * chart.pull_back(coefficient);
        for (const auto& [spline, factor] : parametric_parts(chart, test)) {
            add_term(residual, spline, factor * density);
        }
    }

    const std::vector<Coupling> couplings = iganet::linearise(form);
    symmetric_ = symmetric_ && iganet::is_symmetric(couplings);
    std::vector<Expr> stored;
    std::vector<Expr> diagonal;
    for (const auto& [pair, coefficient] : pull_back(chart, couplings)) {
        const auto array = static_cast<int>(std::ranges::find(stored, coefficient.id(), &Expr::id) -
                                            stored.begin());
        if (array == count(stored)) {
            stored.push_back(coefficient);
        }
        add_term(action, pair.first, Expr(Symbol{Symbol::Kind::stored, array}) * Expr(pair.second));
        if (pair.first == pair.second) {
            diagonal.push_back(coefficient);
            diagonals_.push_back({region, pair.first, count(kernels_), array});
        }
    }
    if (!diagonal.empty()) {
        residual.push_back(Integral::of(diagonal, space.basis(region.patch, 0)));
    }
    const Grid grid = space.quadrature(region);
    return {region.patch, discretisation_.compile(region.patch, grid, stored, residual),
            stored.empty() ? GridKernel()
                           : discretisation_.compile(region.patch, grid, {}, action)};
}

void Operator::add_fields(at::Tensor& sum, int patch, const GridResults& results) const {
    const Space& space = discretisation_.space();
    for (int field = 0; field < count(space.fields()); ++field) {
        discretisation_.block(patch, field).add(sum, space.size(), results.integrals[field]);
    }
}

Linearisation Operator::linearise(const Batch& batch, const at::Tensor& coefficients) const {
    Linearisation result{batch};
    std::vector<at::Tensor> means;
    for (const Kernels& kernels : kernels_) {
        const GridResults results =
            kernels.linearise(discretisation_.arguments(kernels.patch, batch, coefficients));
        add_fields(result.residual, kernels.patch, results);
        result.stored.push_back(results.stored);
        if (results.integrals.size() > discretisation_.space().fields().size()) {
            means.push_back(results.integrals.back());
        }
    }
    result.means = means.size() == 1 ? means.front() : at::cat(means, 1);
    return result;
}

at::Tensor Operator::apply(const Linearisation& jacobian, const at::Tensor& direction) const {
    at::Tensor image;
    for (std::size_t form = 0; form < kernels_.size(); ++form) {
        if (const Kernels& kernels = kernels_[form]; kernels.apply) {
            GridArguments arguments =
                discretisation_.arguments(kernels.patch, jacobian.batch, direction);
            arguments.stored = jacobian.stored[form];
            add_fields(image, kernels.patch, kernels.apply(arguments));
        }
    }
    return image;
}

} // namespace iganet
