#pragma once

#include "iganet/backend/backend.h"
#include "iganet/base/ranks.h"

namespace iganet {

/// Sums between GPUs through NCCL or RCCL, in the order of the back end's stream. The library is
/// the one that LibTorch has loaded, so building needs neither. Tensors are contiguous.
class Nccl {
public:
    /// None, on all ranks, unless each has the library and a GPU to itself.
    static std::optional<Nccl> connect(const Ranks& ranks, const Backend& backend);

    static std::string name();
    /// As those of Ranks.
    void sum(const at::Tensor& values) const;
    void sum_rows(const at::Tensor& all, const at::Tensor& own) const;
    void gather_rows(const at::Tensor& own, const at::Tensor& all) const;

private:
    Nccl(void* communicator, void* stream) : communicator_(communicator), stream_(stream) {}

    /// It is never closed, since that waits for ranks that may have failed.
    void* communicator_;
    void* stream_;
};

} // namespace iganet
