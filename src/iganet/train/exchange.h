#pragma once

#include "iganet/backend/gpu/nccl.h"

namespace iganet {

/// As those of Ranks, for contiguous tensors on any device. They go through the host.
void sum_over(const Ranks& ranks, const at::Tensor& values);
void copy_from_first(const Ranks& ranks, const at::Tensor& values);

/// What ranks exchange at every step: straight between their GPUs where it can, else through MPI.
class Exchange {
public:
    Exchange() = default;
    Exchange(const Ranks& ranks, const Backend& backend);

    [[nodiscard]] const Ranks& ranks() const { return ranks_; }
    /// "MPI", "NCCL" or "RCCL".
    [[nodiscard]] std::string name() const { return nccl_ ? Nccl::name() : "MPI"; }

    /// As those of Ranks, for contiguous tensors on the back end's device.
    void sum(const at::Tensor& values) const;
    void sum_rows(const at::Tensor& all, const at::Tensor& own) const;
    void gather_rows(const at::Tensor& own, const at::Tensor& all) const;

private:
    Ranks ranks_;
    std::optional<Nccl> nccl_;
};

} // namespace iganet
