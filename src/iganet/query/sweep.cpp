#include "iganet/query/sweep.h"

#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>

#include "iganet/base/text.h"
#include "iganet/io/progress.h"

namespace iganet {
namespace {

/// A processor streams at most the larger of these at once: so many cases, or so many a thread.
constexpr int streamed_cases_cpu = 8192;
constexpr int streamed_cases_per_thread = 256;

} // namespace

std::int64_t chunk_size(std::int64_t most, const Cases& cases, const Ranks& ranks) {
    double negated = -static_cast<double>(most);
    ranks.maximum({&negated, 1});
    return std::min(static_cast<std::int64_t>(-negated),
                    parts_of<std::int64_t>(cases.size(), ranks.size()));
}

std::int64_t streamed_cases(const Backend& backend, std::int64_t most) {
    return backend.device().is_cpu()
               ? std::min<std::int64_t>(most,
                                        std::max(streamed_cases_cpu,
                                                 streamed_cases_per_thread * at::get_num_threads()))
               : most;
}

void sweep(const Cases& cases, const RowSource& source, const Ranks& ranks,
           const PostProcessor::Append& append) {
    const std::int64_t chunk = chunk_size(source.cases_at_once, cases, ranks);
    const auto answer = [&](std::int64_t first) {
        const at::Tensor parameters = to_tensor(cases.slice(first, chunk), at::kCPU);
        return std::pair(parameters, source.rows(parameters, first));
    };
    if (!ranks.is_first()) {
        for (std::int64_t first = chunk * ranks.rank(); first < cases.size();
             first += chunk * ranks.size()) {
            const auto [parameters, rows] = answer(first);
            ranks.send_to_first(bytes_of(parameters));
            for (const auto& entry : rows) {
                ranks.send_to_first(bytes_of(entry.second.cpu().contiguous()));
            }
        }
        return;
    }
    Progress progress;
    at::Tensor parameters;
    State rows;
    for (std::int64_t first = 0; first < cases.size(); first += chunk) {
        const std::int64_t size = std::min(chunk, cases.size() - first);
        if (const auto from = static_cast<int>(first / chunk % ranks.size()); from == 0) {
            rows.clear();
            std::tie(parameters, rows) = answer(first);
        } else {
            // The chunk before shows the names, types and shapes of what is coming.
            const auto receive = [&](at::Tensor& like) {
                std::vector<std::int64_t> shape = like.sizes().vec();
                shape[0] = size;
                like = at::empty(shape, like.scalar_type());
                ranks.receive(bytes_of(like), from);
            };
            receive(parameters);
            for (auto& entry : rows) {
                receive(entry.second);
            }
        }
        append(parameters, rows);
        if (first + size < cases.size()) {
            progress.show(static_cast<double>(first + size) / static_cast<double>(cases.size()),
                          counted(first + size, "case"));
        }
    }
}

} // namespace iganet
