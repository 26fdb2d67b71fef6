#pragma once

#include <vector>

#include "iganet/backend/tensor.h"
#include "iganet/formula/pipeline.h"

namespace iganet {

/// The degree in each variable of a product of Chebyshev polynomials.
using Degrees = std::vector<int>;

/// Sparse polynomials on [-1, 1] in each variable, which share their terms.
struct Series {
    std::vector<Degrees> terms;
    at::Tensor weights; ///< [term, output], on the host

    /// Returns the outputs. If given, `slopes` receives their derivatives as [variable][output].
    std::vector<Expr> add_to(Pipeline& pipeline, const std::vector<Expr>& variables,
                             std::vector<std::vector<Expr>>* slopes = nullptr) const;
    /// From [case, variable] to [case, output].
    [[nodiscard]] at::Tensor operator()(const at::Tensor& variables) const;
};

} // namespace iganet
