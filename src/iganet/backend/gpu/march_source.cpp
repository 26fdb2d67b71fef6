#include "iganet/backend/gpu/march_source.h"

#include <fmt/format.h>

#include "gpu/sources.h"
#include "iganet/formula/codegen.h"

namespace iganet {
namespace {

using Group = MarchLayout::Group;

class MarchWriter {
public:
    MarchWriter(const GridPlan& plan, const MarchLayout& layout, bool single)
        : plan_(&plan), layout_(&layout), program_(plan.outputs), single_(single),
          last_(plan.axes() - 1) {}

    std::string write() {
        code_ = kernel_head(single_, layout_->threads);
        line("constexpr int axes = {}, lanes = {};", plan_->axes(), layout_->lanes);
        code_ +=
            constant_list("points", plan_->points) + constant_list("tile_points", layout_->tile);
        code_ += gpu::source_file("march.cuh");
        open_kernel();
        declare_state();
        // A round takes a run of rows that meet the same functions. One more passes on what the
        // last has left.
        line("for (int row = place.begin;;) {{\nconst int here = smaller(row, place.end - 1);\n"
             "const int run_end = smaller(bounds[{} + here], place.end);",
             layout_->run_ends);
        for (const Group& group : layout_->splines) {
            line("const int first{} = bounds[{} + here];", group.tensor, group.bands.back().first);
        }
        for (const Group& group : layout_->integrals) {
            finish_functions(group);
        }
        line("if (row == place.end) break;");
        if (layout_->row_packs > 0) {
            line("prefetch_rows<{}>(values, run_end);", layout_->row_packs);
        }
        for (const Group& group : layout_->splines) {
            advance_windows(group);
        }
        line("#pragma unroll {}\nfor (; row < run_end; ++row) {{", rows_at_once());
        compute_point();
        line("}}\n}}\n}}");
        return std::move(code_);
    }

private:
    template <class... Values> void line(fmt::format_string<Values...> text, Values&&... values) {
        code_ += fmt::format(text, std::forward<Values>(values)...) + "\n";
    }

    /// A short formula is memory-bound, and needs several rows' loads in flight. With three axes
    /// occupancy is low, so each thread needs independent work to hide latency.
    [[nodiscard]] int rows_at_once() const {
        const int length = count(program_.instructions);
        if (layout_->splines.empty()) {
            return length < 100 ? 4 : 1;
        }
        return last_ == 2 && length < 250 ? 2 : 1;
    }

    void open_kernel() {
        line("extern \"C\" __global__ void __launch_bounds__(threads) kernel(\n"
             "Offset cases, int chunk_rows, const int* __restrict__ bounds,\n"
             "const real* __restrict__ values, real* __restrict__ stored_out,\n"
             "const real* __restrict__ parameters, Offset parameter_stride,\n"
             "const real* __restrict__ stored_in, Offset stored_stride");
        for (const Group& group : layout_->splines) {
            line(", const real* __restrict__ spline{0}, Offset stride{0}", group.tensor);
        }
        for (const Group& group : layout_->integrals) {
            line(", real* __restrict__ partial{}", group.tensor);
        }
        line(") {{\nconst Place place(cases, chunk_rows);");
    }

    void declare_state() {
        for (const Group& group : layout_->splines) {
            const MarchLayout::Band& band = group.bands.back();
            for (const int node : group.nodes[last_ - 1]) {
                line("Window<{}, {}> window{};", band.width, group.differenced, node);
            }
            line("int next{} = 0;", group.tensor);
        }
        for (const Group& group : layout_->integrals) {
            const MarchLayout::Band& band = group.bands.back();
            for (const int node : group.nodes[last_ - 1]) {
                line("Sums<{}> sums{};", band.width, node);
            }
            line("int oldest{0} = bounds[{1} + place.begin], held{0} = 0;\n"
                 "const int end{0} = bounds[{1} + place.end - 1] + {2};",
                 group.tensor, band.first, band.width);
        }
    }

    /// Takes into the windows the functions whose support begins on this row.
    void advance_windows(const Group& group) {
        const MarchLayout::Band& band = group.bands.back();
        const std::vector<int>& shape = plan_->evaluation.roots[group.roots.front()].shape;
        line(
            "#pragma unroll 1\nfor (next{0} = larger(next{0}, first{0}); next{0} < first{0} + {1}; "
            "++next{0}) {{\n"
            "const real* at{2} = spline{0} + place.index * stride{0} + next{0} * {3}LL",
            group.tensor, band.width, last_, product(std::span(shape).first(last_)));
        for (int axis = 0; axis < last_; ++axis) {
            line("+ bounds[{} + place.point[{}]] * {}LL", group.bands[axis].first, axis,
                 product(std::span(shape).first(axis)));
        }
        line(";");
        if (last_ == 2) {
            prefetch_plane(group, shape);
        }
        evaluate_level(group, last_ - 1);
        for (const int node : group.nodes[last_ - 1]) {
            line("window{1}.push(e{0}_{1});", last_ - 1, node);
        }
        line("}}");
    }

    void prefetch_plane(const Group& group, const std::vector<int>& shape) {
        line("if (next{} + 1 < {}) {{", group.tensor, shape[2]);
        for (const int root : group.roots) {
            for (std::int64_t k = 0; k < group.bands[1].width; ++k) {
                line("prefetch(at2 + {}LL);",
                     plan_->evaluation.roots[root].offset + (shape[1] + k) * shape[0]);
            }
        }
        line("}}");
    }

    /// Defines e<level>_<node> from the coefficients at `at<level + 1>`.
    void evaluate_level(const Group& group, int level) {
        const Forest& forest = plan_->evaluation;
        for (const int node : group.nodes[level]) {
            line("real e{}_{} = 0;", level, node);
        }
        int unrolled = 1;
        for (int axis = 0; axis <= level; ++axis) {
            unrolled *= group.bands[axis].width;
        }
        const std::vector<int>& shape = forest.roots[group.roots.front()].shape;
        line("#pragma unroll{0}\nfor (int k{1} = 0; k{1} < {2}; ++k{1}) {{\n"
             "const real* at{1} = at{3} + k{1} * {4}LL;",
             unrolled > 36 ? " 1" : "", level, group.bands[level].width, level + 1,
             product(std::span(shape).first(level)));
        if (level > 0) {
            evaluate_level(group, level - 1);
        }
        for (const int index : group.nodes[level]) {
            const Forest::Node& node = forest.levels[level][index];
            line("e{0}_{1} += values[{2} + k{0} * {3} + Offset(place.point[{0}])] * {4};", level,
                 index, layout_->spline_tables[node.table], plan_->points[level],
                 level > 0 ? fmt::format("e{}_{}", level - 1, node.parent)
                           : fmt::format("at0[{}LL]", forest.roots[node.root].offset));
        }
        line("}}");
    }

    [[nodiscard]] std::string input(const Symbol& symbol) const {
        if (symbol.kind == Symbol::Kind::parameter) {
            return fmt::format("parameters[place.index * parameter_stride + {}]", symbol.index);
        }
        if (symbol.kind == Symbol::Kind::stored) {
            return fmt::format("stored_in[place.index * stored_stride + point + {}LL]",
                               symbol.index * product(plan_->points));
        }
        const Forest::Node& leaf = plan_->evaluation.leaves()[plan_->leaf_of.at(symbol)];
        return fmt::format("window{}.at<{}>(record + {})", leaf.parent, symbol.orders[last_] > 0,
                           layout_->spline_tables[leaf.table]);
    }

    void compute_point() {
        const std::int64_t points = product(plan_->points);
        line("[[maybe_unused]] const Offset point = row * {}LL + place.inner;\n"
             "[[maybe_unused]] const Pack* record = reinterpret_cast<const Pack*>(values) + row * "
             "{}LL;",
             points / plan_->points.back(), layout_->row_packs);
        for (int i = 0; i < count(program_.inputs); ++i) {
            line("const real in{} = {};", i, input(program_.inputs[i]));
        }
        code_ += generate_statements(program_, single_);
        for (int i = 0; i < plan_->stored; ++i) {
            line("if (place.active) stored_out[place.index * {}LL + point + {}LL] = out{};",
                 plan_->stored * points, i * points, i);
        }
        for (int i = 0; i < count(plan_->integration.leaves()); ++i) {
            const Forest::Node& leaf = plan_->integration.leaves()[i];
            line("sums{}.add(record + {}, out{});", leaf.parent,
                 layout_->integral_tables[leaf.table], plan_->stored + i);
        }
    }

    /// Passes the functions that this row no longer meets to shared memory, and sums those over the
    /// tile once enough have come together.
    void finish_functions(const Group& group) {
        const int row_size = layout_->row_size(group, last_ - 1);
        line("#pragma unroll 1\nfor (const int first = row < place.end ? bounds[{1} + row] : "
             "end{0}; oldest{0} < first;) {{\n"
             "[[maybe_unused]] real* shared = reinterpret_cast<real*>(shared_packs);\n"
             "if (threadIdx.x < {2}) {{",
             group.tensor, group.bands.back().first, row_size);
        for (const int node : group.nodes[last_ - 1]) {
            line("shared[{} + held{} * {} + threadIdx.x] = sums{}.pop();",
                 layout_->shared[last_ - 1][node], group.tensor, row_size, node);
        }
        line("}}\n++oldest{0};\nif (++held{0} < {1} && oldest{0} < end{0}) continue;", group.tensor,
             group.rows_held);
        for (int axis = last_ - 1; axis >= 0; --axis) {
            line("__syncthreads();");
            sum_along(group, axis);
        }
        // With more axes, a barrier already lies between the last read of a row and its next write.
        line("{}held{} = 0;\n}}", last_ == 1 ? "__syncthreads();\n" : "", group.tensor);
    }

    /// A thread takes one entry of several rows, which share its factors.
    void sum_along(const Group& group, int axis) {
        const MarchLayout::Band& band = group.bands[axis];
        const std::int64_t inner = product(std::span(layout_->tile).first(axis));
        const int entries = layout_->row_size(group, axis - 1);
        int rows = 1;
        while (rows < std::min(group.rows_held, 4) &&
               entries * group.rows_held / rows > layout_->threads) {
            rows *= 2;
        }
        line(
            "#pragma unroll 1\nfor (unsigned i = threadIdx.x; int(i / {1}) * {2} < held{0}; i += "
            "threads) {{\n"
            "const int first_row = i / {1} * {2};\n"
            "const TileSum<{3}, {4}, {5}, {6}, {7}> t(i % {1}, place, bounds + {8}, bounds + {9});",
            group.tensor, entries, rows, axis, band.width, inner, band.per_tile, band.functions,
            band.first, band.support);
        const std::vector<int>& targets = axis == 0 ? group.roots : group.nodes[axis - 1];
        for (const int target : targets) {
            line("real s{}[{}] = {{}};", target, rows);
        }
        const std::string each_row =
            fmt::format("#pragma unroll\nfor (int r = 0; r < {}; ++r) {{", rows);
        line("#pragma unroll 2\nfor (int k = t.begin; k < t.end; ++k) {{\n{}", each_row);
        for (const int index : group.nodes[axis]) {
            const Forest::Node& node = plan_->integration.levels[axis][index];
            line("s{}[r] += (values + (k * {} + t.function))[{}] * "
                 "shared[{} + t.source + (first_row + r) * {} + k * {}];",
                 node.parent, band.functions, layout_->integral_tables[node.table],
                 layout_->shared[axis][index], layout_->row_size(group, axis), inner);
        }
        line("}}\n}}\n{}", each_row);
        if (axis == 0) {
            write_slots(group);
        }
        for (const int target : axis == 0 ? std::vector<int>() : targets) {
            line("shared[{0} + (first_row + r) * {1} + i % {1}] = s{2}[r];",
                 layout_->shared[axis - 1][target], entries, target);
        }
        line("}}\n}}");
    }

    void write_slots(const Group& group) {
        line("bool met = t.met && first_row + r < held{};\nOffset slot = t.slot;\n"
             "unsigned rest = t.outer;",
             group.tensor);
        std::int64_t stride = MarchLayout::slots(group.bands[0], layout_->tiles(0));
        for (int axis = 1; axis < last_; ++axis) {
            const MarchLayout::Band& band = group.bands[axis];
            line("const TileFunction<{0}, {1}> f{0}(rest % {2}, place, bounds + {3});\n"
                 "met = met && f{0}.met;\nslot += f{0}.slot * {4}LL;\nrest /= {2};",
                 axis, band.width, band.per_tile, band.first, stride);
            stride *= MarchLayout::slots(band, layout_->tiles(axis));
        }
        const MarchLayout::Band& band = group.bands.back();
        line("slot += (oldest{0} - held{0} + first_row + r + place.tile[last_axis] * {1}) * "
             "{2}LL;\nconst Offset slots = ({3} + (place.chunks - 1) * {1}) * {2}LL;\n"
             "const Offset index = place.first_case + rest;\nif (met && index < cases) {{",
             group.tensor, band.width, stride, band.functions);
        for (int component = 0; component < count(group.roots); ++component) {
            line("partial{}[(index * {} + {}) * slots + slot] = s{}[r];", group.tensor,
                 group.roots.size(), component, group.roots[component]);
        }
        line("}}");
    }

    const GridPlan* plan_;
    const MarchLayout* layout_;
    Program program_;
    bool single_;
    int last_;
    std::string code_;
};

} // namespace

std::string march_source(const GridPlan& plan, const MarchLayout& layout, bool single_precision) {
    return MarchWriter(plan, layout, single_precision).write();
}

} // namespace iganet
