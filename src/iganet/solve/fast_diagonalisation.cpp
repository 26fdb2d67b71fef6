#include "iganet/solve/fast_diagonalisation.h"

#include <ATen/ops/linalg_cholesky.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_solve_triangular.h>

#include "iganet/spline/band_matrix.h"

namespace iganet {
namespace {

using Tensors = std::vector<at::Tensor>;

/// One diagonal coefficient of the Jacobian that belongs to a block.
struct Piece {
    int index = 0;       ///< in Operator::diagonals()
    int derivative = -1; ///< the axis that it differentiates along, if any
    std::optional<Side> side;
    double mean = 0;    ///< over the reference cases
    Tensors logarithms; ///< [axis]: its mean logarithm at each point, less the overall mean
};

/// `samples` as from Operator::sample_diagonals(); the results are for all of `points`.
Tensors mean_logarithms(const at::Tensor& samples, const std::vector<int>& points) {
    const at::Tensor logarithm = samples.abs().log();
    Tensors result;
    for (int axis = 0; axis < count(points); ++axis) {
        const at::Tensor line = on_host(logarithm.movedim(-1 - axis, 0).flatten(1).mean(1));
        std::vector<std::int64_t> nearest(points[axis]);
        for (std::int64_t i = 0; i < points[axis]; ++i) {
            nearest[i] = (2 * i + 1) * line.size(0) / (2 * std::int64_t{points[axis]});
        }
        // A coefficient that vanishes somewhere has no profile to follow.
        result.push_back((all_of(line.abs() < HUGE_VAL) ? line - line.mean() : at::zeros_like(line))
                             .take(to_indices(nearest, at::kCPU)));
    }
    return result;
}

/// How the diagonals of some cases are.
struct Reference {
    at::Tensor means;
    Tensors samples;
};

std::vector<Piece> pieces_of(const Operator& op, const Reference& reference, int patch,
                             const Symbol& component) {
    std::vector<Piece> pieces;
    for (int index = 0; index < count(op.diagonals()); ++index) {
        const auto& [region, spline] = op.diagonals()[index];
        if (region.patch != patch || spline.index != component.index ||
            spline.component != component.component) {
            continue;
        }
        Piece piece{.index = index,
                    .side = region.side,
                    .mean = reference.means.select(1, index).mean().item<double>()};
        if (total_order(spline.orders) > 0) {
            piece.derivative =
                static_cast<int>(std::ranges::max_element(spline.orders) - spline.orders.begin());
        }
        if (!region.side) {
            piece.logarithms = mean_logarithms(
                reference.samples[index], shape_of(op.discretisation().space().quadrature(region)));
        }
        pieces.push_back(std::move(piece));
    }
    return pieces;
}

/// The one-dimensional problem along an axis, on the host. Each matrix is that of a weight whose
/// integral is 1, so that a mean is the factor in front of a product of them.
class AxisProblem {
public:
    AxisProblem(const KnotVector& knots, const Rule& rule, const FunctionRange& free, int axis,
                const std::vector<Piece>& pieces)
        : axis_(axis), size_(knots.size()), free_(free) {
        const at::Tensor zero = at::zeros({count(rule.points)}, at::kDouble);
        at::Tensor along = zero;
        double stiffness_mean = 1;
        Tensors across;
        at::Tensor lowest = zero;
        for (const Piece& piece : pieces) {
            if (piece.derivative == axis) {
                along = piece.logarithms[axis];
                stiffness_mean = piece.mean;
            } else if (piece.derivative >= 0) {
                across.push_back(piece.logarithms[axis]);
            } else if (!piece.side) {
                lowest = piece.logarithms[axis];
            }
        }
        const at::Tensor stiffness = gram(knots, rule, 1, along);
        // Robin sides shape the modes too: a large coefficient acts like a constraint.
        const at::Tensor with_sides = stiffness.clone();
        for (const Piece& piece : pieces) {
            if (piece.side && piece.side->axis == axis && piece.mean / stiffness_mean > 0) {
                const int end = piece.side->high ? -1 : 0;
                with_sides[end][end] += piece.mean / stiffness_mean;
            }
        }
        const at::Tensor root = at::linalg_cholesky(
            gram(knots, rule, 0, across.empty() ? lowest : at::stack(across).mean(0)));
        const at::Tensor half = at::linalg_solve_triangular(root, with_sides, false);
        const at::Tensor vectors =
            std::get<1>(at::linalg_eigh(at::linalg_solve_triangular(root, half.t(), false)));
        modes_ = at::linalg_solve_triangular(root.t(), vectors, true);
        stiffness_ = (modes_ * stiffness.mm(modes_)).sum(0).clamp_min(0);
    }

    /// [function, mode], zero for the constrained functions.
    [[nodiscard]] at::Tensor modes() const {
        at::Tensor all = at::zeros({size_, modes_.size(1)}, at::kDouble);
        all.slice(0, free_.begin, free_.end).copy_(modes_);
        return all;
    }

    /// The diagonal, in these modes, of this axis's factor of a piece.
    [[nodiscard]] at::Tensor spectrum(const Piece& piece) const {
        if (piece.side && piece.side->axis == axis_) {
            return modes_[piece.side->high ? -1 : 0].square();
        }
        return piece.derivative == axis_ ? stiffness_ : at::ones({modes_.size(1)}, at::kDouble);
    }

private:
    [[nodiscard]] at::Tensor gram(const KnotVector& knots, const Rule& rule, int order,
                                  const at::Tensor& logarithm) const {
        const at::Tensor density =
            to_tensor(rule.weights, logarithm.sizes(), at::kDouble) * logarithm.exp();
        const std::vector<double> weights = to_vector(density / density.sum());
        const BandMatrix table = collocation_matrix(knots, rule.points, order);
        std::vector<double> matrix(size_ * size_);
        for (int point = 0; point < table.rows(); ++point) {
            for (int i = table.first[point]; i < table.last[point]; ++i) {
                for (int j = table.first[point]; j < table.last[point]; ++j) {
                    matrix[i * size_ + j] +=
                        weights[point] * table.at(point, i) * table.at(point, j);
                }
            }
        }
        return to_tensor(matrix, {size_, size_}, at::kDouble)
            .slice(0, free_.begin, free_.end)
            .slice(1, free_.begin, free_.end);
    }

    int axis_;
    std::int64_t size_;
    FunctionRange free_;
    at::Tensor modes_; ///< orthonormal in the mass matrix
    at::Tensor stiffness_;
};

at::Tensor spectra_of(const std::vector<AxisProblem>& axes, const std::vector<Piece>& pieces,
                      int diagonals) {
    at::Tensor spectra;
    for (const Piece& piece : pieces) {
        at::Tensor spectrum = at::ones({1}, at::kDouble);
        for (const AxisProblem& axis : axes) {
            spectrum = axis.spectrum(piece).outer(spectrum).flatten();
        }
        if (!spectra.defined()) {
            spectra = at::zeros({diagonals, spectrum.size(0)}, at::kDouble);
        }
        spectra[piece.index] = spectrum;
    }
    return spectra;
}

} // namespace

FastDiagonalisation::FastDiagonalisation(const Operator& op, const Batch& typical,
                                         const at::Tensor& coefficients, Precision precision) {
    const Reference reference{on_host(op.linearise(typical, coefficients).means),
                              op.sample_diagonals(typical, coefficients)};
    const Space& space = op.discretisation().space();
    const at::TensorOptions options = op.discretisation().options();
    const auto add_block = [&](const Region& region, int field, int component) {
        const TensorBasis& basis = space.basis(region.patch, field);
        const Grid grid = space.quadrature(region);
        const std::vector<Piece> pieces = pieces_of(
            op, reference, region.patch, {Symbol::Kind::spline, field_slot(field), component});
        std::vector<AxisProblem> axes;
        ContractionSpec modes;
        for (int axis = 0; axis < count(basis); ++axis) {
            axes.emplace_back(basis[axis], grid[axis],
                              space.free_ranges(region.patch, field, component)[axis], axis,
                              pieces);
            modes.after.push_back(axes.back().modes());
            modes.before.push_back(modes.after.back().t());
        }
        const std::vector<std::int64_t> all = space.patch_to_global(region.patch, field);
        const auto first = all.begin() + component * size_of(basis);
        blocks_.push_back({Selection({first, first + size_of(basis)}, options.device()),
                           op.discretisation().backend().compile_contraction(modes, precision),
                           spectra_of(axes, pieces, count(op.diagonals())).to(options)});
    };
    for (const Region& region : op.discretisation().problem().interior()) {
        for (int field = 0; field < count(space.fields()); ++field) {
            for (int component = 0; component < space.fields()[field].components; ++component) {
                add_block(region, field, component);
            }
        }
    }
}

LinearMap FastDiagonalisation::bind(const Linearisation& jacobian, bool definite) const {
    Tensors eigenvalues;
    for (const Block& block : blocks_) {
        at::Tensor values = jacobian.means.mm(block.spectra);
        if (!definite) {
            values = values.abs()
                         .maximum(0.05 * jacobian.means.abs().mm(block.spectra))
                         .copysign(values);
        }
        eigenvalues.push_back(values);
    }
    return [this, eigenvalues](const at::Tensor& residual) {
        at::Tensor result;
        for (std::size_t i = 0; i < blocks_.size(); ++i) {
            const Block& block = blocks_[i];
            block.positions.add(result, residual.size(1),
                                block.solve(block.positions.take(residual), eigenvalues[i]));
        }
        return result;
    };
}

} // namespace iganet
