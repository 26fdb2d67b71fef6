#include "iganet/backend/gpu/point_source.h"

#include <algorithm>

#include <fmt/format.h>

#include "gpu/contraction.h"
#include "iganet/formula/codegen.h"

namespace iganet {
namespace {

ForestLayout pack(const Forest& forest, bool transposed) {
    ForestLayout layout;
    for (const BandMatrix& given : forest.tables) {
        const BandMatrix table = transposed ? given.transposed() : given;
        const std::int64_t first = std::ssize(layout.bounds);
        layout.tables.push_back(
            {first, first + table.rows(), std::ssize(layout.values), table.width});
        layout.bounds.insert(layout.bounds.end(), table.first.begin(), table.first.end());
        layout.bounds.insert(layout.bounds.end(), table.last.begin(), table.last.end());
        layout.values.insert(layout.values.end(), table.values.begin(), table.values.end());
    }
    for (const auto& level : forest.levels) {
        layout.offsets.emplace_back(level.size(), -1);
    }
    return layout;
}

std::string input_source(const Symbol& symbol, const GridPlan& plan, const GpuLayout& layout) {
    if (symbol.kind == Symbol::Kind::parameter) {
        return fmt::format("parameters[{}]", symbol.index);
    }
    if (symbol.kind == Symbol::Kind::stored) {
        return fmt::format("stored_in[{}LL + point]", symbol.index * product(plan.points));
    }
    const Forest::Node& leaf = plan.evaluation.leaves()[plan.leaf_of.at(symbol)];
    const ForestLayout& forest = layout.evaluation;
    // All derivatives of a spline share a band, so the compiler loads its bounds once.
    const ForestLayout::Table& band = forest.tables[plan.evaluation.roots[leaf.root].tables.back()];
    return fmt::format("combine<{0}>(values + {1} + row * {0}, "
                       "scratch + {2}LL + (bounds[{3} + row] * slice + inner))",
                       band.width, forest.tables[leaf.table].values,
                       forest.offsets[plan.axes() - 2][leaf.parent], band.first);
}

constexpr std::string_view prologue = R"(
typedef {real} real;
constexpr unsigned points = {points}, slice = {slice};

template <int width> __device__ inline real combine(const real* factors, const real* source) {{
    real sum = factors[0] * source[0];
#pragma unroll
    for (int k = 1; k < width; ++k) sum += factors[k] * source[k * slice];
    return sum;
}}

extern "C" __global__ void __launch_bounds__({threads}) points_kernel(
        long long cases, const real* __restrict__ parameters, long long parameter_stride,
        const real* __restrict__ stored_in, long long stored_stride, real* __restrict__ stored_out,
        real* __restrict__ scratch, const int* __restrict__ bounds, const real* __restrict__ values) {{
const unsigned long long thread = blockIdx.x * {threads}ULL + threadIdx.x;
const long long index = thread / points;
if (index >= cases) return;
const unsigned point = thread - index * points, row = point / slice, inner = point % slice;
parameters += index * parameter_stride;
stored_in += index * stored_stride;
stored_out += index * {stored_size}LL;
scratch += index * {scratch_size}LL;
)";

} // namespace

GpuLayout::GpuLayout(const GridPlan& plan)
    : evaluation(pack(plan.evaluation, false)), integration(pack(plan.integration, true)) {
    const auto stored = std::span(plan.outputs).first(plan.stored);
    for (const Expr& output : std::span(plan.outputs).subspan(plan.stored)) {
        const auto twin = std::ranges::find(stored, output.id(), &Expr::id);
        stored_twin.push_back(twin == stored.end() ? -1 : static_cast<int>(twin - stored.begin()));
    }
    const auto place = [&](const Forest& forest, ForestLayout& layout, int level, int node) {
        constexpr int alignment = 32;
        layout.offsets[level][node] = scratch_size;
        scratch_size += (plan.size(forest, level, node) + alignment - 1) / alignment * alignment;
    };
    for (int level = 0; level < plan.axes(); ++level) {
        const bool leaves = level + 1 == plan.axes();
        for (int node = 0; !leaves && node < count(plan.evaluation.levels[level]); ++node) {
            place(plan.evaluation, evaluation, level, node);
        }
        for (int node = 0; node < count(plan.integration.levels[level]); ++node) {
            if (!leaves || stored_twin[node] < 0) {
                place(plan.integration, integration, level, node);
            }
        }
    }
}

std::string point_source(const GridPlan& plan, const GpuLayout& layout, bool single_precision) {
    const std::int64_t points = product(plan.points);
    std::string code = fmt::format(
        prologue, fmt::arg("real", single_precision ? "float" : "double"),
        fmt::arg("points", points), fmt::arg("slice", points / plan.points.back()),
        fmt::arg("threads", gpu::block_size), fmt::arg("stored_size", plan.stored * points),
        fmt::arg("scratch_size", layout.scratch_size));
    const Program program(plan.outputs);
    for (int i = 0; i < count(program.inputs); ++i) {
        code += fmt::format("const real in{} = {};\n", i,
                            input_source(program.inputs[i], plan, layout));
    }
    code += generate_statements(program, single_precision);
    for (int i = 0; i < plan.stored; ++i) {
        code += fmt::format("stored_out[{}LL + point] = out{};\n", i * points, i);
    }
    for (int leaf = 0; leaf < count(layout.stored_twin); ++leaf) {
        if (layout.stored_twin[leaf] < 0) {
            code += fmt::format("scratch[{}LL + point] = out{};\n",
                                layout.integration.offsets.back()[leaf], plan.stored + leaf);
        }
    }
    return code + "}\n";
}

} // namespace iganet
