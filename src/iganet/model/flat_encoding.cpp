#include "iganet/model/encoding.h"
#include "iganet/model/scaling.h"
#include "iganet/model/shape_features.h"
#include "iganet/operator/lift.h"
#include "iganet/solve/levels.h"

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
                   count(discretisation.space().fields())),
          discretisation_(discretisation) {
        if (shapes_of(discretisation.problem().parameters) != nullptr) {
            const TensorBasis grid = network_grid(discretisation.problem(), discretisation.space());
            shape_numbers_ = shapes_.emplace(discretisation, grid).channels() *
                             discretisation.space().patches() * size_of(grid);
        }
    }

    [[nodiscard]] NetworkShape shape() const override {
        return {inputs_.size() + inputs_.function_numbers() + shape_numbers_, free_.size()};
    }

    void fit(const at::Tensor& parameters, const at::Tensor& solutions) override {
        const Levels levels(discretisation_);
        const auto [least, greatest] = levels.bounds(discretisation_.batch(parameters), solutions);
        outputs_.fit(inputs_(parameters), free_.take(solutions),
                     {free_.take(levels.spread(least)), free_.take(levels.spread(greatest))});
        if (shapes_) {
            shapes_->fit(discretisation_.batch(parameters));
        }
    }

    [[nodiscard]] Coded encode(const at::Tensor& parameters, at::ScalarType type) const override {
        const at::Tensor features = inputs_(parameters);
        const auto [offset, amplitude] = outputs_(features, type);
        std::vector<at::Tensor> all = {features};
        if (inputs_.function_numbers() > 0) {
            all.push_back(inputs_.functions(parameters));
        }
        if (shapes_) {
            all.push_back((*shapes_)(discretisation_.batch(parameters)).flatten(1));
        }
        return {all.size() == 1 ? features : at::cat(all, 1), offset, amplitude};
    }

    [[nodiscard]] at::Tensor decode(const at::Tensor& outputs) const override {
        return outputs.add_(outputs_.shape().to(outputs.scalar_type()));
    }

    [[nodiscard]] at::Tensor backward(const at::Tensor& gradient) const override {
        return gradient;
    }

    [[nodiscard]] State state() const override {
        State result = outputs_.state();
        result.merge(shapes_ ? shapes_->state() : State());
        return result;
    }

private:
    Selection free_;
    InputScaling inputs_;
    OutputScaling outputs_;
    Discretisation discretisation_;
    std::optional<ShapeFeatures> shapes_;
    std::int64_t shape_numbers_ = 0;
};

} // namespace

std::unique_ptr<Encoding> make_flat_encoding(const Discretisation& discretisation) {
    return std::make_unique<FlatEncoding>(discretisation);
}

} // namespace iganet
