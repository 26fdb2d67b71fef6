#pragma once

#include "iganet/model/scaling.h"
#include "iganet/model/shape_features.h"

namespace iganet {

/// What a perceptron sees of a case: a feature for each parameter, and for each number of a
/// function or a shape.
class FlatInputs {
public:
    explicit FlatInputs(const Discretisation& discretisation);

    [[nodiscard]] const InputScaling& features() const { return features_; }
    [[nodiscard]] std::int64_t size() const {
        return features_.size() + features_.function_numbers() + shape_numbers_;
    }

    void fit(const at::Tensor& parameters);
    /// `features` are those of these parameters.
    [[nodiscard]] at::Tensor operator()(const at::Tensor& parameters,
                                        const at::Tensor& features) const;
    [[nodiscard]] State state() const { return shapes_ ? shapes_->state() : State(); }

private:
    Discretisation discretisation_;
    InputScaling features_;
    std::optional<ShapeFeatures> shapes_;
    std::int64_t shape_numbers_ = 0;
};

} // namespace iganet
