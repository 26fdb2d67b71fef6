#include "iganet/precond/axis_weights.h"

#include <numeric>

#include <ATen/ops/linalg_cholesky.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_solve_triangular.h>

#include "iganet/spline/band_matrix.h"

namespace iganet {
namespace {

/// `samples` as from Operator::sample_terms(); the result is for all `points` of the axis.
at::Tensor mean_logarithm(const at::Tensor& samples, int axis, std::int64_t points) {
    const at::Tensor line = on_host(samples.abs().log().movedim(-1 - axis, 0).flatten(1).mean(1));
    std::vector<std::int64_t> nearest(points);
    for (std::int64_t i = 0; i < points; ++i) {
        nearest[i] = (2 * i + 1) * line.size(0) / (2 * points);
    }
    // A coefficient that vanishes somewhere has no profile to follow.
    return (all_of(line.abs() < HUGE_VAL) ? line - line.mean() : at::zeros_like(line))
        .take(to_indices(nearest, at::kCPU));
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
    for (int index = 0; index < count(op.terms()); ++index) {
        SampledTerm term{op.terms()[index], index, means[index]};
        const std::vector<int> points =
            shape_of(op.discretisation().space().quadrature(term.region));
        for (int axis = 0; axis < axes && !term.region.side; ++axis) {
            term.logarithms.push_back(mean_logarithm(samples[index], axis, points[axis]));
        }
        if (!term.region.side || order_along(term, axes) == 0) {
            terms.push_back(std::move(term));
        }
    }
    return terms;
}

AxisWeights::AxisWeights(const Space& space, int patch, int field, int axis,
                         const std::vector<SampledTerm>& terms)
    : knots_(space.basis(patch, field)[axis]), rule_(space.quadrature({patch})[axis]), axis_(axis),
      along_(at::zeros({count(rule_.points)}, at::kDouble)), across_(along_) {

    std::vector<at::Tensor> others;
    for (const SampledTerm& term : terms) {
        if (term.region.patch != patch) {
            continue;
        }
        const int own = term.test.orders[axis];
        const int all = order_along(term, count(term.logarithms));
        if (own >= top_ && term.trial.orders[axis] == own && all == 2 * own) {
            top_ = own;
            along_ = term.logarithms[axis];
            stiffness_factor_ = term.mean;
        } else if (all > 0 && own + term.trial.orders[axis] == 0) {
            others.push_back(term.logarithms[axis]);
        } else if (all == 0 && !term.region.side) {
            across_ = term.logarithms[axis];
        }
    }
    across_ = others.empty() ? across_ : at::stack(others).mean(0);
    for (const SampledTerm& term : terms) {
        if (const auto& side = term.region.side; side && side->patch == patch &&
                                                 side->axis == axis &&
                                                 term.mean / stiffness_factor_ > 0) {
            robin_coefficients_[side->high ? 1 : 0] += term.mean / stiffness_factor_;
        }
    }
}

std::vector<double> AxisWeights::density(int order) const {
    const at::Tensor& logarithm = order == top_ ? along_ : across_;
    const at::Tensor values =
        to_tensor(rule_.weights, logarithm.sizes(), at::kDouble) * logarithm.exp();
    return to_vector(values / values.sum());
}

at::Tensor AxisWeights::gram(int test_order, int trial_order) const {
    const BandMatrix tests = collocation_matrix(knots_, rule_.points, test_order)
                                 .scaled(density(std::min(test_order, trial_order)));
    const BandMatrix trials = collocation_matrix(knots_, rule_.points, trial_order);
    const std::int64_t size = knots_.size();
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
    if (const auto& side = term.region.side; side && side->axis == axis_) {
        at::Tensor corner = at::zeros({knots_.size(), knots_.size()}, at::kDouble);
        corner[side->high ? -1 : 0][side->high ? -1 : 0] = 1;
        return corner;
    }
    return gram(term.test.orders[axis_], term.trial.orders[axis_]);
}

at::Tensor AxisWeights::moments(const Operator::SeparableTerm& term) const {
    const BandMatrix values =
        collocation_matrix(knots_, rule_.points, 0).scaled(density(term.test.orders[axis_]));
    std::vector<double> sums(knots_.size());
    for (int point = 0; point < values.rows(); ++point) {
        for (int i = values.first[point]; i < values.last[point]; ++i) {
            sums[i] += values.at(point, i);
        }
    }
    return to_tensor(sums, {-1}, at::kDouble);
}

void AxisWeights::share(const AxisClass& axes, std::vector<std::vector<AxisWeights>>& weights) {
    for (at::Tensor AxisWeights::* const logarithm :
         {&AxisWeights::along_, &AxisWeights::across_}) {
        std::vector<at::Tensor> profiles;
        for (const auto& [patch, axis, flipped] : axes.members) {
            const at::Tensor own = (weights[patch][axis].*logarithm).softmax(0);
            profiles.push_back(flipped ? own.flip(0) : own);
        }
        const at::Tensor mean = at::stack(profiles).mean(0).log();
        for (const auto& [patch, axis, flipped] : axes.members) {
            weights[patch][axis].*logarithm = flipped ? mean.flip(0) : mean;
        }
    }
}

std::vector<std::vector<AxisWeights>> weights_of_patches(const Space& space, int field,
                                                         const std::vector<SampledTerm>& terms) {
    std::vector<std::vector<AxisWeights>> weights(space.patches());
    for (int patch = 0; patch < space.patches(); ++patch) {
        for (int axis = 0; axis < count(space.mesh_in_space(patch)); ++axis) {
            weights[patch].emplace_back(space, patch, field, axis, terms);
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

at::Tensor outer_product(const std::vector<at::Tensor>& factors) {
    at::Tensor result = at::ones({1}, at::kDouble);
    for (const at::Tensor& factor : factors) {
        result = factor.outer(result).flatten();
    }
    return result;
}

} // namespace iganet
