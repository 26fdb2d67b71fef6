#include "iganet/query/sweep.h"

#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>

#include "iganet/base/text.h"
#include "iganet/check/case_checker.h"
#include "iganet/io/progress.h"

namespace iganet {
namespace {

/// The same on all ranks, and so that each has some work.
std::int64_t chunk_size(std::int64_t most, const Cases& cases, const Ranks& ranks) {
    double negated = -static_cast<double>(most);
    ranks.maximum({&negated, 1});
    return std::min(static_cast<std::int64_t>(-negated),
                    parts_of<std::int64_t>(cases.size(), ranks.size()));
}

/// [case]: whether it lies outside the ranges, within which training has looked for faults.
at::Tensor leave_ranges(const Parameters& parameters, const at::Tensor& values) {
    at::Tensor outside = at::zeros({values.size(0)}, at::kBool);
    for (int i = 0; i < count(parameters); ++i) {
        if (!parameters[i].function && !parameters[i].shapes) {
            outside |= (values.select(1, i) < parameters[i].low) |
                       (values.select(1, i) > parameters[i].high);
        }
    }
    return outside;
}

} // namespace

at::Tensor Subsample::among(std::int64_t first, std::int64_t cases) const {
    return (at::arange(first, first + cases) * chosen).remainder(all) < chosen;
}

std::int64_t streamed_cases(const Backend& backend, std::int64_t most) {
    return backend.device().is_cpu()
               ? std::min<std::int64_t>(most, std::max(8192, 256 * at::get_num_threads()))
               : most;
}

Screening screen_cases(const Discretisation& discretisation, const Cases& cases, const Ranks& ranks,
                       const Subsample& estimated) {
    const CaseChecker checker(discretisation);
    const std::int64_t chunk = chunk_size(
        streamed_cases(discretisation.backend(), discretisation.cases_at_once()), cases, ranks);
    const at::Tensor first = to_tensor(cases.slice(0, 1), at::kCPU);
    // The least are negated, so that one maximum finds both.
    const at::Tensor bounds = at::cat({-first, first});
    bool may_be_indefinite = false;
    Progress progress;
    const Stopwatch watch;
    for (std::int64_t round = 0; round < cases.size(); round += chunk * ranks.size()) {
        ranks.together([&] {
            if (const std::int64_t start = round + chunk * ranks.rank(); start < cases.size()) {
                const at::Tensor values = to_tensor(cases.slice(start, chunk), at::kCPU);
                const at::Tensor wanted = estimated.among(start, values.size(0)) |
                                          leave_ranges(discretisation.problem().parameters, values);
                if (any_of(wanted)) {
                    const CaseTable table =
                        to_table(values.index_select(0, wanted.nonzero().squeeze(1)));
                    may_be_indefinite = checker.check(table).may_be_indefinite || may_be_indefinite;
                }
                bounds.clamp_min_(at::stack({-values.amin(0), values.amax(0)}));
            }
        });
        if (watch.seconds() > 2) {
            progress.show(static_cast<double>(round) / static_cast<double>(cases.size()),
                          counted(round, "case") + " checked");
        }
    }
    ranks.maximum({bounds.data_ptr<double>(), static_cast<std::size_t>(bounds.numel())});
    bounds[0].neg_();
    return {ranks.any(may_be_indefinite), to_table(bounds)};
}

void sweep(const Cases& cases, const Answerer& answerer, const Ranks& ranks,
           const PostProcessor::Append& append) {
    const std::int64_t chunk = chunk_size(answerer.cases_at_once, cases, ranks);
    const auto answer = [&](std::int64_t first) {
        const at::Tensor parameters = to_tensor(cases.slice(first, chunk), at::kCPU);
        return std::pair(parameters, answerer.rows(parameters, first));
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
