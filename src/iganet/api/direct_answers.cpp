#include "iganet/api/direct_answers.h"

#include <atomic>

#include <ATen/Parallel.h>

namespace iganet {
namespace {

constexpr std::int64_t unthreaded_cases = 1024;

} // namespace

bool DirectAnswers::operator()(const api::ExecutionContext& context, std::int64_t cases,
                               const double* parameters, std::span<double* const> targets,
                               int width) {
    std::atomic<bool> is_inside = true;
    const auto run = [&](PipelineRunner& runner, std::int64_t first, std::int64_t last) {
        for (; first < last; first += runner.block()) {
            const auto size =
                static_cast<int>(std::min<std::int64_t>(runner.block(), last - first));
            runner.run(parameters + first * inputs_, size);
            for (int output = 0; output < width * count(targets); ++output) {
                double* const target = targets[output / width];
                const double* const values = runner.output(output);
                for (int row = 0; row < size && target != nullptr; ++row) {
                    target[(first + row) * width + output % width] = values[row];
                }
            }
            if (std::count(runner.output(outputs_ - 1), runner.output(outputs_ - 1) + size, 0.0) >
                0) {
                is_inside = false;
            }
        }
    };
    if (cases <= unthreaded_cases) {
        const std::scoped_lock lock(mutex_);
        run(runner_, 0, cases);
    } else {
        api::call_isolated(context, api::Uses::memory, [&] {
            at::parallel_for(0, cases, unthreaded_cases,
                             [&](std::int64_t first, std::int64_t last) {
                                 PipelineRunner own = runner_;
                                 run(own, first, last);
                             });
        });
    }
    return is_inside;
}

} // namespace iganet
