#include "iganet/backend/precision.h"

#include <ATen/Context.h>

#include <ATen/ops/mm.h>

namespace iganet {

const std::map<std::string, Precision>& precisions_by_name() {
    static const std::map<std::string, Precision> names = {{"float64", Precision::float64},
                                                           {"float32", Precision::float32},
                                                           {"tf32", Precision::tf32},
                                                           {"bf16", Precision::bf16}};
    return names;
}

std::string name_of(Precision precision) {
    return std::ranges::find_if(precisions_by_name(),
                                [&](const auto& entry) { return entry.second == precision; })
        ->first;
}

Tf32Scope::Tf32Scope(Precision precision) : on_(precision == Precision::tf32) {
    if (on_) {
        at::globalContext().setAllowTF32CuBLAS(true);
        at::globalContext().setAllowTF32CuDNN(true);
    }
}

Tf32Scope::~Tf32Scope() {
    if (on_) {
        at::globalContext().setAllowTF32CuBLAS(false);
        at::globalContext().setAllowTF32CuDNN(false);
    }
}

at::Tensor multiply(const at::Tensor& a, const at::Tensor& b, Precision precision) {
    if (precision != Precision::bf16) {
        const Tf32Scope scope(precision);
        return a.mm(b);
    }
    const at::Tensor left = a.to(at::kBFloat16);
    const at::Tensor right = b.to(at::kBFloat16);
    // Only cuBLAS returns its float32 sums; the others round them at the end.
    if (a.is_cuda() && std::string_view(IGANET_GPU_PLATFORM) == "cuda") {
        return at::mm(left, right, at::kFloat);
    }
    return left.mm(right).to(at::kFloat);
}

at::Tensor multiply_add(const at::Tensor& a, const at::Tensor& b, const at::Tensor& row,
                        Precision precision) {
    const Tf32Scope scope(precision);
    return precision == Precision::bf16 ? multiply(a, b, precision).add_(row) : row.addmm(a, b);
}

void multiply_into(at::Tensor target, const at::Tensor& a, const at::Tensor& b,
                   Precision precision) {
    const Tf32Scope scope(precision);
    if (precision == Precision::bf16) {
        target.copy_(multiply(a, b, precision));
    } else {
        at::mm_out(target, a, b);
    }
}

} // namespace iganet
