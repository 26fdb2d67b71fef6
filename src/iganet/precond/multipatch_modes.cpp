#include <ATen/ops/kron.h>

#include "iganet/precond/coarse_space.h"
#include "iganet/precond/modes.h"

namespace iganet {
namespace {

/// A transient problem with at most so many modes is small enough for exact ones.
constexpr int max_exact_modes = 1500;

/// Up to so many functions on a patch, one dense matrix is quicker than one for each axis.
constexpr int max_functions_of_one_matrix = 81;

/// A Kronecker product on each patch, between vectors that hold all patches one after the other.
/// Patches with the same bases are a batch.
class PatchProducts {
public:
    /// From functions to parts if `transposed`, else back.
    PatchProducts(const PatchBases& bases, bool transposed, const Backend& backend,
                  Precision precision) {
        const auto& from = transposed ? bases.function_starts : bases.part_starts;
        const auto& to = transposed ? bases.part_starts : bases.function_starts;
        size_ = to.back();
        std::map<std::vector<AxisBasisPtr>, int> numbers;
        std::vector<std::vector<int>> members;
        for (int patch = 0; patch < bases.patches(); ++patch) {
            if (product(bases.part_shapes[patch]) > 0) {
                const int number =
                    numbers.try_emplace(bases.bases[patch], count(numbers)).first->second;
                members.resize(numbers.size());
                members[number].push_back(patch);
            }
        }
        for (const std::vector<int>& patches : members) {
            ContractionSpec spec;
            for (const AxisBasisPtr& basis : bases.bases[patches.front()]) {
                spec.before.push_back(transposed ? basis->columns().t() : basis->columns());
            }
            if (product(bases.function_shapes[patches.front()]) <= max_functions_of_one_matrix) {
                at::Tensor whole = at::ones({1, 1}, at::kDouble);
                for (const at::Tensor& factor : spec.before) {
                    whole = at::kron(factor.contiguous(), whole);
                }
                spec.before = {whole};
            }
            const auto selection = [&](const std::vector<std::int64_t>& starts) {
                std::vector<Selection::Run> runs;
                runs.reserve(patches.size());
                for (const int patch : patches) {
                    runs.push_back({starts[patch], starts[patch + 1] - starts[patch]});
                }
                return Selection::of_runs(runs, backend.device());
            };
            groups_.push_back({count(patches), selection(from), selection(to),
                               spec.before.size() == 1
                                   ? library_contraction(spec, backend.device(), precision)
                                   : backend.compile_contraction(spec, precision)});
        }
    }

    at::Tensor operator()(const at::Tensor& x) const {
        at::Tensor result;
        for (const auto& [patches, from, to, kernel] : groups_) {
            to.add(
                result, size_,
                kernel(from.take(x).reshape({x.size(0) * patches, -1}), {}).view({x.size(0), -1}));
        }
        return result.defined() ? result : x.new_zeros({x.size(0), size_});
    }

private:
    struct Group {
        int patches;
        Selection from;
        Selection to;
        ContractionKernel kernel;
    };

    std::vector<Group> groups_;
    std::int64_t size_;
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
                    const std::vector<SampledTerm>& terms, bool is_scalable)
        : discretisation_(std::move(discretisation)), field_(component.index - field_slot(0)),
          bases_(discretisation_, component, terms,
                 is_scalable && discretisation_.space().patches() > few_patches),
          complete_(takes_all_as_coarse(discretisation_, bases_, field_)),
          coarse_(bases_, terms,
                  complete_     ? CoarseSpace::Kind::complete
                  : is_scalable ? CoarseSpace::Kind::scalable
                                : CoarseSpace::Kind::dense,
                  is_pressure()),
          local_parts_(complete_ ? 0 : bases_.parts()) {}

    [[nodiscard]] Spectra spectra(const std::vector<SampledTerm>& terms,
                                  int /*total*/) const override {
        std::vector<SparseMatrix::Entry> entries;
        for (const SampledTerm& term : terms) {
            std::int64_t part = bases_.part_starts[term.region.patch];
            for (const double value : complete_ ? std::vector<double>() : local_spectrum(term)) {
                entries.push_back({part++, term.index, value});
            }
            coarse_.add_spectrum(term, local_parts_, entries);
        }
        const LinearMap values =
            [kernel = compile(local_parts_ + coarse_.modes(), entries)](const at::Tensor& means) {
                return kernel(means.contiguous());
            };
        return {values, values};
    }

    [[nodiscard]] Transform transform(const at::Tensor& energies,
                                      Precision precision) const override {
        const std::int64_t local = complete_ ? 0 : bases_.modes;
        const std::int64_t size = local + coarse_.modes();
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
        for (std::int64_t mode = 0; mode < coarse_.modes(); ++mode) {
            squares.push_back({local + mode, local_parts_ + mode, 1});
        }

        const Backend& backend = discretisation_.backend();
        const auto coarse = coarse_.transforms(backend, discretisation_.type());
        const LinearMap to_modes =
            [=, products = PatchProducts(bases_, true, backend, precision),
             gather = compile(local + coarse_.functions(), shares)](const at::Tensor& residual) {
                const at::Tensor sums = gather(products(residual));
                return at::cat({sums.slice(1, 0, local), coarse.first(sums.slice(1, local))}, 1);
            };
        for (SparseMatrix::Entry& entry : shares) {
            std::swap(entry.row, entry.column);
        }
        const LinearMap from_modes =
            [=, products = PatchProducts(bases_, false, backend, precision),
             spread = compile(bases_.parts(), shares)](const at::Tensor& modes) {
                const at::Tensor functions = coarse.second(modes.slice(1, local));
                modes.narrow(1, local, functions.size(1)).copy_(functions);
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

    [[nodiscard]] std::vector<double> local_spectrum(const Operator::SeparableTerm& term) const {
        std::vector<std::vector<double>> factors;
        const int patch = term.region.patch;
        for (int axis = 0; axis < count(bases_.bases[patch]); ++axis) {
            const AxisWeights& weights = bases_.weights[patch][axis];
            // The eigenvalues of a pressure are quotients of such values, also for its constants.
            const double least =
                is_pressure() && term.test.orders[axis] > 0 ? std::pow(weights.length(), -2) : 0;
            factors.push_back(weights.factor_in(term, bases_.bases[patch][axis]->columns(), true));
            std::ranges::replace_if(
                factors.back(), [&](double value) { return value < least; }, least);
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
                                        const std::vector<SampledTerm>& terms, bool is_scalable) {
    return std::make_unique<MultipatchModes>(discretisation, component, terms, is_scalable);
}

} // namespace iganet
