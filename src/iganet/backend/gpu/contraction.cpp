#include "iganet/backend/gpu/contraction.h"

#include <fmt/format.h>

#include "gpu/sources.h"
#include "iganet/base/axes.h"

namespace iganet {
namespace {

/// The products of one case that a single block does as fast as the library's launches.
constexpr std::int64_t small_work = 1'000'000;

struct Stage {
    std::int64_t rows;
    std::int64_t columns;
    std::int64_t lines;
    std::int64_t matrix; ///< its start among all matrices
};

/// The stages of a spec, and the memory that kernels/gpu/contraction.cuh needs for them.
struct Stages {
    Stages(const ContractionSpec& spec, Precision precision) {
        std::int64_t size = 1;
        for (const at::Tensor& matrix : spec.before) {
            size *= matrix.size(1);
        }
        std::int64_t start = 0;
        for (const auto* list : {&spec.before, &spec.after}) {
            for (const at::Tensor& matrix : *list) {
                const Stage stage{matrix.size(0), matrix.size(1), size / matrix.size(1), start};
                std::int64_t& buffer = buffers[all.size() % 2];
                const std::int64_t padded =
                    is_reduced(precision) ? (stage.columns + 3) / 8 * 8 + 4 : stage.columns | 1;
                buffer = std::max(buffer, stage.lines * padded);
                size = stage.lines * stage.rows;
                work += size * stage.columns;
                tiles = std::max(tiles, parts_of<std::int64_t>(stage.lines, 4) *
                                            parts_of<std::int64_t>(stage.rows, 4));
                start += round_up<std::int64_t>(stage.columns, 8) *
                         round_up<std::int64_t>(stage.rows, 16);
                all.push_back(stage);
            }
        }
    }

    std::vector<Stage> all;
    std::array<std::int64_t, 2> buffers{}; ///< the stages read them in turn
    std::int64_t work = 0;
    std::int64_t tiles = 0; ///< of 4 by 4, in the largest stage
};

/// Transposed and padded, one after the other.
at::Tensor packed_matrices(const ContractionSpec& spec) {
    std::vector<at::Tensor> packed;
    for (const auto* list : {&spec.before, &spec.after}) {
        for (const at::Tensor& matrix : *list) {
            const at::Tensor filled = at::zeros({round_up<std::int64_t>(matrix.size(1), 8),
                                                 round_up<std::int64_t>(matrix.size(0), 16)},
                                                at::kDouble);
            filled.narrow(0, 0, matrix.size(1)).narrow(1, 0, matrix.size(0)).copy_(matrix.t());
            packed.push_back(filled.flatten());
        }
    }
    return at::cat(packed);
}

std::string kernel_body(const Stages& stages, int divided_stage) {
    const Stage& first = stages.all.front();
    std::string code = fmt::format(R"(
extern "C" __global__ void __launch_bounds__(threads) kernel(
    const real* __restrict__ matrices, const real* __restrict__ x, Offset x_stride,
    const real* __restrict__ divisors, Offset divisor_stride, real* __restrict__ y, Offset y_stride) {{
real* const buffer0 = reinterpret_cast<real*>(shared_packs);
real* const buffer1 = buffer0 + {};
divisors += blockIdx.x * divisor_stride;
load_case<{}, {}>(x + blockIdx.x * x_stride, buffer0);
)",
                                   stages.buffers[0], first.lines * first.columns, first.columns);
    for (int i = 0; i < count(stages.all); ++i) {
        const Stage& stage = stages.all[i];
        const bool last = i + 1 == count(stages.all);
        code += fmt::format(
            "stage<{}, {}, {}>(matrices + {}, buffer{}, Target<{}, {}>{{{}, divisors}});\n",
            stage.rows, stage.columns, stage.lines, stage.matrix, i % 2,
            last ? 0 : stages.all[i + 1].columns, i == divided_stage,
            last ? "y + blockIdx.x * y_stride" : fmt::format("buffer{}", (i + 1) % 2));
    }
    return code + "}\n";
}

} // namespace

ContractionKernel gpu_contraction(const ContractionSpec& spec, const at::Device& device,
                                  Precision precision, const Launcher& launcher) {
    ContractionKernel library = library_contraction(spec, device, precision);
    const Launcher::Limits limits = launcher.limits();
    const auto is_empty = [](const at::Tensor& matrix) { return matrix.numel() == 0; };
    if (spec.before.size() == 1 || std::ranges::any_of(spec.before, is_empty) ||
        (is_reduced(precision) && !limits.tensor_cores)) {
        return library;
    }
    const auto options = at::device(device).dtype(storage_type(precision));
    const Stages stages(spec, precision);
    const auto bytes = (stages.buffers[0] + stages.buffers[1]) *
                       static_cast<std::int64_t>(options.dtype().itemsize());
    if (bytes > limits.shared_bytes) {
        return library;
    }

    const std::int64_t wanted = (is_reduced(precision) ? 2 : 1) * stages.tiles;
    const int threads =
        round_up(static_cast<int>(std::min<std::int64_t>(wanted, 512)), limits.warp);
    const std::string source =
        fmt::format("{}constexpr int warp = {}, matrix_units = {};\n{}{}",
                    kernel_head(options.dtype() == at::kFloat, threads), limits.warp,
                    is_reduced(precision) ? (precision == Precision::tf32 ? 1 : 2) : 0,
                    gpu::source_file("contraction.cuh"),
                    kernel_body(stages, spec.after.empty() ? -1 : count(spec.before) - 1));
    return [library = std::move(library), options,
            launch = launcher.load(source, threads, static_cast<int>(bytes)),
            matrices = packed_matrices(spec).to(options),
            size = stages.all.back().rows * stages.all.back().lines,
            fewest_cases = stages.work <= small_work ? 1 : limits.processors / 2](
               const at::Tensor& x, const at::Tensor& divisors) {
        if (x.size(0) < fewest_cases) {
            return library(x, divisors);
        }
        const at::Tensor& by = divisors.defined() ? divisors : x;
        at::Tensor y = at::empty({x.size(0), size}, options);
        call(launch, x.size(0), matrices.data_ptr(), x.data_ptr(), x.stride(0), by.data_ptr(),
             by.stride(0), y.data_ptr(), size);
        return y;
    };
}

} // namespace iganet
