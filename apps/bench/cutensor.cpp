#include "bench/cutensor.h"

#ifdef IGANET_WITH_CUTENSOR

#include <numeric>

#include <cutensor.h>

#include "iganet/backend/gpu/torch_runtime.h"
#include "iganet/base/error.h"

namespace iganet::bench {
namespace {

void require(cutensorStatus_t status) {
    if (status != CUTENSOR_STATUS_SUCCESS) {
        throw RunError(std::string("cuTENSOR reports: ") + cutensorGetErrorString(status));
    }
}

template <class Handle> using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Plans each product the first time that it meets its shape.
class Products {
public:
    Products(const at::Device& device, Precision precision)
        : precision_(precision),
          workspace_(at::empty({1 << 28}, at::device(device).dtype(at::kByte))) {
        cutensorHandle_t handle = nullptr;
        require(cutensorCreate(&handle));
        handle_.reset(handle, cutensorDestroy);
    }

    at::Tensor operator()(const at::Tensor& matrix, at::Tensor x) {
        for (std::int64_t axis = x.dim() - 1; axis > 0; --axis) {
            std::vector<std::int64_t> sizes = x.sizes().vec();
            sizes[axis] = matrix.size(0);
            at::Tensor y = at::empty(sizes, x.options());
            Owned<cutensorPlan_t>& known = plans_[{x.sizes().vec(), matrix.size(0), axis}];
            if (!known) {
                known = plan(matrix, x, y, static_cast<int>(axis));
            }
            const double one = 1;
            const float single_one = 1;
            const double zero = 0;
            require(cutensorContract(
                handle_.get(), known.get(),
                precision_ == Precision::float64 ? static_cast<const void*>(&one) : &single_one,
                x.data_ptr(), matrix.data_ptr(), &zero, y.data_ptr(), y.data_ptr(),
                workspace_.data_ptr(), workspace_.nbytes(),
                static_cast<cudaStream_t>(torch_runtime::current_stream())));
            x = std::move(y);
        }
        return x;
    }

private:
    [[nodiscard]] Owned<cutensorTensorDescriptor_t> describe(const at::Tensor& x) const {
        const auto type = precision_ == Precision::float64
                              ? CUTENSOR_R_64F
                              : (precision_ == Precision::bf16 ? CUTENSOR_R_16BF : CUTENSOR_R_32F);
        cutensorTensorDescriptor_t descriptor = nullptr;
        require(cutensorCreateTensorDescriptor(handle_.get(), &descriptor, x.dim(),
                                               x.sizes().data(), x.strides().data(), type, 128));
        return {descriptor, cutensorDestroyTensorDescriptor};
    }

    [[nodiscard]] Owned<cutensorPlan_t> plan(const at::Tensor& matrix, const at::Tensor& x,
                                             const at::Tensor& y, int axis) const {
        std::vector<int> from(x.dim());
        std::iota(from.begin(), from.end(), 0);
        std::vector<int> to = from;
        to[axis] = static_cast<int>(x.dim());
        const std::array joined = {to[axis], axis};
        const std::array compute = {CUTENSOR_COMPUTE_DESC_64F, CUTENSOR_COMPUTE_DESC_32F,
                                    CUTENSOR_COMPUTE_DESC_TF32, CUTENSOR_COMPUTE_DESC_32F};
        const auto source = describe(x);
        const auto factors = describe(matrix);
        const auto target = describe(y);
        cutensorOperationDescriptor_t operation = nullptr;
        require(cutensorCreateContraction(handle_.get(), &operation, source.get(), from.data(),
                                          CUTENSOR_OP_IDENTITY, factors.get(), joined.data(),
                                          CUTENSOR_OP_IDENTITY, target.get(), to.data(),
                                          CUTENSOR_OP_IDENTITY, target.get(), to.data(),
                                          compute.at(static_cast<std::size_t>(precision_))));
        const Owned<cutensorOperationDescriptor_t> kept(operation,
                                                        cutensorDestroyOperationDescriptor);
        cutensorPlanPreference_t preference = nullptr;
        require(cutensorCreatePlanPreference(handle_.get(), &preference, CUTENSOR_ALGO_DEFAULT,
                                             CUTENSOR_JIT_MODE_NONE));
        const Owned<cutensorPlanPreference_t> held(preference, cutensorDestroyPlanPreference);
        cutensorPlan_t result = nullptr;
        require(
            cutensorCreatePlan(handle_.get(), &result, operation, preference, workspace_.nbytes()));
        return {result, cutensorDestroyPlan};
    }

    Precision precision_;
    at::Tensor workspace_;
    Owned<cutensorHandle_t> handle_;
    std::map<std::tuple<std::vector<std::int64_t>, std::int64_t, std::int64_t>,
             Owned<cutensorPlan_t>>
        plans_;
};

} // namespace

AxisProducts cutensor_products(const at::Device& device, Precision precision) {
    return device.is_cuda() ? AxisProducts(Products(device, precision)) : nullptr;
}

} // namespace iganet::bench

#else

iganet::bench::AxisProducts iganet::bench::cutensor_products(const at::Device& /*device*/,
                                                             Precision /*precision*/) {
    return nullptr;
}

#endif
