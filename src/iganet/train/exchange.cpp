#include "iganet/train/exchange.h"

namespace iganet {
namespace {

/// A GPU copies to and from such memory much faster than to any other.
at::Tensor pinned_like(const at::Tensor& tensor) {
    return at::empty(tensor.sizes(),
                     at::dtype(tensor.scalar_type()).pinned_memory(tensor.is_cuda()));
}

/// Has `pass` fill the numbers of `output` from those of `input`, both on the host.
template <class Pass>
void through_host(const at::Tensor& input, const at::Tensor& output, const Pass& pass) {
    const at::Tensor from = input.is_cpu() ? input : pinned_like(input).copy_(input);
    const at::Tensor to =
        output.is_same(input) ? from : (output.is_cpu() ? output : pinned_like(output));
    const auto as = [&]<class Real>(Real) {
        pass(std::span(from.const_data_ptr<Real>(), from.numel()),
             std::span(to.data_ptr<Real>(), to.numel()));
    };
    output.scalar_type() == at::kFloat ? as(0.0F) : as(0.0);
    if (!output.is_cpu()) {
        output.copy_(to);
    }
}

} // namespace

void sum_over(const Ranks& ranks, const at::Tensor& values) {
    if (ranks.size() > 1) {
        through_host(values, values, [&](auto, auto numbers) { ranks.sum(numbers); });
    }
}

void copy_from_first(const Ranks& ranks, const at::Tensor& values) {
    if (ranks.size() > 1) {
        const at::Tensor host = values.cpu().contiguous();
        ranks.broadcast(bytes_of(host));
        values.copy_(host);
    }
}

Exchange::Exchange(const Ranks& ranks, const Backend& backend)
    : ranks_(ranks), nccl_(ranks.size() > 1 ? Nccl::connect(ranks, backend) : std::nullopt) {}

void Exchange::sum(const at::Tensor& values) const {
    nccl_ ? nccl_->sum(values) : sum_over(ranks_, values);
}

void Exchange::sum_rows(const at::Tensor& all, const at::Tensor& own) const {
    nccl_ ? nccl_->sum_rows(all, own)
          : through_host(all, own, [&](auto from, auto to) { ranks_.sum_rows(from, to); });
}

void Exchange::gather_rows(const at::Tensor& own, const at::Tensor& all) const {
    nccl_ ? nccl_->gather_rows(own, all)
          : through_host(own, all, [&](auto from, auto to) { ranks_.gather_rows(from, to); });
}

} // namespace iganet
