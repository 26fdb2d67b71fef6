#pragma once

#include "iganet/formula/expr.h"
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
    /// The same as a formula for each feature.
    [[nodiscard]] std::vector<Expr> formulas() const;

    [[nodiscard]] std::int64_t function_numbers() const { return means_.size(0); }
    /// The coefficients of all functions, in deviations from their means.
    [[nodiscard]] at::Tensor functions(const at::Tensor& parameters) const {
        return (parameters.narrow(1, -function_numbers(), function_numbers()) - means_) /
               deviations_;
    }

private:
    at::Tensor linear_; ///< which parameters
    at::Tensor logarithmic_;
    at::Tensor floor_; ///< keeps logarithms finite outside the ranges
    at::Tensor shift_;
    at::Tensor factor_;
    at::Tensor means_;
    at::Tensor deviations_;
};

/// [case, feature and then 1], on the host.
at::Tensor trend_design(const at::Tensor& features);

/// [feature and then 1, 1]: the offset of one field as a linear function; zero if it has none that
/// is worth taking away. The `solutions` and their Levels::bounds() are [case, coefficient], on the
/// host.
at::Tensor fit_offset(const at::Tensor& design, const at::Tensor& solutions,
                      const std::array<at::Tensor, 2>& bounds);

/// The same for the logarithm of `sizes` [case, 1].
at::Tensor fit_log_size(const at::Tensor& design, const at::Tensor& sizes);

/// [case, column of `trend`]: such functions at some features.
at::Tensor trend_at(const at::Tensor& trend, const at::Tensor& features);

/// coefficients = offset + amplitude * (shape + network's outputs), in any units. The offset and
/// the logarithm of the amplitude are linear in the features, for each field.
class OutputScaling {
public:
    /// `field_of` has the field of each output.
    OutputScaling(std::int64_t features, at::Tensor field_of, int fields);

    /// From a few solutions [case, output], and their Levels::bounds() in the same shape.
    void fit(const at::Tensor& features, const at::Tensor& solutions,
             const std::array<at::Tensor, 2>& bounds);

    /// The offset and the amplitude: [case, output], or [case, 1] for one field.
    [[nodiscard]] std::pair<at::Tensor, at::Tensor> operator()(const at::Tensor& features,
                                                               at::ScalarType type) const;
    [[nodiscard]] const at::Tensor& shape() const { return shape_; }

    [[nodiscard]] State state() const { return {{"trend", trend_}, {"shape", shape_}}; }

private:
    void fit_field(int field, const at::Tensor& design, const at::Tensor& solutions,
                   const at::Tensor& offset);

    at::Tensor field_of_;
    std::int64_t fields_;
    at::Tensor trend_; ///< [feature and then 1, the fields' offsets and then their logarithms]
    at::Tensor shape_;
};

} // namespace iganet
