#include <algorithm>

#include "gpu/runtime.h"

#include "gpu/contraction.cuh"

namespace iganet::gpu {

template <class T> void contract(const Contractions<T>& batch, int cases, void* stream) {
    std::int64_t largest = 0;
    for (int i = 0; i < batch.count; ++i) {
        const Contraction<T>& job = batch.jobs[i];
        largest = std::max(largest, std::int64_t{job.outer} * job.rows * job.inner * cases);
    }
    const auto blocks = std::min<std::int64_t>((largest + block_size - 1) / block_size, 1 << 20);
    const dim3 grid(static_cast<unsigned>(blocks), batch.count);
    contraction_kernel<<<grid, block_size, 0, static_cast<Stream>(stream)>>>(batch, cases);
    check(IGANET_GPU(GetLastError)());
}

template void contract(const Contractions<float>&, int, void*);
template void contract(const Contractions<double>&, int, void*);

} // namespace iganet::gpu
