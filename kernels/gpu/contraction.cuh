#pragma once

#include "gpu/contraction.h"

namespace iganet::gpu {

/// A thread gathers one number of a target, so there are no atomics and the sums have one order.
/// blockIdx.y is the job.
template <class T> __global__ void contraction_kernel(const Contractions<T> batch, int cases) {
    const Contraction<T>& job = batch.jobs[blockIdx.y];
    const unsigned size = job.outer * job.rows * job.inner;
    const std::int64_t total = std::int64_t{size} * cases;
    const std::int64_t step = std::int64_t{gridDim.x} * block_size;
    for (std::int64_t i = std::int64_t{blockIdx.x} * block_size + threadIdx.x; i < total;
         i += step) {
        // A division of 64 bits costs several of 32.
        const std::int64_t index = total >> 32 == 0 ? static_cast<unsigned>(i) / size : i / size;
        const auto position = static_cast<unsigned>(i - index * size);
        const unsigned slice = position / job.inner;
        const unsigned row = slice % job.rows;
        const int first = job.first[row];
        const int length = job.last[row] - first;
        const unsigned start =
            (slice / job.rows * job.columns + first) * job.inner + position % job.inner;
        T sum = 0;
        for (int term = 0; term < job.term_count; ++term) {
            const T* source = job.terms[term].source + index * job.terms[term].case_stride + start;
            const T* values = job.terms[term].values + std::int64_t{row} * job.width;
#pragma unroll 4
            for (int k = 0; k < length; ++k) {
                sum += values[k] * source[k * job.inner];
            }
        }
        job.target[index * job.case_stride + position] = sum;
    }
}

} // namespace iganet::gpu
