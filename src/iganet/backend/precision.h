#pragma once

#include <map>
#include <string>

#include "iganet/backend/tensor.h"

namespace iganet {

/// How matrix products are formed. The last two round the factors to fewer bits, for tensor cores;
/// their numbers are stored and summed in float32.
enum class Precision : std::uint8_t { float64, float32, tf32, bf16 };

const std::map<std::string, Precision>& precisions_by_name();
std::string name_of(Precision precision);

constexpr at::ScalarType storage_type(Precision precision) {
    return precision == Precision::float64 ? at::kDouble : at::kFloat;
}

constexpr Precision full_precision(at::ScalarType type) {
    return type == at::kDouble ? Precision::float64 : Precision::float32;
}

constexpr bool is_reduced(Precision precision) { return precision > Precision::float32; }

/// While it lives, and if the precision is tf32, so are LibTorch's float32 products and
/// convolutions. That is one switch for the whole program, which residuals and the optimiser must
/// not see.
class Tf32Scope {
public:
    explicit Tf32Scope(Precision precision);
    Tf32Scope(const Tf32Scope&) = delete;
    Tf32Scope& operator=(const Tf32Scope&) = delete;
    ~Tf32Scope();

private:
    bool on_;
};

/// The product of two matrices, in their own type. `precision` counts only if it is reduced.
at::Tensor multiply(const at::Tensor& a, const at::Tensor& b, Precision precision);

/// a b + row, for matrices.
at::Tensor multiply_add(const at::Tensor& a, const at::Tensor& b, const at::Tensor& row,
                        Precision precision);
void multiply_into(at::Tensor target, const at::Tensor& a, const at::Tensor& b,
                   Precision precision);

} // namespace iganet
