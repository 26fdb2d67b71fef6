#include "iganet/precond/diagonal_scaling.h"

namespace iganet {
namespace {

/// Bounds the ratio of the two diagonals, either of which may vanish.
constexpr double max_diagonal_ratio = 1e6;

} // namespace

DiagonalScaling::DiagonalScaling(const BlockSource& source, const SharedDofs& shared_dofs)
    : shared_dofs_(&shared_dofs) {
    const Discretisation& discretisation = source.discretisation();
    const Space& space = discretisation.space();

    // [term]: the first column of its moments, which follow the means.
    std::vector<std::int64_t> columns(source.op->terms().size());
    std::int64_t column = std::ssize(columns);
    for (int first = 0; const auto& [group, form] : discretisation.forms()) {
        const int terms = count(form->separable);
        std::vector<Integral> integrals;
        for (int term = 0; term < terms && !group->region.side; ++term) {
            const auto& [test, trial, coefficient] = form->separable[term];
            if (test == trial) {
                const TensorBasis& basis =
                    space.basis(group->region.patch, test.index - field_slot(0));
                integrals.push_back({basis, 1, {{0, {}, call(Op::abs, coefficient)}}});
                for (int member = 0; member < group->size(); ++member) {
                    columns[first + member * terms + term] =
                        std::exchange(column, column + size_of(basis));
                }
            }
        }
        if (!integrals.empty()) {
            moments_.push_back(
                discretisation.compile(group, space.quadrature(group->region), {}, integrals));
        }
        first += group->size() * terms;
    }
    std::vector<SparseMatrix::Entry> separable;
    std::vector<SparseMatrix::Entry> actual;
    std::map<Symbol, std::vector<std::vector<AxisWeights>>> by_component;
    for (const SampledTerm& term : source.terms) {
        const int field = term.test.index - field_slot(0);
        const Symbol component = component_of(term.test);
        if (!by_component.contains(component)) {
            auto& weights = by_component[component] =
                weights_of_patches(discretisation, field, source.among({component}));
            for (const AxisClass& axes : discretisation.problem().axis_classes()) {
                AxisWeights::share(axes, weights);
            }
        }
        if (term.test != term.trial) {
            continue;
        }
        std::vector<std::vector<double>> diagonals;
        std::vector<std::vector<double>> moments;
        for (const AxisWeights& axis : by_component.at(component)[term.region.patch]) {
            diagonals.push_back(axis.diagonal(term));
            moments.push_back(axis.moments(term));
        }
        const std::vector<double> diagonal = outer_product(diagonals);
        const std::vector<double> moment = outer_product(moments);
        const std::int64_t first =
            space.offset(term.region.patch, field) + component.component * std::ssize(diagonal);
        for (std::int64_t i = 0; i < std::ssize(diagonal); ++i) {
            separable.push_back({first + i, term.index, diagonal[i]});
            actual.push_back(term.region.side
                                 ? separable.back()
                                 : SparseMatrix::Entry{first + i, columns[term.index] + i,
                                                       diagonal[i] / moment[i]});
        }
    }
    separable_ =
        discretisation.backend().compile_sparse({space.size(), separable}, discretisation.type());
    actual_ =
        discretisation.backend().compile_sparse({space.size(), actual}, discretisation.type());
}

at::Tensor DiagonalScaling::factors(const Linearisation& jacobian) const {
    std::vector<at::Tensor> parts = {jacobian.means.squeeze(2).abs().contiguous()};
    for (const PatchKernel& kernel : moments_) {
        for (const at::Tensor& sums : kernel(jacobian.batch, jacobian.coefficients).integrals) {
            parts.push_back(sums.view({jacobian.batch.size(), -1}));
        }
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
