#include "iganet/backend/gpu/per_thread.h"

#include <fmt/format.h>

#include "gpu/sources.h"
#include "iganet/formula/codegen.h"
#include "iganet/formula/pipeline_source.h"

namespace iganet {
namespace {

/// Band systems are few, so small blocks reach more multiprocessors.
constexpr int band_threads = 64;
constexpr int recurrence_threads = 128;
constexpr int sparse_threads = 256;

/// Defines `variables`, `columns` and step(), for kernels/gpu/recurrence.cuh.
std::string step_source(const RecurrenceSpec& spec, const Program& program, int columns,
                        bool single) {
    std::string code = fmt::format(
        "constexpr int variables = {}, columns = {};\n"
        "template <class Row> __device__ inline bool step(real* x, const Row& row) {{\n",
        spec.next.size(), columns);
    for (int i = 0; i < count(program.inputs); ++i) {
        const Symbol& symbol = program.inputs[i];
        code += fmt::format("const real in{} = {}[{}];\n", i,
                            symbol.kind == Symbol::Kind::stored ? "x" : "row", symbol.index);
    }
    code += generate_statements(program, single);
    code += fmt::format("if (out{} == real(0)) return false;\n", spec.next.size());
    for (int i = 0; i < count(spec.next); ++i) {
        code += fmt::format("x[{0}] = out{0};\n", i);
    }
    return code + "return true;\n}\n";
}

} // namespace

BandSolver gpu_band_solver(const BandShape& shape, at::ScalarType type, const Launcher& launcher) {
    const auto launch =
        launcher.load(fmt::format("{}constexpr int rows = {}, half_width = {};\n{}",
                                  kernel_head(type == at::kFloat, band_threads), shape.rows,
                                  shape.half, gpu::source_file("bands.cuh")),
                      band_threads, 0);
    const auto run = [launch, systems = shape.systems](const at::Tensor& bands, void* x) {
        call(launch, parts_of<std::int64_t>(bands.size(0) * systems, band_threads), bands.size(0),
             systems, bands.data_ptr(), x);
    };
    return {[run](const at::Tensor& bands) { run(bands, nullptr); },
            [run](const at::Tensor& bands, const at::Tensor& x) { run(bands, x.data_ptr()); }};
}

SparseKernel gpu_sparse_product(const SparseMatrix& matrix, const Launcher& launcher) {
    const auto launch =
        launcher.load(kernel_head(matrix.values.scalar_type() == at::kFloat, sparse_threads)
                          .append(gpu::source_file("sparse.cuh")),
                      sparse_threads, 0);
    return [launch, matrix](const at::Tensor& x) {
        at::Tensor y = at::empty({x.size(0), matrix.rows()}, x.options());
        if (y.numel() > 0) {
            call(launch, parts_of<std::int64_t>(y.numel(), sparse_threads), x.size(0),
                 matrix.rows(), matrix.starts.data_ptr(), matrix.columns.data_ptr(),
                 matrix.values.data_ptr(), x.data_ptr(), x.stride(0), y.data_ptr());
        }
        return y;
    };
}

RecurrenceKernel gpu_recurrence(const RecurrenceSpec& spec, at::ScalarType type,
                                const Launcher& launcher) {
    std::vector<Expr> roots = spec.next;
    roots.push_back(spec.continues);
    const std::set<Symbol> used = symbols_in(roots, Symbol::Kind::parameter);
    const int columns = used.empty() ? 0 : used.rbegin()->index + 1;
    const bool single = type == at::kFloat;
    const auto launch =
        launcher.load(kernel_head(single, recurrence_threads)
                          .append(step_source(spec, Program(roots), columns, single))
                          .append(gpu::source_file("recurrence.cuh")),
                      recurrence_threads, 0);
    return [=](const at::Tensor& variables, const at::Tensor& table, std::int64_t steps) {
        // Each row is a whole number of packs.
        const at::Tensor rows = at::zeros(
            {columns == 0 ? 0 : steps, round_up(columns, single ? 4 : 2)}, variables.options());
        if (columns > 0) {
            rows.narrow(1, 0, columns).copy_(table.narrow(0, 0, steps).narrow(1, 0, columns));
        }
        call(launch, parts_of<std::int64_t>(variables.size(1), recurrence_threads),
             variables.size(1), steps, variables.data_ptr(), rows.data_ptr());
    };
}

PipelineKernel gpu_pipeline(const Pipeline& pipeline, const at::Device& device,
                            const Launcher& launcher) {
    constexpr int threads = 128;
    PipelineSource source(PipelineSource::Dialect::gpu, false);
    source.add("run", pipeline);
    const auto launch = launcher.load(
        fmt::format("{}constexpr int inputs = {}, outputs = {};\n{}{}", kernel_head(false, threads),
                    pipeline.input_count(), pipeline.output_count(), source.text(),
                    gpu::source_file("pipeline.cuh")),
        threads, 0);
    return [launch, device, outputs = pipeline.output_count()](const at::Tensor& inputs) {
        const at::Tensor rows = inputs.to(device).contiguous();
        const at::Tensor result = at::empty({outputs, rows.size(0)}, rows.options());
        call(launch, parts_of<std::int64_t>(rows.size(0), threads), rows.size(0), rows.data_ptr(),
             result.data_ptr());
        return result.cpu();
    };
}

} // namespace iganet
