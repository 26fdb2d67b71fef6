#pragma once

#include "iganet/model/state.h"
#include "iganet/physics/parameters.h"

namespace iganet {

/// Turns parameters into features in [-1, 1]: each that varies, and also its logarithm if its range
/// is positive and wide.
class InputScaling {
public:
    InputScaling(const Parameters& parameters, const at::Device& device);

    [[nodiscard]] std::int64_t size() const { return shift_.size(0); }
    /// [case, parameter] -> [case, feature], both in double precision.
    [[nodiscard]] at::Tensor operator()(const at::Tensor& parameters) const;

private:
    at::Tensor linear_; ///< which parameters
    at::Tensor logarithmic_;
    at::Tensor floor_; ///< keeps logarithms finite outside the ranges
    at::Tensor shift_;
    at::Tensor factor_;
};

/// coefficients = offset + amplitude * (shape + network's outputs), in any units. The offset and
/// the logarithm of the amplitude are linear in the features.
class OutputScaling {
public:
    struct Scaled {
        at::Tensor coefficients;
        at::Tensor amplitude; ///< [case, 1]
    };

    OutputScaling(std::int64_t features, std::int64_t outputs, const at::Device& device);

    /// From a few solutions [case, output].
    void fit(const at::Tensor& features, const at::Tensor& solutions);

    /// It overwrites `outputs`.
    [[nodiscard]] Scaled operator()(const at::Tensor& features, const at::Tensor& outputs,
                                    at::ScalarType type) const;
    /// [case, 1].
    [[nodiscard]] at::Tensor offset(const at::Tensor& features) const;

    [[nodiscard]] State state() const { return {{"trend", trend_}, {"shape", shape_}}; }

private:
    /// [case, 2]: the offset and the logarithm of the amplitude.
    [[nodiscard]] at::Tensor trends(const at::Tensor& features) const;

    at::Tensor trend_; ///< [feature and then 1, 2]
    at::Tensor shape_;
};

} // namespace iganet
