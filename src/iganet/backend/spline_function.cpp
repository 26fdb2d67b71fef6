#include "iganet/backend/spline_function.h"

#include <torch/csrc/autograd/custom_function.h>

#include "iganet/backend/tensor_spline.h"

namespace iganet {

struct SplineFunction::Kernels : torch::CustomClassHolder {
    Kernels(const TensorBasis& given, std::shared_ptr<const Backend> on, at::ScalarType precision)
        : basis(given), backend(std::move(on)), type(precision),
          plain(given, at::device(backend->device()).dtype(type)),
          value(backend->compile_scattered(given, {}, type)) {}

    TensorBasis basis;
    std::shared_ptr<const Backend> backend;
    at::ScalarType type;
    TensorSpline plain;
    ScatteredKernel value;
    std::vector<ScatteredKernel> slopes; ///< compiled by the first backward pass that needs them
};

namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

SplineFunction::Kernels& kernels_in(const c10::IValue& capsule) {
    return static_cast<SplineFunction::Kernels&>(*capsule.toCapsule());
}

struct Evaluation : torch::autograd::Function<Evaluation> {
    static at::Tensor forward(AutogradContext* context, const at::Tensor& coefficients,
                              const at::Tensor& points, const c10::IValue& capsule) {
        context->save_for_backward({coefficients, points});
        context->saved_data["kernels"] = capsule;
        return kernels_in(capsule).value(coefficients, points);
    }

    static variable_list backward(AutogradContext* context, const variable_list& upstream) {
        SplineFunction::Kernels& kernels = kernels_in(context->saved_data["kernels"]);
        const variable_list saved = context->get_saved_variables();
        const at::Tensor coefficients = saved[0].detach();
        const at::Tensor points = saved[1].detach();
        const at::Tensor weights = upstream[0].unsqueeze(1);
        variable_list gradients(3);
        if (context->needs_input_grad(0)) {
            const TensorSpline::Indices indices = kernels.plain.indices(points);
            gradients[0] =
                at::zeros_like(coefficients)
                    .index_add_(0, indices.functions.flatten(),
                                (weights * kernels.plain.products(points, indices)).flatten());
        }
        if (context->needs_input_grad(1)) {
            std::vector<at::Tensor> slopes;
            for (int axis = 0; axis < count(kernels.basis); ++axis) {
                if (axis == count(kernels.slopes)) {
                    kernels.slopes.push_back(kernels.backend->compile_scattered(
                        kernels.basis, raised({}, axis), kernels.type));
                }
                slopes.push_back(kernels.slopes[axis](coefficients, points));
            }
            gradients[1] = weights * at::stack(slopes, 1);
        }
        return gradients;
    }
};

} // namespace

SplineFunction::SplineFunction(const TensorBasis& basis, std::shared_ptr<const Backend> backend,
                               at::ScalarType type)
    : kernels_(c10::IValue::make_capsule(
          c10::make_intrusive<Kernels>(basis, std::move(backend), type))) {}

at::Tensor SplineFunction::operator()(const at::Tensor& coefficients,
                                      const at::Tensor& points) const {
    const Kernels& kernels = kernels_in(kernels_);
    const auto fits = [&](const at::Tensor& x) {
        return x.scalar_type() == kernels.type && x.device() == kernels.backend->device();
    };
    if (coefficients.dim() != 1 || coefficients.size(0) != size_of(kernels.basis) ||
        points.dim() != 2 || points.size(1) != count(kernels.basis) || !fits(coefficients) ||
        !fits(points)) {
        throw std::invalid_argument(
            "the coefficients or points have the wrong shape, type or device for this spline");
    }
    if (!coefficients.requires_grad() && !points.requires_grad()) {
        return kernels.value(coefficients.contiguous(), points.contiguous());
    }
    return Evaluation::apply(coefficients.contiguous(), points.contiguous(), kernels_);
}

} // namespace iganet
