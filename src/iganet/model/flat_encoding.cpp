#include "iganet/model/encoding.h"
#include "iganet/model/flat_inputs.h"

#include "iganet/operator/lift.h"
#include "iganet/solve/levels.h"

namespace iganet {
namespace {

class FlatEncoding final : public Encoding {
public:
    explicit FlatEncoding(const Discretisation& discretisation)
        : free_(free_coefficients(discretisation)), inputs_(discretisation),
          outputs_(inputs_.features().size(),
                   free_.take(to_indices(discretisation.space().field_of_each(),
                                         discretisation.backend().device())
                                  .unsqueeze(0))[0],
                   count(discretisation.space().fields())),
          discretisation_(discretisation) {}

    [[nodiscard]] NetworkShape shape() const override { return {inputs_.size(), free_.size()}; }

    void fit(const at::Tensor& parameters, const at::Tensor& solutions) override {
        const Levels levels(discretisation_);
        const auto [least, greatest] = levels.bounds(discretisation_.batch(parameters), solutions);
        outputs_.fit(inputs_.features()(parameters), free_.take(solutions),
                     {free_.take(levels.spread(least)), free_.take(levels.spread(greatest))});
        inputs_.fit(parameters);
    }

    [[nodiscard]] Coded encode(const at::Tensor& parameters, at::ScalarType type) const override {
        const at::Tensor features = inputs_.features()(parameters);
        const auto [offset, amplitude] = outputs_(features, type);
        return {inputs_(parameters, features), offset, amplitude};
    }

    [[nodiscard]] at::Tensor decode(const at::Tensor& outputs) const override {
        return outputs.add_(outputs_.shape().to(outputs.scalar_type()));
    }

    [[nodiscard]] at::Tensor backward(const at::Tensor& gradient) const override {
        return gradient;
    }

    [[nodiscard]] State state() const override {
        State result = outputs_.state();
        result.merge(inputs_.state());
        return result;
    }

private:
    Selection free_;
    FlatInputs inputs_;
    OutputScaling outputs_;
    Discretisation discretisation_;
};

} // namespace

std::unique_ptr<Encoding> make_flat_encoding(const Discretisation& discretisation) {
    return std::make_unique<FlatEncoding>(discretisation);
}

} // namespace iganet
