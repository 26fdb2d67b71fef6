#include "iganet/precond/axis_weights.h"

#include <numeric>

#include <ATen/ops/linalg_cholesky.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_solve_triangular.h>

#include "iganet/spline/band_matrix.h"

namespace iganet {
namespace {

/// [patch * term, point]. From those of Operator::sample_terms(); the result is for all
/// `points` of the axis.
at::Tensor mean_logarithms(const at::Tensor& logarithms, int axis, std::int64_t points) {
    const at::Tensor lines = on_host(logarithms.movedim({1, -1 - axis}, {0, 1}).flatten(2).mean(2));
    std::vector<std::int64_t> nearest(points);
    for (std::int64_t i = 0; i < points; ++i) {
        nearest[i] = (2 * i + 1) * lines.size(1) / (2 * points);
    }
    // A coefficient that vanishes somewhere has no profile to follow.
    return at::where((lines.abs() < HUGE_VAL).all(1, true), lines - lines.mean(1, true), 0)
        .index_select(1, to_indices(nearest, at::kCPU));
}

void normalise(std::vector<double>& values) {
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    std::ranges::transform(values, values.begin(), [&](double value) { return value / sum; });
}

/// The geometric mean of some terms at the points of an axis, up to a factor.
std::vector<double> profile_of(const std::vector<const SampledTerm*>& terms, int axis, int points) {
    std::vector<double> values(points);
    for (const SampledTerm* term : terms) {
        const std::span<const double> own =
            span_of((*term->logarithms)[axis]).subspan(std::int64_t{term->row} * points);
        for (int i = 0; i < points; ++i) {
            values[i] += own[i] / count(terms);
        }
    }
    std::ranges::transform(values, values.begin(), [](double value) { return std::exp(value); });
    normalise(values);
    return values;
}

/// Of test and trial function together, along the first `axes` axes.
int order_along(const Operator::SeparableTerm& term, int axes) {
    return std::reduce(term.test.orders.begin(), term.test.orders.begin() + axes) +
           std::reduce(term.trial.orders.begin(), term.trial.orders.begin() + axes);
}

} // namespace

std::vector<SampledTerm> sample_terms(const Operator& op, const Linearisation& jacobian) {
    const std::vector<double> means = to_vector(jacobian.means.mean(2).mean(0));
    const std::vector<at::Tensor> samples = op.sample_terms(jacobian.batch, jacobian.coefficients);
    const int axes = op.discretisation().problem().geometry.time_axis();
    std::vector<SampledTerm> terms;
    for (int index = 0, number = 0; const auto& [group, form] : op.discretisation().forms()) {
        std::shared_ptr<std::vector<at::Tensor>> logarithms;
        if (const at::Tensor& own = samples[number++]; own.defined()) {
            logarithms = std::make_shared<std::vector<at::Tensor>>();
            const at::Tensor all = own.abs().log();
            const std::vector<int> points =
                shape_of(op.discretisation().space().quadrature(group->region));
            for (int axis = 0; axis < axes; ++axis) {
                logarithms->push_back(mean_logarithms(all, axis, points[axis]));
            }
        }
        for (int row = 0; row < group->size() * count(form->separable); ++row, ++index) {
            const SampledTerm term{op.terms()[index], index, means[index], logarithms, row};
            if (!term.region.side || order_along(term, axes) == 0) {
                terms.push_back(term);
            }
        }
    }
    return terms;
}

AxisWeights::Tables::Tables(KnotVector axis, Rule points)
    : knots(std::move(axis)), rule(std::move(points)) {
    for (int order = 0; order < count(values); ++order) {
        values.at(order) = collocation_matrix(knots, rule.points, order);
    }
}

AxisWeights::AxisWeights(std::shared_ptr<const Tables> tables, int axis,
                         const std::vector<const SampledTerm*>& terms)
    : tables_(std::move(tables)), axis_(axis) {
    std::vector<const SampledTerm*> along;
    std::vector<const SampledTerm*> others;
    std::vector<const SampledTerm*> plain;
    for (const SampledTerm* term : terms) {
        const int own = term->test.orders[axis];
        const int all = term->logarithms ? order_along(*term, count(*term->logarithms)) : 0;
        if (own >= top_ && term->trial.orders[axis] == own && all == 2 * own) {
            top_ = own;
            along = {term};
            stiffness_factor_ = term->mean;
        } else if (all > 0 && own + term->trial.orders[axis] == 0) {
            others.push_back(term);
        } else if (all == 0 && !term->region.side) {
            plain = {term};
        }
    }
    along_ = profile_of(along, axis, count(tables_->rule.points));
    across_ = profile_of(others.empty() ? plain : others, axis, count(along_));
    for (const SampledTerm* term : terms) {
        if (const auto& side = term->region.side;
            side && side->axis == axis && term->mean / stiffness_factor_ > 0) {
            robin_coefficients_[side->high ? 1 : 0] += term->mean / stiffness_factor_;
        }
    }
}

AxisWeights AxisWeights::unweighted() const {
    AxisWeights result = *this;
    result.along_ = result.across_ = profile_of({}, axis_, count(along_));
    return result;
}

std::optional<int> AxisWeights::end_of(const Operator::SeparableTerm& term) const {
    const auto& side = term.region.side;
    return side && side->axis == axis_ ? std::optional(side->high ? knots().size() - 1 : 0)
                                       : std::nullopt;
}

std::vector<double> AxisWeights::density(int order) const {
    std::vector<double> values = tables_->rule.weights;
    std::ranges::transform(values, order == top_ ? along_ : across_, values.begin(),
                           std::multiplies());
    normalise(values);
    return values;
}

at::Tensor AxisWeights::gram(int test_order, int trial_order) const {
    const BandMatrix tests =
        tables_->values.at(test_order).scaled(density(std::min(test_order, trial_order)));
    const BandMatrix& trials = tables_->values.at(trial_order);
    const std::int64_t size = knots().size();
    std::vector<double> matrix(size * size);
    for (int point = 0; point < tests.rows(); ++point) {
        for (int i = tests.first[point]; i < tests.last[point]; ++i) {
            for (int j = tests.first[point]; j < tests.last[point]; ++j) {
                matrix[i * size + j] += tests.at(point, i) * trials.at(point, j);
            }
        }
    }
    return to_tensor(matrix, {size, size}, at::kDouble);
}

at::Tensor AxisWeights::factor(const Operator::SeparableTerm& term) const {
    if (const auto end = end_of(term)) {
        at::Tensor corner = at::zeros({knots().size(), knots().size()}, at::kDouble);
        corner[*end][*end] = 1;
        return corner;
    }
    return gram(term.test.orders[axis_], term.trial.orders[axis_]);
}

std::vector<double> AxisWeights::factor_in(const Operator::SeparableTerm& term,
                                           const at::Tensor& columns, bool only_diagonal) const {
    const std::int64_t size = columns.size(1);
    std::vector<double> result(only_diagonal ? size : size * size);
    const auto add = [&](double weight, const double* tests, const double* trials) {
        for (std::int64_t i = 0; i < size; ++i) {
            for (std::int64_t j = only_diagonal ? i : 0; j < (only_diagonal ? i + 1 : size); ++j) {
                result[only_diagonal ? i : i * size + j] += weight * tests[i] * trials[j];
            }
        }
    };
    if (size == 0) {
        return result;
    }
    const std::span<const double> all = span_of(columns);
    if (const auto end = end_of(term)) {
        add(1, &all[*end * size], &all[*end * size]);
        return result;
    }
    const int test = term.test.orders[axis_];
    const int trial = term.trial.orders[axis_];
    const std::vector<double> tests = tables_->values.at(test).times(all, size);
    const std::vector<double> others =
        test == trial ? std::vector<double>() : tables_->values.at(trial).times(all, size);
    for (std::int64_t first = 0; const double weight : density(std::min(test, trial))) {
        add(weight, &tests[first], &(test == trial ? tests : others)[first]);
        first += size;
    }
    return result;
}

std::vector<double> AxisWeights::diagonal(const Operator::SeparableTerm& term) const {
    std::vector<double> sums(knots().size());
    if (const auto end = end_of(term)) {
        sums[*end] = 1;
        return sums;
    }
    const BandMatrix& values = tables_->values.at(term.test.orders[axis_]);
    for (int point = 0; const double weight : density(term.test.orders[axis_])) {
        for (int i = values.first[point]; i < values.last[point]; ++i) {
            sums[i] += weight * values.at(point, i) * values.at(point, i);
        }
        ++point;
    }
    return sums;
}

std::vector<double> AxisWeights::moments(const Operator::SeparableTerm& term) const {
    const BandMatrix& values = tables_->values[0];
    std::vector<double> sums(knots().size());
    for (int point = 0; const double weight : density(term.test.orders[axis_])) {
        for (int i = values.first[point]; i < values.last[point]; ++i) {
            sums[i] += weight * values.at(point, i);
        }
        ++point;
    }
    return sums;
}

void AxisWeights::share(const AxisClass& axes, std::vector<std::vector<AxisWeights>>& weights) {
    for (const auto profile : {&AxisWeights::along_, &AxisWeights::across_}) {
        std::vector<double> mean;
        for (const auto& [patch, axis, flipped] : axes.members) {
            const std::vector<double>& own = weights[patch][axis].*profile;
            mean.resize(own.size());
            for (std::size_t i = 0; i < own.size(); ++i) {
                mean[i] += own[flipped ? own.size() - 1 - i : i] / count(axes.members);
            }
        }
        for (const auto& [patch, axis, flipped] : axes.members) {
            weights[patch][axis].*profile =
                flipped ? std::vector(mean.rbegin(), mean.rend()) : mean;
        }
    }
}

std::vector<std::vector<AxisWeights>> weights_of_patches(const Discretisation& discretisation,
                                                         int field,
                                                         const std::vector<SampledTerm>& terms) {
    const Space& space = discretisation.space();
    std::vector<std::vector<const SampledTerm*>> by_patch(space.patches());
    for (const SampledTerm& term : terms) {
        by_patch[term.region.patch].push_back(&term);
    }
    std::map<std::pair<int, int>, std::shared_ptr<const AxisWeights::Tables>> tables;
    std::vector<std::vector<AxisWeights>> weights(space.patches());
    for (int patch = 0; patch < space.patches(); ++patch) {
        for (int axis = 0; axis < discretisation.problem().geometry.axes(); ++axis) {
            auto& own = tables[{discretisation.kind_of(patch), axis}];
            own = own ? own
                      : std::make_shared<const AxisWeights::Tables>(
                            space.basis(patch, field)[axis], space.quadrature({patch})[axis]);
            weights[patch].emplace_back(own, axis, by_patch[patch]);
        }
    }
    return weights;
}

at::Tensor eigenfunctions(const at::Tensor& stiffness, const at::Tensor& mass,
                          const at::Tensor& space) {
    const at::Tensor root = at::linalg_cholesky(space.t().mm(mass).mm(space));
    const at::Tensor unit = at::linalg_solve_triangular(root, space.t(), false);
    return unit.t().mm(std::get<1>(at::linalg_eigh(unit.mm(stiffness).mm(unit.t()))));
}

std::vector<double> outer_product(const std::vector<std::vector<double>>& factors) {
    std::vector<double> result = {1};
    for (const std::vector<double>& factor : factors) {
        const std::size_t size = result.size();
        result.resize(size * factor.size());
        for (std::size_t i = result.size(); i-- > 0;) {
            result[i] = result[i % size] * factor[i / size];
        }
    }
    return result;
}

} // namespace iganet
