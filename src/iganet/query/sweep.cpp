#include "iganet/query/sweep.h"

#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>

#include "iganet/base/stopwatch.h"
#include "iganet/base/text.h"
#include "iganet/io/progress.h"
#include "iganet/query/journal.h"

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
           const PostProcessor::Append& append, Journal* journal) {
    const std::int64_t fitting = chunk_size(source.cases_at_once, cases, ranks);
    const std::int64_t earlier = ranks.of_first(journal != nullptr ? journal->chunk() : 0);
    const std::int64_t chunk = earlier > 0 ? earlier : fitting;
    std::vector<std::uint8_t> is_kept(parts_of(cases.size(), chunk));
    for (std::int64_t i = 0; i < std::ssize(is_kept) && journal != nullptr; ++i) {
        is_kept[i] = journal->holds(i * chunk) ? 1 : 0;
    }
    if (earlier > 0) {
        ranks.broadcast(std::as_writable_bytes(std::span(is_kept)));
    }
    const auto parameters_from = [&](std::int64_t first) {
        const auto table = std::make_shared<CaseTable>(cases.slice(first, chunk));
        return table->values.empty() ? to_tensor(*table, at::kCPU)
                                     : at::from_blob(
                                           table->values.data(), {table->cases, table->parameters},
                                           [table](void*) {}, at::kDouble);
    };
    const auto answer = [&](std::int64_t first) {
        const at::Tensor parameters = parameters_from(first);
        if (parameters.size(0) <= source.cases_at_once) {
            return std::pair(parameters, source.rows(parameters, first));
        }
        // The stopped sweep has had more memory.
        State rows;
        for (std::int64_t done = 0; done < parameters.size(0); done += fitting) {
            for (const auto& [name, part] :
                 source.rows(parameters.slice(0, done, done + fitting), first + done)) {
                rows[name] = done == 0 ? part.cpu() : at::cat({rows[name], part.cpu()});
            }
        }
        return std::pair(parameters, rows);
    };
    if (!ranks.is_first()) {
        for (std::int64_t first = chunk * ranks.rank(); first < cases.size();
             first += chunk * ranks.size()) {
            if (is_kept[first / chunk] != 0) {
                continue;
            }
            const auto [parameters, rows] = answer(first);
            ranks.send_to_first(bytes_of(parameters));
            for (const auto& entry : rows) {
                ranks.send_to_first(bytes_of(entry.second.cpu().contiguous()));
            }
        }
        return;
    }
    Progress progress;
    double seconds = HUGE_VAL; // of the latest chunk of this rank
    at::Tensor parameters;
    State rows;
    for (std::int64_t first = 0; first < cases.size(); first += chunk) {
        const std::int64_t size = std::min(chunk, cases.size() - first);
        const bool is_new = journal == nullptr || !journal->holds(first);
        const Stopwatch watch;
        if (const auto from = static_cast<int>(first / chunk % ranks.size()); !is_new) {
            parameters = parameters_from(first);
            rows = journal->read(first);
        } else if (from == 0) {
            rows.clear();
            std::tie(parameters, rows) = answer(first);
            seconds = watch.seconds();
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
        if (journal != nullptr && is_new && first + size < cases.size()) {
            journal->note(first, chunk, parameters, rows, seconds / ranks.size());
        }
        append(parameters, rows);
        if (first + size < cases.size()) {
            progress.show(static_cast<double>(first + size) / static_cast<double>(cases.size()),
                          counted(first + size, "case"));
        }
    }
}

} // namespace iganet
