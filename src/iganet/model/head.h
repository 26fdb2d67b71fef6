#pragma once

#include <map>

#include "iganet/model/series.h"
#include "iganet/model/state.h"
#include "iganet/physics/parameters.h"

namespace iganet {

/// The most parameters that a Head takes.
inline constexpr int max_head_parameters = 64;
inline constexpr int max_head_degree = 64;

/// The positions of the parameters that vary.
std::vector<int> varying_columns(const Parameters& parameters);

/// Numbers straight from the parameters that vary, which are all numbers. With x those parameters,
/// each bent to [-1, 1], an output is
///
///     exp(trend(x)) * series(x)    or, where it keeps its sign,    sign * exp(trend(x) +
///     series(x))
///
/// All tensors are on the host.
struct Head {
    /// Those that vary.
    Parameters parameters;
    /// [parameter]: from 0 for a linear scale to log(high / low) for a logarithmic one.
    std::vector<double> bends;
    Series series;
    at::Tensor trend; ///< [parameter and then 1, output]
    at::Tensor signs; ///< [output]: 0 for the first form
    /// Beside what it was fitted to: much less accurate; less so, but within 1e-3 of each output's
    /// spread; or about as accurate.
    enum class Accuracy : std::uint8_t { rough, close, equal };
    Accuracy accuracy = Accuracy::rough;

    /// From [case, parameter] to x.
    [[nodiscard]] at::Tensor variables(const at::Tensor& values) const;

    /// And to [case, output].
    [[nodiscard]] at::Tensor operator()(const at::Tensor& values) const;

    /// For each parameter: the derivatives of those slots that the outputs are expressions in.
    using Seeds = std::vector<std::map<Symbol, Expr>>;
    /// Returns the outputs for `values`, which are slots and lie within the ranges.
    std::vector<Expr> add_to(Pipeline& pipeline, const std::vector<Expr>& values,
                             Seeds* seeds = nullptr) const;

    /// Under "head".
    [[nodiscard]] State state() const;
    /// Throws an InputError unless the state fits the family and so many outputs.
    static Head from(const State& state, const Parameters& family, std::int64_t outputs);
};

} // namespace iganet
