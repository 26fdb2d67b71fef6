#pragma once

#include "iganet/model/state.h"
#include "iganet/operator/discretisation.h"
#include <functional>

namespace iganet {

/// Orthonormal vectors of coefficients, the modes, each within one field. Coordinates are [case,
/// mode], in double precision. New modes come last, so coordinates stay valid as the basis grows.
class ReducedBasis {
public:
    /// It starts with the constant of each field, and never has less than a mode for each.
    explicit ReducedBasis(const Discretisation& discretisation);

    [[nodiscard]] std::int64_t size() const { return modes_.size(0); }
    /// [mode, coefficient].
    [[nodiscard]] const at::Tensor& modes() const { return modes_; }
    /// [mode].
    [[nodiscard]] const at::Tensor& fields() const { return fields_; }

    [[nodiscard]] at::Tensor coordinates(const at::Tensor& values) const;
    /// They may be those of the first modes only.
    [[nodiscard]] at::Tensor expand(const at::Tensor& coordinates) const;
    /// With zeros for the modes that they lack.
    [[nodiscard]] at::Tensor padded(const at::Tensor& coordinates) const;
    /// [case, field]: the Euclidean norms of what they stand for.
    [[nodiscard]] at::Tensor lengths(const at::Tensor& coordinates) const;

    /// Gives all ranks the same result of a small decomposition, whose signs rounding may turn.
    using Agree = std::function<at::Tensor(const at::Tensor&)>;

    /// Adds modes, up to `most` in all, until each field of `values` is about within `allowed`
    /// [case, field] of their span. Returns their coordinates.
    at::Tensor extend(const at::Tensor& values, const at::Tensor& allowed, std::int64_t most,
                      const Agree& agree);
    /// Goes over to the principal components of `scaled` coordinates, at most `most`, and drops
    /// those that together have a root mean square below 1. Returns [old mode, new mode].
    at::Tensor compress(const at::Tensor& scaled, std::int64_t most, const Agree& agree);

    [[nodiscard]] State state() const { return {{"modes", modes_}, {"mode_fields", fields_}}; }
    /// From a state that has its own under "model". Throws an InputError if they do not fit.
    void load(const State& state);

private:
    /// [direction, coefficient]: orthonormal, and spanning the rows of `rest` to a length of
    /// about 1.
    [[nodiscard]] at::Tensor directions_of(const at::Tensor& rest, std::int64_t most,
                                           const Agree& agree) const;

    std::vector<Selection> blocks_; ///< [field]
    at::Tensor modes_;
    at::Tensor fields_;
};

} // namespace iganet
