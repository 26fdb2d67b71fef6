#include "iganet/geometry/stack.h"

#include <cmath>

#include <fmt/format.h>

#include "iganet/base/box_tree.h"
#include "iganet/base/disjoint_sets.h"
#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/geometry/patch_samples.h"
#include "iganet/geometry/readers.h"
#include <algorithm>
#include <utility>

namespace iganet {
namespace {

/// Sides are level within this share of the thinnest box.
constexpr double level_tolerance = 1e-6;
/// Straight cuts keep this share of their distance in the middle case.
constexpr double least_room = 0.02;
/// A gap under this share of the thinnest box across it is taken for a slip.
constexpr double least_gap = 0.06;

std::string compass_name(const Side& side) {
    const std::vector<std::string> names = Side::names(3);
    return *std::ranges::find_if(names, [&](const std::string& name) {
        return name != side.name() && Side::named(name) == Side{0, side.axis, side.high};
    });
}

} // namespace

std::vector<int> Stack::Block::shape(int less) const {
    std::vector<int> sizes;
    for (const std::vector<Cut>& own : cuts) {
        sizes.push_back(count(own) - less);
    }
    return sizes;
}

std::int64_t Stack::Block::node(const Index& index) const {
    std::int64_t flat = 0;
    for (int axis = count(cuts) - 1; axis >= 0; --axis) {
        flat = flat * count(cuts[axis]) + index[axis];
    }
    return first_node + flat;
}

Stack::Stack(Geometry boxes, const std::vector<double>& middle) : boxes_(std::move(boxes)) {
    const int axes = boxes_.axes();
    for (const Patch& patch : boxes_.patches) {
        const std::vector<double> values = in_case(Program(patch.points), middle);
        Block& block = blocks_.emplace_back();
        for (int axis = 0; axis < axes; ++axis) {
            const int last = count(values) - axes + axis;
            std::vector<Cut>& ends = block.cuts.emplace_back(std::vector<Cut>{
                {values[axis], patch.points[axis]}, {values[last], patch.points[last]}});
            block.is_reversed[axis] = ends[0].at > ends[1].at;
            if (block.is_reversed[axis]) {
                std::swap(ends[0], ends[1]);
            }
            const double length = ends[1].at - ends[0].at;
            thinnest_[axis] = length > 0 ? std::min(thinnest_[axis], length) : 0;
        }
    }
    tolerance_ = level_tolerance * std::ranges::min(std::span(thinnest_).first(axes));
    if (tolerance_ > 0 && std::isfinite(tolerance_)) { // An empty box is reported with its patch.
        find_touches();
    }
    for (bool grows = true; grows;) {
        grows = false;
        for (const Touch& touch : touches_) {
            grows = share_cuts(touch) || grows;
        }
        double cells = 0;
        for (const Block& block : blocks_) {
            cells += static_cast<double>(product(block.shape(1)));
        }
        limits::require(cells, limits::patches,
                        "patches, once the boxes are cut at their T-junctions");
    }
    join_nodes();
}

void Stack::find_touches() {
    std::vector<Box> bounds(blocks_.size());
    for (int i = 0; i < count(blocks_); ++i) {
        for (int axis = 0; axis < max_axes; ++axis) {
            bounds[i].low[axis] = axis < boxes_.axes() ? blocks_[i].cuts[axis][0].at : 0;
            bounds[i].high[axis] = axis < boxes_.axes() ? blocks_[i].cuts[axis][1].at : 0;
        }
    }
    for (const Box& box : bounds) {
        size_ =
            std::max({size_, distance(box.high, bounds[0].low), distance(box.low, bounds[0].high)});
    }
    const double reach =
        std::max(least_gap * std::ranges::max(std::span(thinnest_).first(boxes_.axes())),
                 coincidence_of_domain * size_);
    const BoxTree tree(bounds);
    for (int i = 0; i < count(blocks_); ++i) {
        const Box& own = bounds[i];
        for (const int j : tree.around(own.high, distance(own.low, own.high) + reach)) {
            std::vector<int> apart;
            for (int axis = 0; axis < boxes_.axes(); ++axis) {
                if (std::min(own.high[axis], bounds[j].high[axis]) -
                        std::max(own.low[axis], bounds[j].low[axis]) <=
                    tolerance_) {
                    apart.push_back(axis);
                }
            }
            if (j != i && apart.empty()) {
                touches_.clear(); // The overlap is reported in the user's own patches.
                return;
            }
            const int across = apart.size() == 1 ? apart[0] : -1;
            const double gap = across < 0 ? HUGE_VAL : bounds[j].low[across] - own.high[across];
            if (gap < -tolerance_ || gap > reach) {
                continue;
            }
            const bool is_slit =
                boxes_.slits.contains({i, across, !blocks_[i].is_reversed[across]}) ||
                boxes_.slits.contains({j, across, blocks_[j].is_reversed[across]});
            if (is_slit || gap > tolerance_) {
                gaps_.push_back({{{i, j}, across}, gap, is_slit});
            } else {
                touches_.push_back({{i, j}, across});
            }
        }
    }
}

void Stack::require_watertight() const {
    DisjointSets pieces(count(blocks_));
    for (const Touch& touch : touches_) {
        pieces.join(touch.blocks[0], touch.blocks[1]);
    }
    for (const auto& [sides, width, is_slit] : gaps_) {
        const auto [first, second] = sides.blocks;
        if (is_slit) {
            pieces.join(first, second);
        } else if (width < least_gap * thinnest_[sides.axis]) {
            throw InputError(fmt::format(
                R"(geometry: there is a gap of {:.3g} between patches[{}] and [{}], at {} = {:.6g}; close it or, if it is meant so, add "{}:{}" to geometry.slits)",
                width, first, second, "xyz"[sides.axis], blocks_[first].cuts[sides.axis].back().at,
                first, Side{0, sides.axis, !blocks_[first].is_reversed[sides.axis]}.name()));
        }
    }
    for (int i = 0; i < count(blocks_); ++i) {
        if (i > 0 && pieces.master(i) == i &&
            std::ranges::none_of(
                boxes_.slits, [&](const Side& slit) { return pieces.master(slit.patch) == i; })) {
            throw InputError(
                fmt::format("geometry: the domain is disconnected and falls into pieces, as "
                            "nothing joins patches[{}] to [0]; close the gap or, if it is meant "
                            "so, add a side at it to geometry.slits",
                            i));
        }
    }
}

std::optional<std::array<int, 2>> Stack::bypassed_layer() const {
    const auto found = std::ranges::find_if(gaps_, [&](const Gap& gap) {
        return !gap.is_slit && gap.width < coincidence_of_domain * size_ &&
               gap.width > thinnest_[gap.sides.axis] / 2;
    });
    return found == gaps_.end() ? std::nullopt : std::optional(found->sides.blocks);
}

std::optional<int> Stack::find_cut(int block, int axis, double at) const {
    const std::vector<Cut>& cuts = blocks_[block].cuts[axis];
    const auto found = std::ranges::lower_bound(cuts, at - tolerance_, {}, &Cut::at);
    return found != cuts.end() && found->at <= at + tolerance_
               ? std::optional<int>(found - cuts.begin())
               : std::nullopt;
}

bool Stack::share_cuts(const Touch& touch) {
    bool grows = false;
    for (int axis = 0; axis < boxes_.axes(); ++axis) {
        for (int giver = 0; giver < 2 && axis != touch.axis; ++giver) {
            std::vector<Cut>& cuts = blocks_[touch.blocks[1 - giver]].cuts[axis];
            for (const Cut& cut : blocks_[touch.blocks[giver]].cuts[axis]) {
                if (cut.at > cuts.front().at && cut.at < cuts.back().at &&
                    !find_cut(touch.blocks[1 - giver], axis, cut.at)) {
                    cuts.insert(std::ranges::lower_bound(cuts, cut.at, {}, &Cut::at), cut);
                    grows = true;
                }
            }
        }
    }
    return grows;
}

void Stack::join_nodes() {
    std::int64_t nodes = 0;
    for (Block& block : blocks_) {
        block.first_node = std::exchange(nodes, nodes + product(block.shape()));
    }
    DisjointSets sets(nodes);
    for (const auto& [pair, across] : touches_) {
        for (const int block : pair) {
            blocks_[block].touches.push_back({pair, across});
        }
        const Block& own = blocks_[pair[0]];
        for (const std::int64_t entry : entries_on({0, across, true}, own.shape())) {
            Index index = unflatten(entry, own.shape());
            bool is_shared = true;
            for (int axis = 0; axis < boxes_.axes(); ++axis) {
                const auto other = find_cut(pair[1], axis, own.cuts[axis][index[axis]].at);
                is_shared = is_shared && other;
                index[axis] = other.value_or(0);
            }
            if (is_shared) {
                sets.join(own.first_node + entry, blocks_[pair[1]].node(index));
            }
        }
    }
    masters_ = sets.masters();
}

bool Stack::has_cuts() const {
    return std::ranges::any_of(blocks_,
                               [](const Block& block) { return product(block.shape(1)) > 1; });
}

std::vector<Expr> Stack::coordinates(int axis, bool leans,
                                     std::vector<Geometry::Condition>& conditions) const {
    // The end of a box pins a node, and so does a straight cut.
    std::vector<Cut> cuts(masters_.size());
    std::vector<int> pinned_by(masters_.size(), -1);
    std::vector<std::int64_t> next(masters_.size(), -1);
    std::set<Expr::Id> known;
    const auto require = [&](const Expr& margin, int first, int second, double at,
                             const char* fault) {
        if (!margin.constant() && known.insert(margin.id()).second) {
            conditions.push_back(
                {margin, fmt::format("geometry.patches[{}]{}: near {} = {:.6g}, {}", first,
                                     first == second ? "" : fmt::format(" and [{}]", second),
                                     "xyz"[axis], at, fault)});
        }
    };
    for (int i = 0; i < count(blocks_); ++i) {
        const Block& block = blocks_[i];
        const std::vector<int> shape = block.shape();
        for (std::int64_t entry = 0; entry < product(shape); ++entry) {
            const int position = unflatten(entry, shape)[axis];
            const std::int64_t node = masters_[block.first_node + entry];
            const Cut& cut = block.cuts[axis][position];
            const bool pins = !leans || position == 0 || position + 1 == shape[axis];
            if (pinned_by[node] < 0) {
                cuts[node] = cut;
                pinned_by[node] = pins ? i : -1;
            } else if (pins) {
                require(tolerance_ - call(Op::abs, cut.formula - cuts[node].formula),
                        pinned_by[node], i, cut.at,
                        "sides that are level in the middle of the ranges come apart");
            }
            if (position + 1 < shape[axis]) {
                next[node] = masters_[block.first_node + entry + stride_of(shape, axis)];
            }
        }
    }
    // The others keep their shares of the way between two that are pinned.
    for (std::int64_t first = 0; first < std::ssize(cuts); ++first) {
        if (pinned_by[first] < 0 || next[first] < 0) {
            continue;
        }
        std::int64_t last = next[first];
        while (pinned_by[last] < 0) {
            last = next[last];
        }
        const Expr length = cuts[last].formula - cuts[first].formula;
        require(length, pinned_by[first], pinned_by[last], cuts[first].at,
                "sides meet or pass each other that are apart in the middle of the ranges");
        for (std::int64_t node = next[first]; node != last; node = next[node]) {
            cuts[node].formula = cuts[first].formula + (cuts[node].at - cuts[first].at) /
                                                           (cuts[last].at - cuts[first].at) *
                                                           length;
        }
    }
    std::vector<Expr> result;
    for (const std::int64_t master : masters_) {
        result.push_back(cuts[master].formula);
    }
    return result;
}

std::vector<double> Stack::layout(const LayoutCases& cases) const {
    std::vector<double> leans;
    for (int axis = 0; axis < boxes_.axes(); ++axis) {
        std::vector<Geometry::Condition> conditions;
        std::ignore = coordinates(axis, false, conditions);
        const Program margins = margins_of(conditions);
        const std::vector<double> middle = in_case(margins, cases.rows.front());
        const auto is_tight = [&](const std::vector<double>& row) {
            return !std::ranges::equal(in_case(margins, row), middle, [](double own, double usual) {
                return own > least_room * usual;
            });
        };
        leans.push_back(std::ranges::any_of(cases.rows, is_tight) ? 1 : 0);
    }
    return leans;
}

bool Stack::is_covered(int block, const Index& cell, int axis, bool high) const {
    return std::ranges::any_of(blocks_[block].touches, [&](const Touch& touch) {
        bool covers = touch.axis == axis && touch.blocks[high ? 0 : 1] == block;
        for (int other = 0; covers && other < boxes_.axes(); ++other) {
            const std::vector<Cut>& own = blocks_[block].cuts[other];
            const std::vector<Cut>& beyond = blocks_[touch.blocks[high ? 1 : 0]].cuts[other];
            const double centre = (own[cell[other]].at + own[cell[other] + 1].at) / 2;
            covers = other == axis || (centre > beyond.front().at && centre < beyond.back().at);
        }
        return covers;
    });
}

Geometry Stack::pieces(const std::vector<double>& layout, int axes) const {
    Geometry geometry =
        has_cuts() ? Geometry{.origin = Geometry::Origin::laid_out, .layout = layout} : boxes_;
    geometry.slits.clear();
    std::vector<std::vector<Expr>> places;
    if (has_cuts() && count(layout) != boxes_.axes()) {
        throw InputError("the stored layout of patches is damaged");
    }
    for (int axis = 0; axis < boxes_.axes() && has_cuts(); ++axis) {
        places.push_back(coordinates(axis, layout[axis] != 0, geometry.conditions));
    }
    std::vector<std::vector<int>> patches_of(blocks_.size());
    std::map<Side, std::array<std::vector<Side>, 2>> parts; // of a box's side: exposed, covered
    for (int i = 0, patch = 0, further = count(blocks_); i < count(blocks_); ++i) {
        const Block& block = blocks_[i];
        const std::vector<int> cells = block.shape(1);
        for (int flat = 0; flat < product(cells); ++flat, ++patch) {
            const Index cell = unflatten(flat, cells);
            if (!places.empty()) {
                Patch piece{boxes_.patches[i].basis, count(cells)};
                piece.number = flat == 0 ? i : further++;
                for (unsigned corner = 0; corner < 1U << cells.size(); ++corner) {
                    Index index = cell;
                    for (int axis = 0; axis < count(cells); ++axis) {
                        index[axis] +=
                            (((corner >> axis) & 1U) == 1) != block.is_reversed[axis] ? 1 : 0;
                    }
                    for (const std::vector<Expr>& along : places) {
                        piece.points.push_back(along[block.node(index)]);
                    }
                }
                add_patch(geometry, std::move(piece));
            }
            patches_of[i].push_back(patch);
            for (int number = 1; number <= 2 * axes; ++number) {
                const auto [own, axis, high] = Side::numbered(number, patch);
                const bool is_last = high != block.is_reversed[axis];
                if (axis >= count(cells) || cell[axis] == (is_last ? cells[axis] - 1 : 0)) {
                    parts[{i, axis, high}][is_covered(i, cell, axis, is_last) ? 1 : 0].push_back(
                        {own, axis, high});
                }
            }
        }
    }
    for (const auto& [name, boxes] : boxes_.regions) {
        std::vector<int>& patches = geometry.regions[name] = {};
        for (const int box : boxes) {
            patches.insert(patches.end(), patches_of[box].begin(), patches_of[box].end());
        }
    }
    if (!places.empty()) {
        list_outer(geometry, parts);
    }
    name_sides(geometry, parts);
    return geometry;
}

// The two sides of a thin gap must stay apart, however near they are. The ends of the whole stack
// are left out, as a map may bend them together.
void Stack::list_outer(Geometry& geometry,
                       const std::map<Side, std::array<std::vector<Side>, 2>>& parts) const {
    for (int axis = 0; axis < boxes_.axes(); ++axis) {
        std::set<double> levels;
        for (const Block& block : blocks_) {
            levels.insert({block.cuts[axis].front().at, block.cuts[axis].back().at});
        }
        for (const auto& [side, own] : parts) {
            const Block& block = blocks_[side.patch];
            const double at = (side.high != block.is_reversed[axis] ? block.cuts[axis].back()
                                                                    : block.cuts[axis].front())
                                  .at;
            if (side.axis == axis && at > *levels.begin() + tolerance_ &&
                at < *levels.rbegin() - tolerance_) {
                geometry.listed_outer.insert(own[0].begin(), own[0].end());
            }
        }
    }
}

// A name stands for what is exposed of its sides; if nothing is, for all of them.
void Stack::name_sides(Geometry& geometry,
                       const std::map<Side, std::array<std::vector<Side>, 2>>& parts) const {
    std::vector<std::string> regions(blocks_.size());
    for (const auto& [name, boxes] : boxes_.regions) {
        for (const int box : boxes) {
            regions[box] = name;
        }
    }
    std::map<std::string, std::array<std::vector<Side>, 2>> named;
    std::set<std::string> listed;
    const bool is_cut = has_cuts();
    for (const auto& [side, own] : parts) {
        const std::string& region = regions[side.patch];
        const std::string bearing = compass_name(side);
        std::vector<std::string> names;
        if (is_cut) {
            names = {fmt::format("{}:{}", side.patch, side.name()),
                     fmt::format("{}:{}", side.patch, bearing)};
        }
        if (!region.empty()) {
            names.insert(names.begin(), {fmt::format("{}:{}", region, bearing),
                                         fmt::format("{}:{}", region, side.name()), region});
        }
        for (const std::string& name : names) {
            for (int kind = 0; kind < 2; ++kind) {
                std::ranges::copy(own[kind], std::back_inserter(named[name][kind]));
            }
        }
        if (!names.empty() && !own[0].empty() && side.axis < boxes_.axes()) {
            listed.insert(names.front());
        }
    }
    for (const auto& [name, own] : named) {
        (listed.contains(name) ? geometry.boundaries : geometry.aliases)[name] =
            own[own[0].empty() ? 1 : 0];
    }
}

} // namespace iganet
