#pragma once

#include "iganet/backend/sparse.h"
#include "iganet/linear/krylov.h"

namespace iganet {

class Factors;
using FactorsPtr = std::shared_ptr<const Factors>;

/// The LU factors of some matrices. Those of a singular one give NaN or huge numbers.
class Factors : public std::enable_shared_from_this<Factors> {
public:
    Factors() = default;
    Factors(const Factors&) = delete;
    Factors& operator=(const Factors&) = delete;
    virtual ~Factors() = default;

    /// Solves for right-hand sides [row, unknown], each with the matrix that `choice` [row] names.
    /// Without a choice, each matrix takes equally many rows, in order.
    [[nodiscard]] virtual LinearMap inverse(const at::Tensor& choice) const = 0;

    /// Those of the first matrix alone.
    [[nodiscard]] virtual FactorsPtr first() const = 0;

    /// The same for right-hand sides in another precision.
    [[nodiscard]] virtual FactorsPtr in(at::ScalarType type) const = 0;
};

/// Factors matrices of one pattern, given their values [case, entry] on the host. It throws what
/// is_out_of_memory() knows if they do not fit.
using Factoriser = std::function<FactorsPtr(const at::Tensor& values)>;

} // namespace iganet
