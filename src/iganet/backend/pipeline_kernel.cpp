#include "iganet/backend/pipeline_kernel.h"

#include <ATen/Parallel.h>

#include "iganet/backend/simd/pipeline_runner.h"

namespace iganet {
namespace {

constexpr std::int64_t pipeline_grain_size = 256;

} // namespace

PipelineKernel host_pipeline(const Pipeline& pipeline) {
    return [shared = std::make_shared<const PipelineRunner>(pipeline),
            outputs = pipeline.output_count()](const at::Tensor& inputs) {
        const at::Tensor rows = on_host(inputs);
        const std::int64_t cases = rows.size(0);
        at::Tensor result = at::empty({outputs, cases}, at::kDouble);
        double* const target = result.data_ptr<double>();
        at::parallel_for(0, cases, pipeline_grain_size, [&](std::int64_t first, std::int64_t last) {
            PipelineRunner runner = *shared;
            for (; first < last; first += runner.block()) {
                const auto size =
                    static_cast<int>(std::min<std::int64_t>(runner.block(), last - first));
                runner.run(rows.const_data_ptr<double>() + first * rows.size(1), size);
                for (int output = 0; output < outputs; ++output) {
                    std::copy_n(runner.output(output), size, target + output * cases + first);
                }
            }
        });
        return result;
    };
}

} // namespace iganet
