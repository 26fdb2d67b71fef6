#include "iganet/mesh/features.h"

namespace iganet {
namespace {

/// A feature is narrow below these shares: of an element, and of its axis.
constexpr double narrow_share_of_element = 0.5;
constexpr double narrow_share_of_axis = 1.0 / 40;

/// What the cases show along one axis of one patch.
struct Sweep {
    Interval range = Interval::none();
    double size = HUGE_VAL;
    std::map<std::int64_t, Interval> by_case;

    void add(std::int64_t row, const Stretch& stretch) {
        range.add(stretch.range);
        size = std::min(size, stretch.size);
        by_case.try_emplace(row, stretch.range).first->second.add(stretch.range);
    }

    /// Whether some two cases do not overlap, so that others lie between them.
    [[nodiscard]] bool has_gaps() const {
        Interval common;
        for (const auto& [row, own] : by_case) {
            common = {std::max(common.low, own.low), std::min(common.high, own.high)};
        }
        return common.width() < 0;
    }
};

using Sweeps = std::map<std::pair<int, int>, Sweep>; ///< by patch and axis

bool is_same_line(const SwitchLine& a, const SwitchLine& b) {
    return a.axis == b.axis && std::abs(a.at - b.at) <= std::max(a.slack, b.slack);
}

/// Keeps the lines that stay in their place, and adds the others to `sweeps`.
void sort_lines(Features& features, const FamilyBounds& family, Sweeps& sweeps) {
    std::map<int, std::vector<std::pair<SwitchLine, std::set<std::int64_t>>>> seen;
    for (const Sighting& sighting : features.sightings) {
        auto& known = seen[sighting.patch];
        for (const SwitchLine& line : sighting.lines) {
            auto same = std::ranges::find_if(
                known, [&](const auto& entry) { return is_same_line(entry.first, line); });
            same = same != known.end() ? same : known.insert(same, {line, {}});
            same->first.kind = std::min(same->first.kind, line.kind);
            same->second.insert(sighting.row);
        }
    }
    for (const auto& [patch, known] : seen) {
        for (const auto& [line, rows] : known) {
            // Its jump may vanish in some cases.
            if (2 * std::ssize(rows) > family.cases().cases + 1 || family.cases().cases == 1 ||
                !is_moving({line.level}, family)) {
                features.lines[patch].push_back(line);
            } else {
                sweeps[{patch, line.axis}].add(
                    *rows.begin(),
                    {line.axis, {line.at - line.slack, line.at + line.slack}, HUGE_VAL});
            }
        }
    }
}

/// A feature that leaves a patch in some cases may reach others, where none of them shows it.
void spread_over_patches(Features& features, const Sweeps& sweeps, const FamilyBounds& family) {
    const Geometry& geometry = family.geometry();
    const auto whole = [&](int patch, int axis) {
        const TensorBasis& basis = geometry.patches[patch].basis;
        return axis < count(basis) ? Interval{basis[axis].low(), basis[axis].high()}
                                   : Interval{0, 1};
    };
    std::set<int> axes;
    double share = HUGE_VAL;
    bool leaves = false;
    for (const auto& [key, sweep] : sweeps) {
        leaves = leaves || std::ssize(sweep.by_case) < family.cases().cases;
        share = std::min(share, sweep.size / whole(key.first, key.second).width());
        axes.insert(key.second);
    }
    for (const Region& region : features.term.regions) {
        for (const int axis : leaves&& geometry.patches.size() > 1 ? axes : std::set<int>()) {
            const Interval range = whole(region.patch, axis);
            features.rough[region.patch].push_back({axis, range, HUGE_VAL});
            features.narrow[region.patch].push_back({axis, range, share * range.width()});
        }
    }
}

} // namespace

Features::Features(DataTerm given, const FamilyBounds& family)
    : term(std::move(given)), sightings(survey(term, family)) {
    Sweeps sweeps;
    sort_lines(*this, family, sweeps);
    const bool moves = !sightings.empty() && is_moving(term, family);
    for (const Sighting& sighting : sightings) {
        for (const auto* stretches : {&sighting.peaks, &sighting.cuts}) {
            for (const Stretch& stretch : *stretches) {
                narrow[sighting.patch].push_back(stretch);
                if (moves) {
                    sweeps[{sighting.patch, stretch.axis}].add(sighting.row, stretch);
                }
            }
        }
        for (const auto* stretches : {&sighting.cuts, &sighting.poles}) {
            for (const Stretch& stretch : *stretches) {
                rough[sighting.patch].push_back(stretch);
            }
        }
    }
    for (const auto& [key, sweep] : sweeps) {
        const auto [patch, axis] = key;
        if (sweep.has_gaps()) {
            narrow[patch].push_back({axis, sweep.range, sweep.size});
        }
        if (rough.contains(patch) || std::isinf(sweep.size)) {
            rough[patch].push_back({axis, sweep.range, HUGE_VAL});
        }
    }
    if (!rough.empty() || std::ranges::any_of(sweeps, [&](const auto& entry) {
            return entry.second.size < narrow_share_of_axis * entry.second.range.width();
        })) {
        spread_over_patches(*this, sweeps, family);
    }
}

std::vector<Features> features_of(const Problem& problem, const FamilyBounds& family) {
    std::vector<Features> all;
    for (DataTerm& term : data_terms(problem)) {
        if (all.emplace_back(std::move(term), family).sightings.empty()) {
            all.pop_back();
        }
    }
    return all;
}

double longest_element(const KnotVector& axis, const Interval& range) {
    double longest = 0;
    const std::vector<double>& knots = axis.knots();
    for (int span = axis.first_function(range.low) + axis.degree();
         span < axis.size() && (longest == 0 || knots[span] < range.high); ++span) {
        longest = std::max(longest, knots[span + 1] - knots[span]);
    }
    return longest;
}

bool is_too_narrow(const Stretch& feature, const KnotVector& axis) {
    return feature.size < narrow_share_of_axis * (axis.high() - axis.low()) &&
           feature.size < narrow_share_of_element * longest_element(axis, feature.range);
}

} // namespace iganet
