#pragma once

#include <optional>

#include "iganet/model/exact_radial_sums.h"
#include "iganet/model/state.h"
#include "iganet/physics/parameters.h"

namespace iganet {

/// [row of a, row of b]: the rational quadratic (1 + |a - b|^2 / 4)^-2. It is smooth, and better
/// conditioned than a Gaussian.
at::Tensor radial_kernel(const at::Tensor& a, const at::Tensor& b);

/// Takes the parameters that vary to coordinates in which the solutions change about alike in all
/// directions. Each is bent on its own, from linear to logarithmic, and a quadratic form mixes
/// them.
struct ParameterMap {
    /// One that bends positive ranges, and mixes nothing.
    ParameterMap(const Parameters& parameters, const at::Device& device);

    [[nodiscard]] std::int64_t size() const { return bends.size(0); }
    /// [case, column] to [case, varying parameter]: from 0 to 1 over each range.
    [[nodiscard]] at::Tensor shares(const at::Tensor& parameters) const {
        return (parameters.index_select(1, columns) - lows) / spans;
    }
    /// From there to [-1, 1]. A bend of log(high / low) gives the logarithm.
    [[nodiscard]] static at::Tensor bent(const at::Tensor& shares, const at::Tensor& bends);
    /// [case, size() * (1 + size())]: each x_i, and then each x_i x_j.
    [[nodiscard]] static at::Tensor terms(const at::Tensor& x);
    [[nodiscard]] at::Tensor operator()(const at::Tensor& parameters) const {
        return terms(bent(shares(parameters), bends)).mm(mixing);
    }
    [[nodiscard]] ParameterMap to(const at::Device& device) const;
    /// bent(shares()) as a formula for each parameter that varies.
    [[nodiscard]] std::vector<Expr> formulas() const;

    at::Tensor columns;
    at::Tensor lows;
    at::Tensor spans;
    at::Tensor bends;  ///< never 0
    at::Tensor mixing; ///< [term, coordinate]
};

/// A layer of radial basis functions, in double precision: its weights cancel in many digits.
struct RadialLayer {
    ParameterMap map;
    at::Tensor centres; ///< [centre, coordinate]
    at::Tensor weights; ///< [centre and then the bias, output]
    /// With these, its outputs are smooth to rounding, at about three times the cost.
    std::optional<ExactRadialSums> exact;

    [[nodiscard]] at::Tensor operator()(const at::Tensor& parameters) const;
    [[nodiscard]] State state() const;
    /// From a state that has its own under "model". Throws an InputError if they do not fit.
    static RadialLayer from(const State& state, const Parameters& parameters,
                            const at::Device& device);
};

} // namespace iganet
