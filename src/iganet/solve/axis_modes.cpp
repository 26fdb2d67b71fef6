#include "iganet/solve/axis_modes.h"

#include <numeric>

#include <ATen/ops/linalg_cholesky.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_solve_triangular.h>

#include "iganet/operator/ties.h"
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

std::vector<SampledPiece> sample_pieces(const Operator& op, const Batch& batch,
                                        const at::Tensor& coefficients) {
    const std::vector<double> means =
        to_vector(op.linearise(batch, coefficients).means.mean(2).mean(0));
    const std::vector<at::Tensor> samples = op.sample_pieces(batch, coefficients);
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

AxisModes::AxisModes(const Space& space, int patch, const Symbol& component, int axis,
                     const std::vector<SampledPiece>& pieces)
    : knots_(space.basis(patch, component.index - field_slot(0))[axis]),
      rule_(space.quadrature({patch})[axis]), axis_(axis),
      is_pressure_(space.fields()[component.index - field_slot(0)].restrains),
      along_(at::zeros({count(rule_.points)}, at::kDouble)), across_(along_) {
    double stiffness = 1;
    std::vector<at::Tensor> others;
    for (const SampledPiece& piece : pieces) {
        const int own = piece.test.orders[axis];
        const int all = order_along(piece, count(piece.logarithms));
        if (own >= top_ && piece.trial.orders[axis] == own && all == 2 * own) {
            top_ = own;
            along_ = piece.logarithms[axis];
            stiffness = piece.mean;
        } else if (all > 0 && own + piece.trial.orders[axis] == 0) {
            others.push_back(piece.logarithms[axis]);
        } else if (all == 0 && !piece.region.side) {
            across_ = piece.logarithms[axis];
        }
    }
    across_ = others.empty() ? across_ : at::stack(others).mean(0);
    // Robin sides shape the modes too: a large coefficient acts like a constraint.
    const at::Tensor with_sides = gram(top_, top_);
    for (const SampledPiece& piece : pieces) {
        if (const auto& side = piece.region.side;
            side && side->axis == axis && piece.mean / stiffness > 0) {
            const int end = side->high ? -1 : 0;
            with_sides[end][end] += piece.mean / stiffness;
        }
    }
    const int field = component.index - field_slot(0);
    const at::Tensor free =
        untied_directions(knots_.size(), space.free_ranges(patch, field, component.component)[axis],
                          space.ties(patch, field, axis));
    const at::Tensor root = at::linalg_cholesky(free.t().mm(gram(0, 0)).mm(free));
    const at::Tensor unit = at::linalg_solve_triangular(root, free.t(), false);
    modes_ = unit.t().mm(std::get<1>(at::linalg_eigh(unit.mm(with_sides).mm(unit.t()))));
}

at::Tensor AxisModes::gram(int test_order, int trial_order) const {
    const at::Tensor& logarithm = std::min(test_order, trial_order) == top_ ? along_ : across_;
    const at::Tensor density =
        to_tensor(rule_.weights, logarithm.sizes(), at::kDouble) * logarithm.exp();
    const BandMatrix tests = collocation_matrix(knots_, rule_.points, test_order)
                                 .scaled(to_vector(density / density.sum()));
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

at::Tensor AxisModes::spectrum(const Operator::Piece& piece) const {
    if (const auto& side = piece.region.side; side && side->axis == axis_) {
        return modes_[side->high ? -1 : 0].square();
    }
    const int test = piece.test.orders[axis_];
    const int trial = piece.trial.orders[axis_];
    if (test + trial == 0) {
        return at::ones({modes_.size(1)}, at::kDouble);
    }
    const at::Tensor values = (modes_ * gram(test, trial).mm(modes_)).sum(0);
    // The eigenvalues of a pressure are quotients of such values, also for its constant mode.
    const double least = is_pressure_ && values.size(0) > 1 ? 0.1 * values[1].item<double>() : 0;
    return test == trial ? values.clamp_min(least) : values;
}

SpatialModes::SpatialModes(const Space& space, int patch, const Symbol& component,
                           const std::vector<SampledPiece>& pieces) {
    for (int axis = 0; axis < count(space.mesh_in_space(patch)); ++axis) {
        const at::Tensor& modes = axes_.emplace_back(space, patch, component, axis, pieces).modes();
        products_.before.push_back(modes.t());
        products_.after.push_back(modes);
        size_ *= modes.size(1);
    }
}

at::Tensor SpatialModes::spectra(const std::vector<SampledPiece>& pieces) const {
    const at::Tensor result = at::empty({count(pieces), size_}, at::kDouble);
    for (int i = 0; i < count(pieces); ++i) {
        at::Tensor spectrum = at::ones({1}, at::kDouble);
        for (const AxisModes& axis : axes_) {
            spectrum = axis.spectrum(pieces[i]).outer(spectrum).flatten();
        }
        result[i] = spectrum;
    }
    return result;
}

at::Tensor SpatialModes::spectra(const std::vector<SampledPiece>& pieces, int total) const {
    std::vector<std::int64_t> rows;
    std::ranges::transform(pieces, std::back_inserter(rows), &SampledPiece::index);
    return at::zeros({total, size_}, at::kDouble)
        .index_copy_(0, to_indices(rows, at::kCPU), spectra(pieces));
}

} // namespace iganet
