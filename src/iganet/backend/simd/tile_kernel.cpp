#include "iganet/backend/simd/tile_kernel.h"

#include <hwy/aligned_allocator.h>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace iganet {
namespace {

// Some twenty registers of a block should fit the L1 cache, and a tile's arrays the L2 cache.
constexpr int block_bytes = 2048;
constexpr int line_bytes = 512;

struct Range {
    int begin = 0;
    int end = 0;

    [[nodiscard]] int size() const { return end - begin; }
};

Range functions_at(const BandMatrix& table, const Range& points) {
    return {table.first[points.begin], table.last[points.end - 1]};
}

/// The tails of narrow sources are subnormal numbers, which some processors take 100 times as
/// long for.
class FlushSubnormals {
#ifdef __SSE__
public:
    FlushSubnormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON); }
    FlushSubnormals(const FlushSubnormals&) = delete;
    FlushSubnormals& operator=(const FlushSubnormals&) = delete;
    ~FlushSubnormals() { _mm_setcsr(saved_); }

private:
    unsigned saved_ = _mm_getcsr();
#endif
};

template <class T> T* thread_scratch(std::int64_t size) {
    thread_local hwy::AlignedVector<T> scratch;
    if (std::ssize(scratch) < size) {
        scratch.assign(size, 0);
    }
    return scratch.data();
}

} // namespace

/// A box of points. Its lines along the first axis are padded to whole vectors.
template <class T> class TileKernel<T>::Tile {
public:
    Tile(const TileKernel& kernel, const CaseArrays<T>& arrays, T* scratch,
         const std::array<Range, max_axes>& points)
        : kernel_(&kernel), plan_(&kernel.plan_), arrays_(&arrays), scratch_(scratch),
          points_(points), last_(plan_->axes() - 1),
          line_(round_up(points[0].size(), kernel.kernels_.lanes)) {}

    void run() const {
        for (int level = 0; level < last_; ++level) {
            for (int node = 0; node < count(plan_->evaluation.levels[level]); ++node) {
                evaluate(level, node);
            }
            for (int node = 0; node < count(plan_->integration.levels[level]); ++node) {
                const int root = plan_->integration.levels[level][node].root;
                std::fill_n(scratch_ + kernel_->integration_.offsets[level][node],
                            slice(level + 1) * functions_after(plan_->integration, root, level), 0);
            }
        }
        run_blocks();
        for (int level = last_ - 1; level >= 0; --level) {
            for (int node = 0; node < count(plan_->integration.levels[level]); ++node) {
                integrate(level, node);
            }
        }
    }

private:
    static constexpr int cache_line = 64 / sizeof(T);

    /// Some lines of each of some slices across the last axis.
    struct Block {
        Range lines;
        Range slices;
    };

    [[nodiscard]] Range functions(const Forest& forest, int root, int axis) const {
        return functions_at(forest.tables[forest.roots[root].tables[axis]], points_[axis]);
    }

    [[nodiscard]] int functions_after(const Forest& forest, int root, int axis) const {
        int total = 1;
        while (++axis <= last_) {
            total *= functions(forest, root, axis).size();
        }
        return total;
    }

    /// The points of one slice across an axis other than the first.
    [[nodiscard]] std::int64_t slice(int axis) const {
        return axis == 1 ? line_ : slice(axis - 1) * points_[axis - 1].size();
    }

    /// Calls visit(position in the root's coefficients, first line in the tile's array, lines)
    /// for each plane of the first two axes.
    template <class Visit>
    void for_planes(const Forest& forest, int root, const Visit& visit) const {
        const std::vector<int>& shape = forest.roots[root].shape;
        const Range lines = functions(forest, root, 1);
        for (int plane = 0; plane < functions_after(forest, root, 1); ++plane) {
            std::int64_t stride = shape[0];
            std::int64_t position = lines.begin * stride;
            for (int axis = 2, rest = plane; axis <= last_; ++axis) {
                const Range range = functions(forest, root, axis);
                stride *= shape[axis - 1];
                position += (range.begin + rest % range.size()) * stride;
                rest /= range.size();
            }
            visit(position, std::int64_t{plane} * lines.size(), lines.size());
        }
    }

    /// The product along a middle axis, for every combination of the functions after it.
    void across(const PackedBand<T>& table, int axis, int repeats, const Range& rows,
                const Range& columns, const T* source, T* target, bool accumulate) const {
        const std::int64_t size = slice(axis);
        for (std::int64_t i = 0; i < repeats; ++i) {
            kernel_->kernels_.across_slices({table.view(), rows.begin, rows.end, columns.begin,
                                             columns.end, source + i * columns.size() * size, size,
                                             target + i * rows.size() * size, size,
                                             static_cast<int>(size), accumulate});
        }
    }

    void evaluate(int level, int index) const {
        const Forest& forest = plan_->evaluation;
        const Layout& layout = kernel_->evaluation_;
        const Forest::Node& node = forest.levels[level][index];
        const PackedBand<T>& table = layout.tables[level][index];
        T* target = scratch_ + layout.offsets[level][index];
        if (level > 0) {
            across(table, level, functions_after(forest, node.root, level), points_[level],
                   functions(forest, node.root, level),
                   scratch_ + layout.offsets[level - 1][node.parent], target, false);
            return;
        }
        const int size = forest.roots[node.root].shape[0];
        for_planes(forest, node.root, [&](std::int64_t position, std::int64_t line, int lines) {
            kernel_->kernels_.along_lines({table.view(), points_[0].begin, points_[0].end, 0, size,
                                           arrays_->splines[node.root] + position, size,
                                           target + line * line_, line_, lines, false});
        });
    }

    void integrate(int level, int index) const {
        const Forest& forest = plan_->integration;
        const Layout& layout = kernel_->integration_;
        const Forest::Node& node = forest.levels[level][index];
        const PackedBand<T>& table = layout.tables[level][index];
        const T* source = scratch_ + layout.offsets[level][index];
        const Range rows = functions(forest, node.root, level);
        if (level > 0) {
            across(table, level, functions_after(forest, node.root, level), rows, points_[level],
                   source, scratch_ + layout.offsets[level - 1][node.parent], true);
            return;
        }
        const std::vector<int>& shape = forest.roots[node.root].shape;
        const int begin = rows.begin - rows.begin % kernel_->kernels_.lanes;
        const std::int64_t skipped =
            arrays_->sums_from[node.root] * product(std::span(shape).first(last_));
        for_planes(forest, node.root, [&](std::int64_t position, std::int64_t line, int lines) {
            kernel_->kernels_.along_lines({table.view(), begin, rows.end, points_[0].begin,
                                           points_[0].end, source + line * line_, line_,
                                           arrays_->sums[node.root] + (position - skipped + begin),
                                           shape[0], lines, true});
        });
    }

    void run_blocks() const {
        const int all_lines = static_cast<int>(slice(last_) / line_);
        const int room = kernel_->block_ / line_;
        // Four slices or more at a time spare the integration most of its stores.
        const int lines = std::clamp(room / std::min(4, points_[last_].size()), 1, all_lines);
        const int slices = room / lines;
        const auto block_at = [&](int line, int point) {
            return Block{{line, std::min(line + lines, all_lines)},
                         {point, std::min(point + slices, points_[last_].end)}};
        };
        for (Block block = block_at(0, points_[last_].begin); block.lines.size() > 0;) {
            const Block next = block.slices.end < points_[last_].end
                                   ? block_at(block.lines.begin, block.slices.end)
                                   : block_at(block.lines.end, points_[last_].begin);
            load(block, next);
            kernel_->kernels_.run(kernel_->code_.instructions, scratch_,
                                  block.lines.size() * block.slices.size() * line_);
            store(block, next);
            block = next;
        }
    }

    /// Calls visit(position in stored array `array`, position in a register) for each line.
    template <class Visit> void for_lines(const Block& block, int array, const Visit& visit) const {
        const std::vector<int>& shape = plan_->points;
        for (int line = block.lines.begin; line < block.lines.end; ++line) {
            std::int64_t position = points_[0].begin;
            std::int64_t stride = shape[0];
            for (int axis = 1, rest = line; axis < last_; stride *= shape[axis++]) {
                position += (points_[axis].begin + rest % points_[axis].size()) * stride;
                rest /= points_[axis].size();
            }
            for (int i = 0; i < block.slices.size(); ++i) {
                visit(position +
                          (std::int64_t{array} * shape[last_] + block.slices.begin + i) * stride,
                      (i * block.lines.size() + line - block.lines.begin) * line_);
            }
        }
    }

    /// The lines of stored arrays are too short and too many for the processor to fetch ahead. So
    /// each product along the last axis takes its `turn` to ask for a share of the next block's.
    void prefetch(const Block& block, int turn) const {
        const int turns = count(plan_->evaluation.leaves()) + count(plan_->integration.leaves());
        for (int array = turn; array < kernel_->stored_inputs_; array += turns) {
            for_lines(block, array, [&](std::int64_t from, int /*to*/) {
                const int last = points_[0].size() - 1;
                for (int i = 0; i < last + cache_line; i += cache_line) {
                    __builtin_prefetch(arrays_->stored_in + from + std::min(i, last), 0, 2);
                }
            });
        }
    }

    void load(const Block& block, const Block& next) const {
        const int size = block.lines.size() * line_;
        for (int i = 0; i < count(kernel_->code_.inputs); ++i) {
            const auto& [symbol, offset] = kernel_->code_.inputs[i];
            T* target = scratch_ + offset;
            const int leaf = kernel_->input_leaves_[i];
            if (leaf < 0) {
                for_lines(block, symbol.index, [&](std::int64_t from, int to) {
                    std::copy_n(arrays_->stored_in + from, points_[0].size(), target + to);
                });
                continue;
            }
            prefetch(next, leaf);
            const Forest::Node& node = plan_->evaluation.leaves()[leaf];
            const Layout& layout = kernel_->evaluation_;
            const Range columns = functions(plan_->evaluation, node.root, last_);
            kernel_->kernels_.across_slices(
                {layout.tables[last_][leaf].view(), block.slices.begin, block.slices.end,
                 columns.begin, columns.end,
                 scratch_ + layout.offsets[last_ - 1][node.parent] + block.lines.begin * line_,
                 slice(last_), target, size, size, false});
        }
    }

    void store(const Block& block, const Block& next) const {
        const std::vector<int>& outputs = kernel_->code_.outputs;
        for (int array = 0; array < plan_->stored; ++array) {
            for_lines(block, array, [&](std::int64_t to, int from) {
                std::copy_n(scratch_ + outputs[array] + from, points_[0].size(),
                            arrays_->stored_out + to);
            });
        }
        const Forest& forest = plan_->integration;
        const Layout& layout = kernel_->integration_;
        const int size = block.lines.size() * line_;
        for (int leaf = 0; leaf < count(forest.leaves()); ++leaf) {
            prefetch(next, count(plan_->evaluation.leaves()) + leaf);
            const Forest::Node& node = forest.leaves()[leaf];
            const Range rows = functions_at(forest.tables[node.table], block.slices);
            const int skipped = rows.begin - functions(forest, node.root, last_).begin;
            kernel_->kernels_.across_slices({layout.tables[last_][leaf].view(), rows.begin,
                                             rows.end, block.slices.begin, block.slices.end,
                                             scratch_ + outputs[plan_->stored + leaf], size,
                                             scratch_ + layout.offsets[last_ - 1][node.parent] +
                                                 skipped * slice(last_) + block.lines.begin * line_,
                                             slice(last_), size, true});
        }
    }

    const TileKernel* kernel_;
    const GridPlan* plan_;
    const CaseArrays<T>* arrays_;
    T* scratch_;
    std::array<Range, max_axes> points_;
    int last_;
    int line_;
};

template <class T>
TileKernel<T>::TileKernel(const GridSpec& spec)
    : plan_(spec), kernels_(cpu::kernels<T>()),
      block_(round_up<int>(block_bytes / sizeof(T), cpu::unroll * kernels_.lanes)),
      code_(plan_.outputs, block_, cpu::unroll * kernels_.lanes),
      tile_(plan_.axes(), plan_.axes() == 2 ? 128 : 16), scratch_size_(code_.size) {
    const int tiles = parts_of(plan_.points[0], line_bytes / static_cast<int>(sizeof(T)));
    tile_[0] = round_up(parts_of(plan_.points[0], tiles), kernels_.lanes);
    tile_.back() = std::max(tile_.back(), 48);
    for (const auto& [symbol, offset] : code_.inputs) {
        input_leaves_.push_back(symbol.kind == Symbol::Kind::stored ? -1
                                                                    : plan_.leaf_of.at(symbol));
        stored_inputs_ = std::max(stored_inputs_, input_leaves_.back() < 0 ? symbol.index + 1 : 0);
    }
    evaluation_ = lay_out(plan_.evaluation, false);
    integration_ = lay_out(plan_.integration, true);
}

template <class T>
typename TileKernel<T>::Layout TileKernel<T>::lay_out(const Forest& forest, bool transposed) {
    const auto max_functions = [&](const BandMatrix& table, int axis) {
        int most = 0;
        for (int point = 0; point < table.rows(); ++point) {
            const Range points{point, std::min(point + tile_[axis], table.rows())};
            most = std::max(most, functions_at(table, points).size());
        }
        return most;
    };
    Layout layout{decltype(Layout::tables)(plan_.axes()),
                  decltype(Layout::offsets)(plan_.axes() - 1)};
    for (int level = 0; level < plan_.axes(); ++level) {
        for (const Forest::Node& node : forest.levels[level]) {
            const BandMatrix& table = forest.tables[node.table];
            layout.tables[level].emplace_back(transposed ? table.transposed() : table,
                                              level == 0 ? kernels_.lanes : 1);
            if (level + 1 < plan_.axes()) {
                std::int64_t size = product(std::span(tile_).first(level + 1));
                for (int axis = level + 1; axis < plan_.axes(); ++axis) {
                    size *=
                        max_functions(forest.tables[forest.roots[node.root].tables[axis]], axis);
                }
                layout.offsets[level].push_back(scratch_size_);
                scratch_size_ += size;
            }
        }
    }
    return layout;
}

template <class T> void TileKernel<T>::run(const CaseArrays<T>& arrays, int begin, int end) const {
    [[maybe_unused]] const FlushSubnormals flush;
    T* scratch = thread_scratch<T>(scratch_size_);
    T* uniform = scratch;
    for (const double value : code_.uniforms.run(
             [&](const Symbol& symbol) { return arrays.parameters[symbol.index]; })) {
        uniform = std::fill_n(uniform, cpu::unroll * kernels_.lanes, static_cast<T>(value));
    }

    const int last = plan_.axes() - 1;
    std::array<Range, max_axes> whole{};
    std::vector<int> tiles;
    for (int axis = 0; axis <= last; ++axis) {
        whole[axis] = axis == last ? Range{begin, end} : Range{0, plan_.points[axis]};
        tiles.push_back((whole[axis].size() + tile_[axis] - 1) / tile_[axis]);
    }
    for (std::int64_t tile = 0; tile < product(tiles); ++tile) {
        const auto position = unflatten(tile, tiles);
        std::array<Range, max_axes> points{};
        for (int axis = 0; axis <= last; ++axis) {
            const int first = whole[axis].begin + position[axis] * tile_[axis];
            points[axis] = {first, std::min(first + tile_[axis], whole[axis].end)};
        }
        Tile(*this, arrays, scratch, points).run();
    }
}

template class TileKernel<float>;
template class TileKernel<double>;

} // namespace iganet
