#include "iganet/precond/diagonal_scaling.h"

namespace iganet {
namespace {

/// Bounds the ratio of the two diagonals, either of which may vanish.
constexpr double max_diagonal_ratio = 1e6;

} // namespace

DiagonalScaling::DiagonalScaling(const BlockSource& source, const SharedDofs& shared_dofs)
    : discretisation_(source.discretisation()), shared_dofs_(&shared_dofs) {
    const Space& space = discretisation_.space();
    std::vector<Expr> coefficients;
    for (const auto& [region, form] : discretisation_.forms()) {
        std::ranges::transform(form.separable, std::back_inserter(coefficients),
                               &Coupling::coefficient);
    }
    std::vector<SparseMatrix::Entry> separable;
    std::vector<SparseMatrix::Entry> actual;
    std::map<Symbol, std::vector<std::vector<AxisWeights>>> by_component;
    for (const SampledTerm& term : source.terms) {
        if (const Symbol component = component_of(term.test); !by_component.contains(component)) {
            auto& weights = by_component[component] = weights_of_patches(
                space, component.index - field_slot(0), source.among({component}));
            for (const AxisClass& axes : discretisation_.problem().axis_classes()) {
                AxisWeights::share(axes, weights);
            }
        }
    }
    std::int64_t column = count(coefficients);
    const auto add = [&](const SampledTerm& term, Integral& integral) {
        std::vector<at::Tensor> diagonals;
        std::vector<at::Tensor> moments;
        for (const AxisWeights& axis :
             by_component.at(component_of(term.test))[term.region.patch]) {
            diagonals.push_back(axis.factor(term).diagonal());
            moments.push_back(axis.moments(term));
        }
        const std::vector<double> diagonal = to_vector(outer_product(diagonals));
        const std::vector<double> moment = to_vector(outer_product(moments));
        const std::vector<std::int64_t> rows = space.positions(
            term.region.patch, term.test.index - field_slot(0), term.test.component);
        for (std::size_t i = 0; i < rows.size(); ++i) {
            separable.push_back({rows[i], term.index, diagonal[i]});
            actual.push_back(term.region.side
                                 ? separable.back()
                                 : SparseMatrix::Entry{rows[i], column++, diagonal[i] / moment[i]});
        }
        if (!term.region.side) {
            integral.terms.push_back(
                {integral.components++, {}, call(Op::abs, coefficients[term.index])});
        }
    };
    for (int patch = 0; patch < space.patches(); ++patch) {
        std::vector<Integral> integrals;
        for (int field = 0; field < count(space.fields()); ++field) {
            Integral& integral = integrals.emplace_back(space.basis(patch, field), 0);
            for (const SampledTerm& term : source.terms) {
                if (term.region.patch == patch && term.test.index == field_slot(field) &&
                    term.test == term.trial) {
                    add(term, integral);
                }
            }
        }
        moments_.push_back(
            discretisation_.compile(patch, space.quadrature({patch}), {}, integrals));
    }
    separable_ =
        discretisation_.backend().compile_sparse({space.size(), separable}, discretisation_.type());
    actual_ =
        discretisation_.backend().compile_sparse({space.size(), actual}, discretisation_.type());
}

at::Tensor DiagonalScaling::factors(const Linearisation& jacobian) const {
    std::vector<at::Tensor> parts = {jacobian.means.squeeze(2).abs().contiguous()};
    for (int patch = 0; patch < count(moments_); ++patch) {
        std::ranges::copy(
            moments_[patch](discretisation_.arguments(patch, jacobian.batch, jacobian.coefficients))
                .integrals,
            std::back_inserter(parts));
    }
    const at::Tensor separable = separable_(parts.front());
    const at::Tensor actual = actual_(at::cat(parts, 1));
    shared_dofs_->average(separable);
    shared_dofs_->average(actual);
    return (separable / actual)
        .nan_to_num_(1)
        .clamp_(1 / max_diagonal_ratio, max_diagonal_ratio)
        .sqrt_();
}

} // namespace iganet
