#pragma once

#include <span>
#include <vector>

// LibTorch's umbrella headers take several times as long to compile as these.
#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

namespace iganet {

/// A copy of host numbers as a tensor of the given shape, type and device.
template <class T>
at::Tensor to_tensor(const std::vector<T>& values, at::IntArrayRef shape,
                     const at::TensorOptions& options) {
    const at::Tensor host = at::empty({std::ssize(values)}, c10::CppTypeToScalarType<T>::value);
    std::copy(values.begin(), values.end(), host.data_ptr<T>());
    return host.view(shape).to(options);
}

inline at::Tensor to_indices(const std::vector<std::int64_t>& values, const at::Device& device) {
    return to_tensor(values, {std::ssize(values)}, at::device(device).dtype(at::kLong));
}

/// Contiguous, on the host, in double precision.
inline at::Tensor on_host(const at::Tensor& tensor) {
    return tensor.detach().to(at::kCPU, at::kDouble).contiguous();
}

/// The numbers of a tensor that on_host() has returned.
inline std::span<const double> span_of(const at::Tensor& host) {
    return {host.const_data_ptr<double>(), static_cast<std::size_t>(host.numel())};
}

/// Of a contiguous tensor on the host.
inline std::span<std::byte> bytes_of(const at::Tensor& host) {
    return {static_cast<std::byte*>(host.data_ptr()), host.nbytes()};
}

inline std::vector<double> to_vector(const at::Tensor& tensor) {
    const at::Tensor host = on_host(tensor);
    return {span_of(host).begin(), span_of(host).end()};
}

inline bool all_of(const at::Tensor& truths) { return truths.all().item<bool>(); }

inline bool any_of(const at::Tensor& truths) { return truths.any().item<bool>(); }

/// The first row for which `truths` holds.
inline std::optional<std::int64_t> first_row(const at::Tensor& truths) {
    return any_of(truths) ? std::optional(truths.to(at::kInt).argmax().item<std::int64_t>())
                          : std::nullopt;
}

/// a / b, and 0 where b is 0.
inline at::Tensor quotient(const at::Tensor& a, const at::Tensor& b) {
    return (a / b).masked_fill_(b == 0, 0);
}

} // namespace iganet
