#include "iganet/backend/contraction.h"

namespace iganet {
namespace {

at::Tensor along_axes(const std::vector<at::Tensor>& matrices, at::Tensor x) {
    std::int64_t inner = 1;
    x = x.to(matrices.front().scalar_type());
    for (const at::Tensor& matrix : matrices) {
        x = contract(matrix, x, inner);
        inner *= matrix.size(0);
    }
    return x;
}

} // namespace

ContractionKernel library_contraction(const ContractionSpec& spec, const at::Device& device,
                                      Precision precision) {
    ContractionSpec own = spec;
    for (auto* matrices : {&own.before, &own.after}) {
        for (at::Tensor& matrix : *matrices) {
            matrix = matrix.to(device, precision == Precision::bf16 ? at::kBFloat16
                                                                    : storage_type(precision));
        }
    }
    return [own, precision](const at::Tensor& x, const at::Tensor& divisors) {
        const Tf32Scope scope(precision);
        const at::Tensor middle = along_axes(own.before, x);
        return (own.after.empty() ? middle : along_axes(own.after, middle.div_(divisors)))
            .to(x.scalar_type());
    };
}

at::Tensor contract(const at::Tensor& matrix, const at::Tensor& x, std::int64_t inner) {
    const std::int64_t columns = matrix.size(1);
    if (inner == 1) {
        return x.reshape({-1, columns}).mm(matrix.t()).view({x.size(0), -1});
    }
    const at::Tensor slices = x.reshape({-1, columns, inner});
    return matrix.expand({slices.size(0), -1, -1}).bmm(slices).view({x.size(0), -1});
}

} // namespace iganet
