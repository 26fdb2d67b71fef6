#include "iganet/model/encoding.h"
#include "iganet/model/scaling.h"
#include "iganet/operator/lift.h"

namespace iganet {
namespace {

class FlatEncoding final : public Encoding {
public:
    explicit FlatEncoding(const Discretisation& discretisation)
        : free_(free_coefficients(discretisation)),
          inputs_(discretisation.problem().parameters, discretisation.backend().device()),
          outputs_(inputs_.size(),
                   free_.take(to_indices(discretisation.space().field_of_each(),
                                         discretisation.backend().device())
                                  .unsqueeze(0))[0],
                   count(discretisation.space().fields())) {}

    [[nodiscard]] NetworkShape shape() const override {
        return {inputs_.size() + inputs_.function_numbers(), free_.size()};
    }

    void fit(const at::Tensor& parameters, const at::Tensor& solutions) override {
        outputs_.fit(inputs_(parameters), free_.take(solutions));
    }

    [[nodiscard]] Coded encode(const at::Tensor& parameters, at::ScalarType type) const override {
        const at::Tensor features = inputs_(parameters);
        const auto [offset, amplitude] = outputs_(features, type);
        return {inputs_.function_numbers() == 0
                    ? features
                    : at::cat({features, inputs_.functions(parameters)}, 1),
                offset, amplitude};
    }

    [[nodiscard]] at::Tensor decode(const at::Tensor& outputs) const override {
        return outputs.add_(outputs_.shape().to(outputs.scalar_type()));
    }

    [[nodiscard]] at::Tensor pull(const at::Tensor& gradient) const override { return gradient; }

    [[nodiscard]] State state() const override { return outputs_.state(); }

private:
    Selection free_;
    InputScaling inputs_;
    OutputScaling outputs_;
};

} // namespace

std::unique_ptr<Encoding> make_flat_encoding(const Discretisation& discretisation) {
    return std::make_unique<FlatEncoding>(discretisation);
}

} // namespace iganet
