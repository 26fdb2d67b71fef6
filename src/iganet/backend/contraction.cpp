#include "iganet/backend/contraction.h"

namespace iganet {
namespace {

at::Tensor along_axes(const std::vector<at::Tensor>& matrices, at::Tensor x, Precision precision) {
    std::int64_t inner = 1;
    for (const at::Tensor& matrix : matrices) {
        x = contract(matrix, x, inner, precision);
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
            matrix = matrix.to(device, storage_type(precision));
        }
    }
    return [own, precision](const at::Tensor& x, const at::Tensor& divisors) {
        const at::Tensor middle = along_axes(own.before, x, precision);
        return own.after.empty() ? middle : along_axes(own.after, middle.div_(divisors), precision);
    };
}

at::Tensor contract(const at::Tensor& matrix, const at::Tensor& x, std::int64_t inner,
                    Precision precision) {
    const std::int64_t columns = matrix.size(1);
    if (inner == 1) {
        return multiply(x.reshape({-1, columns}), matrix.t(), precision).view({x.size(0), -1});
    }
    const at::Tensor slices = x.reshape({-1, columns, inner});
    return multiply(matrix.expand({slices.size(0), -1, -1}), slices, precision)
        .view({x.size(0), -1});
}

} // namespace iganet
