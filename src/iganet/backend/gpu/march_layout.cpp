#include "iganet/backend/gpu/march_layout.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "iganet/base/error.h"
#include "iganet/base/option_names.h"

namespace iganet {
namespace {

/// Several blocks fit a processor, so that one works while another waits at a barrier.
constexpr int block_threads = 128;
constexpr int wanted_shared_bytes = 24 * 1024;
constexpr int max_rows_held = 8;

using Group = MarchLayout::Group;

template <class T> int append(std::vector<T>& to, const std::vector<T>& more) {
    to.insert(to.end(), more.begin(), more.end());
    return count(to) - count(more);
}

std::vector<Group> groups_of(const Forest& forest, std::vector<int>& bounds) {
    std::map<int, Group> groups;
    for (int root = 0; root < count(forest.roots); ++root) {
        Group& group = groups[forest.roots[root].tensor];
        group.tensor = forest.roots[root].tensor;
        group.roots.push_back(root);
        group.nodes.resize(forest.levels.size());
    }
    for (int level = 0; level < count(forest.levels); ++level) {
        for (int node = 0; node < count(forest.levels[level]); ++node) {
            groups[forest.roots[forest.levels[level][node].root].tensor].nodes[level].push_back(
                node);
        }
    }
    std::vector<Group> result;
    for (auto& [tensor, group] : groups) {
        for (const int index : forest.roots[group.roots.front()].tables) {
            const BandMatrix& table = forest.tables[index];
            group.bands.push_back({table.columns, table.width, append(bounds, table.first)});
        }
        result.push_back(std::move(group));
    }
    return result;
}

const BandMatrix& band_of(const Forest& forest, const Group& group, int axis) {
    return forest.tables[forest.roots[group.roots.front()].tables[axis]];
}

/// The factors of a Window's steps.
BandMatrix for_differences(BandMatrix table) {
    for (auto row = table.values.begin(); row != table.values.end(); row += table.width) {
        std::partial_sum(row, row + table.width, row);
        std::transform(row, row + table.width, row, std::negate());
    }
    return table;
}

/// [entry of the row, row], so that neighbouring threads read neighbouring numbers.
std::vector<double> by_entry(const BandMatrix& table) {
    std::vector<double> result(table.values.size());
    for (std::size_t i = 0; i < result.size(); ++i) {
        result[i % table.width * table.rows() + i / table.width] = table.values[i];
    }
    return result;
}

} // namespace

MarchLayout::MarchLayout(const GridPlan& plan, int real_bytes, const Launcher::Limits& limits)
    : points(plan.points), spline_tables(plan.evaluation.tables.size(), -1),
      integral_tables(plan.integration.tables.size(), -1) {
    splines = groups_of(plan.evaluation, bounds);
    integrals = groups_of(plan.integration, bounds);
    for (int most = block_threads; most == block_threads || shared_bytes > limits.shared_bytes;
         most /= 2) {
        if (most == 0) {
            throw InputError("space: the GPU's shared memory is too small for this degree; use a "
                             "lower one, or " +
                             std::string(option_names().plain_kernels));
        }
        cut_tiles(plan.integration, most, real_bytes);
    }
    threads = round_up(lanes * static_cast<int>(product(tile)), limits.warp);
    pack_rows(plan, 16 / real_bytes);
    pack_tiles(plan);
    find_runs();
}

int MarchLayout::row_size(const Group& group, int level) const {
    int size = lanes;
    for (int axis = 0; axis < count(tile); ++axis) {
        size *= axis <= level ? tile[axis] : group.bands[axis].per_tile;
    }
    return size;
}

void MarchLayout::cut_tiles(const Forest& integration, int max_threads, int real_bytes) {
    // Tiles are even and near to cubes; what a short axis cannot use goes to the longer ones.
    tile.resize(points.size() - 1);
    std::vector<int> order(tile.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int axis) { return std::min(points[axis], 16); });
    lanes = max_threads;
    for (int left = count(order); const int axis : order) {
        const auto even = static_cast<unsigned>(std::ceil(std::pow(lanes, 1.0 / left--) - 1e-9));
        const int most = std::min(lanes, static_cast<int>(std::bit_ceil(even)));
        tile[axis] = parts_of(points[axis], parts_of(points[axis], most));
        lanes /= tile[axis];
    }

    int row_bytes = 1;
    for (Group& group : integrals) {
        for (int axis = 0; axis < count(tile); ++axis) {
            const BandMatrix& table = band_of(integration, group, axis);
            int& most = group.bands[axis].per_tile = 0;
            for (int first = 0; first < points[axis]; first += tile[axis]) {
                const int last = std::min(first + tile[axis], points[axis]) - 1;
                most = std::max(most, table.last[last] - table.first[first]);
            }
        }
        for (int level = 0; level < count(tile); ++level) {
            row_bytes += count(group.nodes[level]) * row_size(group, level) * real_bytes;
        }
    }
    shared.assign(tile.size(), {});
    shared_bytes = 0;
    for (Group& group : integrals) {
        group.rows_held = static_cast<int>(std::bit_floor<unsigned>(
            std::clamp(wanted_shared_bytes / row_bytes, 1,
                       std::min(max_rows_held, group.bands.back().functions))));
        for (int level = 0; level < count(tile); ++level) {
            shared[level].resize(integration.levels[level].size());
            for (const int node : group.nodes[level]) {
                shared[level][node] = shared_bytes / real_bytes;
                shared_bytes += group.rows_held * row_size(group, level) * real_bytes;
            }
        }
    }
}

void MarchLayout::pack_rows(const GridPlan& plan, int pack) {
    const int last = plan.axes() - 1;
    std::vector<std::pair<int, BandMatrix>> placed;
    const auto place = [&](int& position, BandMatrix table) {
        if (position < 0) {
            position = row_packs;
            row_packs += parts_of(table.width, pack);
            placed.emplace_back(position, std::move(table));
        }
    };
    for (Group& group : splines) {
        // Differences would miss by a rounding the exact values at a side, where a formula's
        // domain may end.
        const BandMatrix& band = band_of(plan.evaluation, group, last);
        group.differenced =
            band.width > 1 && std::ranges::all_of(band.values, [](double v) { return v > 0; });
        for (const int leaf : group.nodes[last]) {
            const int table = plan.evaluation.leaves()[leaf].table;
            const BandMatrix& given = plan.evaluation.tables[table];
            place(spline_tables[table], group.differenced ? for_differences(given) : given);
        }
    }
    for (const Forest::Node& leaf : plan.integration.leaves()) {
        place(integral_tables[leaf.table], plan.integration.tables[leaf.table]);
    }
    values.resize(static_cast<std::size_t>(points[last]) * row_packs * pack);
    for (const auto& [position, table] : placed) {
        for (std::int64_t row = 0; row < table.rows(); ++row) {
            std::copy_n(table.values.begin() + row * table.width, table.width,
                        values.begin() + (row * row_packs + position) * pack);
        }
    }
}

void MarchLayout::find_runs() {
    std::vector<int> ends(points.back(), points.back());
    for (int row = points.back() - 2; row >= 0; --row) {
        const auto changes = [&](const Group& group) {
            const int first = group.bands.back().first + row;
            return bounds[first] != bounds[first + 1];
        };
        ends[row] = std::ranges::any_of(splines, changes) || std::ranges::any_of(integrals, changes)
                        ? row + 1
                        : ends[row + 1];
    }
    run_ends = append(bounds, ends);
}

void MarchLayout::pack_tiles(const GridPlan& plan) {
    for (int axis = 0; axis < count(tile); ++axis) {
        for (const Forest::Node& node : plan.evaluation.levels[axis]) {
            if (int& position = spline_tables[node.table]; position < 0) {
                position = append(values, by_entry(plan.evaluation.tables[node.table]));
            }
        }
        for (const Forest::Node& node : plan.integration.levels[axis]) {
            if (int& position = integral_tables[node.table]; position < 0) {
                position =
                    append(values, by_entry(plan.integration.tables[node.table].transposed()));
            }
        }
    }
    for (Group& group : integrals) {
        for (int axis = 0; axis < plan.axes(); ++axis) {
            const BandMatrix support = band_of(plan.integration, group, axis).transposed();
            group.bands[axis].support = append(bounds, support.first);
            append(bounds, support.last);
        }
    }
}

} // namespace iganet
