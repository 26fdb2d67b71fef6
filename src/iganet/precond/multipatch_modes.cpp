#include "iganet/precond/coarse_space.h"
#include "iganet/precond/modes.h"

namespace iganet {
namespace {

/// A transient problem with at most so many modes is small enough for exact ones.
constexpr int max_exact_modes = 1500;

/// A Kronecker product on each patch, between vectors that hold all patches one after the other.
class PatchProducts {
public:
    /// From functions to parts if `transposed`, else back.
    PatchProducts(const PatchBases& bases, bool transposed, const Backend& backend,
                  Precision precision)
        : from_(transposed ? bases.function_starts : bases.part_starts),
          to_(transposed ? bases.part_starts : bases.function_starts) {
        for (int patch = 0; patch < bases.patches(); ++patch) {
            ContractionSpec spec;
            for (const AxisBasis& basis : bases.bases[patch]) {
                spec.before.push_back(transposed ? basis.columns().t() : basis.columns());
            }
            kernels_.push_back(product(bases.part_shapes[patch]) > 0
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

/// Modes that are not orthogonal give phase errors in wave propagation, so a small transient
/// problem gets exact ones.
bool takes_all_as_coarse(const Discretisation& discretisation, const PatchBases& bases, int field) {
    return discretisation.problem().geometry.time &&
           !discretisation.space().fields()[field].multiplier_of && bases.modes <= max_exact_modes;
}

/// Its parts are those of the PatchBases, and then the coarse modes.
class MultipatchModes final : public Modes {
public:
    MultipatchModes(Discretisation discretisation, const Symbol& component,
                    const std::vector<SampledTerm>& terms)
        : discretisation_(std::move(discretisation)), field_(component.index - field_slot(0)),
          bases_(discretisation_, component, terms),
          complete_(takes_all_as_coarse(discretisation_, bases_, field_)),
          coarse_(bases_, terms, complete_), local_parts_(complete_ ? 0 : bases_.parts()) {}

    [[nodiscard]] Spectra spectra(const std::vector<SampledTerm>& terms,
                                  int /*total*/) const override {
        std::vector<SparseMatrix::Entry> entries;
        const auto add = [&](const at::Tensor& spectrum, std::int64_t first, int column) {
            for (const double value : span_of(spectrum)) {
                entries.push_back({first++, column, value});
            }
        };
        for (const SampledTerm& term : terms) {
            if (!complete_) {
                add(local_spectrum(term), bases_.part_starts[term.region.patch], term.index);
            }
            const at::Tensor coarse = coarse_.spectrum(term);
            // The constant of a pressure, which comes first, counts as a low-frequency mode.
            const auto axis = std::ranges::find(term.test.orders, 1) - term.test.orders.begin();
            if (is_pressure() && axis < count(bases_.bases.front()) && coarse.size(0) > 0) {
                const int patch = term.region.patch;
                coarse[0] += coarse_.spectrum({{patch}})[0] /
                             (std::pow(bases_.weights[patch][axis].length(), 2) * bases_.patches());
            }
            add(coarse, local_parts_, term.index);
        }
        const LinearMap values =
            [kernel = compile(local_parts_ + coarse_.size(), entries)](const at::Tensor& means) {
                return kernel(means.contiguous());
            };
        return {values, values};
    }

    [[nodiscard]] Transform transform(const at::Tensor& energies,
                                      Precision precision) const override {
        const std::int64_t local = complete_ ? 0 : bases_.modes;
        const std::int64_t size = local + coarse_.size();
        std::vector<SparseMatrix::Entry> shares;
        std::vector<SparseMatrix::Entry> squares;
        const at::Tensor sizes = on_host(energies.abs());
        const std::vector<double> harmonic =
            complete_ ? std::vector<double>() : bases_.harmonic_coefficients(span_of(sizes));
        for (std::int64_t part = 0; part < local_parts_; ++part) {
            if (const std::int64_t mode = bases_.mode_of_part[part]; mode >= 0) {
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
        const at::Tensor coarse_modes = coarse_.modes().to(discretisation_.options());
        const LinearMap to_modes = [=, products = PatchProducts(bases_, true, backend, precision),
                                    gather = compile(size, shares)](const at::Tensor& residual) {
            at::Tensor modes = gather(products(residual));
            modes.slice(1, local).copy_(modes.slice(1, local).mm(coarse_modes));
            return modes;
        };
        for (SparseMatrix::Entry& entry : shares) {
            std::swap(entry.row, entry.column);
        }
        const LinearMap from_modes =
            [=, products = PatchProducts(bases_, false, backend, precision),
             spread = compile(bases_.parts(), shares)](const at::Tensor& modes) {
                modes.slice(1, local).copy_(modes.slice(1, local).mm(coarse_modes.t()));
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
        return discretisation_.space().fields()[field_].multiplier_of.has_value();
    }

    [[nodiscard]] SparseKernel compile(std::int64_t rows,
                                       const std::vector<SparseMatrix::Entry>& entries) const {
        return discretisation_.backend().compile_sparse({rows, entries}, discretisation_.type());
    }

    [[nodiscard]] at::Tensor local_spectrum(const Operator::SeparableTerm& term) const {
        std::vector<at::Tensor> factors;
        const int patch = term.region.patch;
        for (int axis = 0; axis < count(bases_.bases[patch]); ++axis) {
            const AxisWeights& weights = bases_.weights[patch][axis];
            // The eigenvalues of a pressure are quotients of such values, also for its constants.
            const double least =
                is_pressure() && term.test.orders[axis] > 0 ? std::pow(weights.length(), -2) : 0;
            factors.push_back(diagonal_in(bases_.bases[patch][axis].columns(), weights.factor(term))
                                  .clamp_min(least));
        }
        return outer_product(factors);
    }

    Discretisation discretisation_;
    int field_;
    PatchBases bases_;
    bool complete_;
    CoarseSpace coarse_;
    std::int64_t local_parts_;
};

} // namespace

std::unique_ptr<Modes> multipatch_modes(const Discretisation& discretisation,
                                        const Symbol& component,
                                        const std::vector<SampledTerm>& terms) {
    return std::make_unique<MultipatchModes>(discretisation, component, terms);
}

} // namespace iganet
