#pragma once

#include <atomic>

#include <ATen/Parallel.h>

#include "iganet/base/axes.h"

namespace iganet {

/// Dynamic scheduling: calls work(first, last) on chunks of [0, size) of at least `grain`. A thread
/// takes the next chunk when it is free, so one that shares its core holds up no other.
template <class Work>
void dynamic_parallel_for(std::int64_t size, std::int64_t grain, const Work& work) {
    const std::int64_t threads = at::get_num_threads();
    const std::int64_t piece = std::max(grain, size / (16 * threads));
    std::atomic<std::int64_t> next = 0;
    at::parallel_for(0, std::min(threads, parts_of(size, piece)), 1,
                     [&](std::int64_t, std::int64_t) {
                         for (std::int64_t first = next.fetch_add(piece); first < size;
                              first = next.fetch_add(piece)) {
                             work(first, std::min(first + piece, size));
                         }
                     });
}

} // namespace iganet
