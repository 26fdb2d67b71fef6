#include "iganet/operator/ties.h"
#include "iganet/solve/modes.h"

namespace iganet {
namespace {

class ProductModes final : public Modes {
public:
    ProductModes(Discretisation discretisation, const Symbol& component,
                 const std::vector<SampledPiece>& pieces)
        : discretisation_(std::move(discretisation)), field_(component.index - field_slot(0)),
          weights_(weights_of_patches(discretisation_.space(), field_, pieces).front()) {
        const Space& space = discretisation_.space();
        for (int axis = 0; axis < count(weights_); ++axis) {
            // Robin sides shape the modes too: a large coefficient acts like a constraint.
            const at::Tensor stiffness = weights_[axis].stiffness();
            stiffness[0][0] += weights_[axis].springs()[0];
            stiffness[-1][-1] += weights_[axis].springs()[1];
            const at::Tensor modes = eigenfunctions(
                stiffness, weights_[axis].mass(),
                untied_directions(space.basis(0, field_)[axis].size(),
                                  space.free_ranges(0, field_, component.component)[axis],
                                  space.ties(0, field_, axis)));
            products_.before.push_back(modes.t());
            products_.after.push_back(modes);
            size_ *= modes.size(1);
        }
    }

    [[nodiscard]] Spectra spectra(const std::vector<SampledPiece>& pieces,
                                  int total) const override {
        const at::Tensor rows = at::zeros({total, size_}, at::kDouble);
        for (const SampledPiece& piece : pieces) {
            std::vector<at::Tensor> factors;
            for (int axis = 0; axis < count(weights_); ++axis) {
                factors.push_back(spectrum(piece, axis));
            }
            rows[piece.index] = outer_product(factors);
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
    [[nodiscard]] at::Tensor spectrum(const Operator::Piece& piece, int axis) const {
        const at::Tensor& modes = products_.after[axis];
        const int test = piece.test.orders[axis];
        const int trial = piece.trial.orders[axis];
        if (const auto& side = piece.region.side; side && side->axis == axis) {
            return modes[side->high ? -1 : 0].square();
        }
        if (test + trial == 0) {
            return at::ones({modes.size(1)}, at::kDouble);
        }
        const at::Tensor values = diagonal_in(modes, weights_[axis].factor(piece));
        // The eigenvalues of a pressure are quotients of such values, also for its constant mode.
        const bool is_pressure = discretisation_.space().fields()[field_].restrains.has_value();
        const double least = is_pressure && values.size(0) > 1 ? 0.1 * values[1].item<double>() : 0;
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
                                     const std::vector<SampledPiece>& pieces) {
    return std::make_unique<ProductModes>(discretisation, component, pieces);
}

} // namespace iganet
