#include "iganet/solve/axis_weights.h"

#include <numeric>

#include <ATen/ops/linalg_cholesky.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_solve_triangular.h>

#include "iganet/spline/band_matrix.h"

namespace iganet {
namespace {

/// `samples` as from Operator::sample_pieces(); the result is for all `points` of the axis.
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
int order_along(const Operator::Piece& piece, int axes) {
    return std::reduce(piece.test.orders.begin(), piece.test.orders.begin() + axes) +
           std::reduce(piece.trial.orders.begin(), piece.trial.orders.begin() + axes);
}

} // namespace

std::vector<SampledPiece> sample_pieces(const Operator& op, const Linearisation& jacobian) {
    const std::vector<double> means = to_vector(jacobian.means.mean(2).mean(0));
    const std::vector<at::Tensor> samples = op.sample_pieces(jacobian.batch, jacobian.coefficients);
    const int axes = op.discretisation().problem().geometry.time_axis();
    std::vector<SampledPiece> pieces;
    for (int index = 0; index < count(op.pieces()); ++index) {
        SampledPiece piece{op.pieces()[index], index, means[index]};
        const std::vector<int> points =
            shape_of(op.discretisation().space().quadrature(piece.region));
        for (int axis = 0; axis < axes && !piece.region.side; ++axis) {
            piece.logarithms.push_back(mean_logarithm(samples[index], axis, points[axis]));
        }
        if (!piece.region.side || order_along(piece, axes) == 0) {
            pieces.push_back(std::move(piece));
        }
    }
    return pieces;
}

AxisWeights::AxisWeights(const Space& space, int patch, int field, int axis,
                         const std::vector<SampledPiece>& pieces)
    : knots_(space.basis(patch, field)[axis]), rule_(space.quadrature({patch})[axis]), axis_(axis),
      along_(at::zeros({count(rule_.points)}, at::kDouble)), across_(along_) {

    std::vector<at::Tensor> others;
    for (const SampledPiece& piece : pieces) {
        if (piece.region.patch != patch) {
            continue;
        }
        const int own = piece.test.orders[axis];
        const int all = order_along(piece, count(piece.logarithms));
        if (own >= top_ && piece.trial.orders[axis] == own && all == 2 * own) {
            top_ = own;
            along_ = piece.logarithms[axis];
            rigidity_ = piece.mean;
        } else if (all > 0 && own + piece.trial.orders[axis] == 0) {
            others.push_back(piece.logarithms[axis]);
        } else if (all == 0 && !piece.region.side) {
            across_ = piece.logarithms[axis];
        }
    }
    across_ = others.empty() ? across_ : at::stack(others).mean(0);
    for (const SampledPiece& piece : pieces) {
        if (const auto& side = piece.region.side;
            side && side->patch == patch && side->axis == axis && piece.mean / rigidity_ > 0) {
            springs_[side->high ? 1 : 0] += piece.mean / rigidity_;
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

at::Tensor AxisWeights::factor(const Operator::Piece& piece) const {
    if (const auto& side = piece.region.side; side && side->axis == axis_) {
        at::Tensor corner = at::zeros({knots_.size(), knots_.size()}, at::kDouble);
        corner[side->high ? -1 : 0][side->high ? -1 : 0] = 1;
        return corner;
    }
    return gram(piece.test.orders[axis_], piece.trial.orders[axis_]);
}

at::Tensor AxisWeights::moments(const Operator::Piece& piece) const {
    const BandMatrix values =
        collocation_matrix(knots_, rule_.points, 0).scaled(density(piece.test.orders[axis_]));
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
                                                         const std::vector<SampledPiece>& pieces) {
    std::vector<std::vector<AxisWeights>> weights(space.patches());
    for (int patch = 0; patch < space.patches(); ++patch) {
        for (int axis = 0; axis < count(space.mesh_in_space(patch)); ++axis) {
            weights[patch].emplace_back(space, patch, field, axis, pieces);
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
