#include "iganet/operator/linear_constraints.h"
#include "iganet/precond/modes.h"

namespace iganet {
namespace {

/// The eigenvalues of a pressure are quotients of the values along its axes, so the constant mode
/// gets this share of the next one's value.
constexpr double constant_pressure_share = 0.1;

class ProductModes final : public Modes {
public:
    ProductModes(Discretisation discretisation, const Symbol& component,
                 const std::vector<SampledTerm>& terms)
        : discretisation_(std::move(discretisation)), field_(component.index - field_slot(0)),
          weights_(weights_of_patches(discretisation_, field_, terms).front()) {
        const Space& space = discretisation_.space();
        for (int axis = 0; axis < count(weights_); ++axis) {
            // Robin sides shape the modes too: a large coefficient acts like a Dirichlet condition.
            const at::Tensor stiffness = weights_[axis].stiffness();
            stiffness[0][0] += weights_[axis].robin_coefficients()[0];
            stiffness[-1][-1] += weights_[axis].robin_coefficients()[1];
            const at::Tensor modes = eigenfunctions(
                stiffness, weights_[axis].mass(),
                null_space_basis(space.basis(0, field_)[axis].size(),
                                 space.free_ranges(0, field_, component.component)[axis],
                                 space.linear_constraints(0, field_, axis)));
            products_.before.push_back(modes.t());
            products_.after.push_back(modes);
            size_ *= modes.size(1);
        }
    }

    [[nodiscard]] Spectra spectra(const std::vector<SampledTerm>& terms, int total) const override {
        const at::Tensor rows = at::zeros({total, size_}, at::kDouble);
        for (const SampledTerm& term : terms) {
            std::vector<std::vector<double>> factors;
            for (int axis = 0; axis < count(weights_); ++axis) {
                factors.push_back(to_vector(spectrum(term, axis)));
            }
            rows[term.index] = to_tensor(outer_product(factors), {size_}, at::kDouble);
        }
        const at::Tensor matrix = rows.to(discretisation_.options());
        return {[matrix](const at::Tensor& means) { return means.mm(matrix); },
                [matrix](const at::Tensor& means) { return means.mm(matrix.abs()); }};
    }

    [[nodiscard]] Transform transform(const at::Tensor& /*energies*/,
                                      Precision precision) const override {
        const auto same = [](const at::Tensor& x) { return x; };
        if (weights_.empty()) {
            return {1, [](const at::Tensor& x) { return x.clone(at::MemoryFormat::Contiguous); },
                    same, std::divides<>(), same};
        }
        const Backend& backend = discretisation_.backend();
        if (!discretisation_.problem().geometry.time) {
            return {.size = size_,
                    .solve = backend.compile_contraction(products_, precision),
                    .sum_over_parts = same};
        }
        const auto one_way = [&](const std::vector<at::Tensor>& matrices) -> LinearMap {
            return [kernel = backend.compile_contraction({matrices}, precision)](
                       const at::Tensor& x) { return kernel(x.contiguous(), {}); };
        };
        return {size_, one_way(products_.before), one_way(products_.after), {}, same};
    }

private:
    [[nodiscard]] at::Tensor spectrum(const Operator::SeparableTerm& term, int axis) const {
        const at::Tensor& modes = products_.after[axis];
        const int test = term.test.orders[axis];
        const int trial = term.trial.orders[axis];
        if (const auto& side = term.region.side; side && side->axis == axis) {
            return modes[side->high ? -1 : 0].square();
        }
        if (test + trial == 0) {
            return at::ones({modes.size(1)}, at::kDouble);
        }
        const at::Tensor values = diagonal_in(modes, weights_[axis].factor(term));
        const bool is_pressure = discretisation_.space().fields()[field_].multiplier_of.has_value();
        const double least = is_pressure && values.size(0) > 1
                                 ? constant_pressure_share * values[1].item<double>()
                                 : 0;
        return test == trial ? values.clamp_min(least) : values;
    }

    Discretisation discretisation_;
    int field_;
    std::vector<AxisWeights> weights_;
    ContractionSpec products_;
    std::int64_t size_ = 1;
};

} // namespace

std::unique_ptr<Modes> product_modes(const Discretisation& discretisation, const Symbol& component,
                                     const std::vector<SampledTerm>& terms) {
    return std::make_unique<ProductModes>(discretisation, component, terms);
}

} // namespace iganet
