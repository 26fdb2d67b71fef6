#include "iganet/solve/coarse_space.h"
#include "iganet/solve/modes.h"

namespace iganet {
namespace {

/// A dense product on each patch, between vectors that hold all patches one after the other.
class PatchProducts {
public:
    /// From functions to parts if `transposed`, else back.
    PatchProducts(const PatchFrames& frames, bool transposed, const Backend& backend,
                  Precision precision)
        : from_(transposed ? frames.function_starts : frames.part_starts),
          to_(transposed ? frames.part_starts : frames.function_starts) {
        for (int patch = 0; patch < frames.patches(); ++patch) {
            ContractionSpec spec;
            for (const AxisFrame& frame : frames.frames[patch]) {
                spec.before.push_back(transposed ? frame.columns().t() : frame.columns());
            }
            kernels_.push_back(product(frames.part_shapes[patch]) > 0
                                   ? backend.compile_contraction(spec, precision)
                                   : ContractionKernel());
        }
    }

    at::Tensor operator()(const at::Tensor& x) const {
        std::vector<at::Tensor> results;
        for (int patch = 0; patch < count(kernels_); ++patch) {
            results.push_back(kernels_[patch]
                                  ? kernels_[patch](x.slice(1, from_[patch], from_[patch + 1]), {})
                                  : x.new_zeros({x.size(0), to_[patch + 1] - to_[patch]}));
        }
        return at::cat(results, 1);
    }

private:
    std::vector<std::int64_t> from_;
    std::vector<std::int64_t> to_;
    std::vector<ContractionKernel> kernels_;
};

/// Waves lose their phase in modes that overlap, so in time a small problem gets exact ones.
bool takes_all_as_coarse(const Discretisation& discretisation, const PatchFrames& frames,
                         int field) {
    return discretisation.problem().geometry.time &&
           !discretisation.space().fields()[field].restrains && frames.modes <= 1500;
}

/// Its parts are those of the frames, and then the coarse modes.
class JoinedModes final : public Modes {
public:
    JoinedModes(Discretisation discretisation, const Symbol& component,
                const std::vector<SampledPiece>& pieces)
        : discretisation_(std::move(discretisation)), field_(component.index - field_slot(0)),
          frames_(discretisation_, component, pieces),
          complete_(takes_all_as_coarse(discretisation_, frames_, field_)),
          coarse_(frames_, pieces, complete_), local_parts_(complete_ ? 0 : frames_.parts()) {}

    [[nodiscard]] Spectra spectra(const std::vector<SampledPiece>& pieces,
                                  int /*total*/) const override {
        std::vector<SparseMatrix::Entry> entries;
        const auto add = [&](const at::Tensor& spectrum, std::int64_t first, int column) {
            for (const double value : span_of(spectrum)) {
                entries.push_back({first++, column, value});
            }
        };
        for (const SampledPiece& piece : pieces) {
            if (!complete_) {
                add(local_spectrum(piece), frames_.part_starts[piece.region.patch], piece.index);
            }
            const at::Tensor coarse = coarse_.spectrum(piece);
            // The constant of a pressure, which comes first, counts as a long wave.
            const auto axis = std::ranges::find(piece.test.orders, 1) - piece.test.orders.begin();
            if (is_pressure() && axis < count(frames_.frames.front()) && coarse.size(0) > 0) {
                const int patch = piece.region.patch;
                coarse[0] +=
                    coarse_.spectrum({{patch}})[0] /
                    (std::pow(frames_.weights[patch][axis].length(), 2) * frames_.patches());
            }
            add(coarse, local_parts_, piece.index);
        }
        const LinearMap values =
            [kernel = compile(local_parts_ + coarse_.size(), entries)](const at::Tensor& means) {
                return kernel(means.contiguous());
            };
        return {values, values};
    }

    [[nodiscard]] Transform transform(const at::Tensor& energies,
                                      Precision precision) const override {
        const std::int64_t local = complete_ ? 0 : frames_.modes;
        const std::int64_t size = local + coarse_.size();
        std::vector<SparseMatrix::Entry> shares;
        std::vector<SparseMatrix::Entry> squares;
        const at::Tensor sizes = on_host(energies.abs());
        const std::vector<double> harmonic =
            complete_ ? std::vector<double>() : frames_.harmonic_shares(span_of(sizes));
        for (std::int64_t part = 0; part < local_parts_; ++part) {
            if (const std::int64_t mode = frames_.mode_of_part[part]; mode >= 0) {
                shares.push_back({mode, part, harmonic[part]});
                squares.push_back({mode, part, harmonic[part] * harmonic[part]});
            }
        }
        for (const auto& [function, part, share] : coarse_.shares()) {
            shares.push_back({local + function, part, share});
        }
        for (std::int64_t mode = 0; mode < coarse_.size(); ++mode) {
            squares.push_back({local + mode, local_parts_ + mode, 1});
        }

        const Backend& backend = discretisation_.backend();
        const at::Tensor turn = coarse_.modes().to(discretisation_.options());
        const LinearMap to_modes = [=, products = PatchProducts(frames_, true, backend, precision),
                                    gather = compile(size, shares)](const at::Tensor& residual) {
            at::Tensor modes = gather(products(residual));
            modes.slice(1, local).copy_(modes.slice(1, local).mm(turn));
            return modes;
        };
        for (SparseMatrix::Entry& entry : shares) {
            std::swap(entry.row, entry.column);
        }
        const LinearMap from_modes =
            [=, products = PatchProducts(frames_, false, backend, precision),
             spread = compile(frames_.parts(), shares)](const at::Tensor& modes) {
                modes.slice(1, local).copy_(modes.slice(1, local).mm(turn.t()));
                return products(spread(modes));
            };
        return {size, to_modes, from_modes,
                [=](const at::Tensor& residual, const at::Tensor& divisors) {
                    return from_modes(to_modes(residual).div_(divisors));
                },
                compile(size, squares)};
    }

private:
    [[nodiscard]] bool is_pressure() const {
        return discretisation_.space().fields()[field_].restrains.has_value();
    }

    [[nodiscard]] SparseKernel compile(std::int64_t rows,
                                       const std::vector<SparseMatrix::Entry>& entries) const {
        return discretisation_.backend().compile_sparse({rows, entries}, discretisation_.type());
    }

    [[nodiscard]] at::Tensor local_spectrum(const Operator::Piece& piece) const {
        std::vector<at::Tensor> factors;
        const int patch = piece.region.patch;
        for (int axis = 0; axis < count(frames_.frames[patch]); ++axis) {
            const AxisWeights& weights = frames_.weights[patch][axis];
            // The eigenvalues of a pressure are quotients of such values, also for its constants.
            const double least =
                is_pressure() && piece.test.orders[axis] > 0 ? std::pow(weights.length(), -2) : 0;
            factors.push_back(
                diagonal_in(frames_.frames[patch][axis].columns(), weights.factor(piece))
                    .clamp_min(least));
        }
        return outer_product(factors);
    }

    Discretisation discretisation_;
    int field_;
    PatchFrames frames_;
    bool complete_;
    CoarseSpace coarse_;
    std::int64_t local_parts_;
};

} // namespace

std::unique_ptr<Modes> joined_modes(const Discretisation& discretisation, const Symbol& component,
                                    const std::vector<SampledPiece>& pieces) {
    return std::make_unique<JoinedModes>(discretisation, component, pieces);
}

} // namespace iganet
