#include "iganet/sketch/search.h"

#include "iganet/sketch/quadrangulation.h"

namespace iganet {
namespace {

struct Style {
    double max_turn = 90; ///< of an edge, in degrees
    bool has_rings = true;
    bool flattens = false;
    bool is_strict = true;
    bool grades_all = false;
    bool anneals = true;
    int periodic_parts = 4;
    /// The search ends here with a least sine above this, for one case and for a family. The worst
    /// of a family's cases lies in a corner of its ranges, and is rare.
    std::array<double, 2> enough = {0.02, 0.02};
};

constexpr std::array<Style, 9> styles = {{
    {.flattens = true, .is_strict = false, .periodic_parts = 1, .enough = {0.45, 0.25}},
    {.is_strict = false, .periodic_parts = 2, .enough = {0.35, 0.18}},
    {.flattens = true, .periodic_parts = 3, .enough = {0.25, 0.1}},
    {.max_turn = 45, .enough = {0.15, 0.05}},
    {.max_turn = 60, .has_rings = false, .enough = {0.08, 0.03}},
    {.max_turn = 45, .has_rings = false, .anneals = false, .enough = {0.05, 0.02}},
    {.max_turn = 30, .has_rings = false, .grades_all = true},
    {.max_turn = 30, .has_rings = false, .grades_all = true, .anneals = false, .periodic_parts = 8},
    {.max_turn = 12,
     .has_rings = false,
     .grades_all = true,
     .anneals = false,
     .periodic_parts = 24},
}};
constexpr std::array obtuse_angles = {115.0, 97.0, 135.0, 160.0};
/// A style gets further tries until they have had so many triangles in all.
constexpr int tried_triangles = 400;
constexpr int most_tries = 12;
constexpr int annealing_sweeps = 300;
/// So many quadrilaterals, of the best layouts, are fitted to a family.
constexpr int fitted_quads = 150;
constexpr int most_fitted = 4;
/// The search for a family ends once it has fitted so many quadrilaterals times drivers.
constexpr int most_work = 8000;

/// One bad patch spoils an answer, however good the others are.
double badness_of(const Grade& grade) { return grade.cost * (1 + 0.1 / grade.least_sine); }

bool is_better(const Grade& one, const Grade& other) {
    return one.is_valid() && other.is_valid() ? badness_of(one) < badness_of(other)
                                              : one.least_sine > other.least_sine;
}

/// The best few in the middle case.
std::vector<GradedLayout> candidates_of(const Front& start, const Style& style, bool is_family) {
    std::vector<GradedLayout> found;
    for (int attempt = 0, spent = 0;
         attempt < (style.anneals ? most_tries : 2) && spent < tried_triangles; ++attempt) {
        Front front = start;
        const std::vector<Triangle> triangles =
            triangulate(front, {obtuse_angles[attempt % obtuse_angles.size()] * one_degree,
                                style.is_strict, style.grades_all});
        spent += count(front.nodes) + count(triangles) / 2;
        if (!triangles.empty()) {
            GradedLayout own{quadrangulate(std::move(front), triangles,
                                           style.anneals ? annealing_sweeps : 0, attempt)};
            own.grade = smooth(own.layout, {&start.figure(), 1});
            const auto is_same = [&](const GradedLayout& other) {
                return std::abs(other.grade.cost / own.grade.cost - 1) < 1e-3;
            };
            if (std::ranges::none_of(found, is_same)) {
                found.push_back(std::move(own));
            }
        }
    }
    std::ranges::stable_sort(found, is_better, &GradedLayout::grade);
    int kept = std::min(1, count(found));
    for (int quads = 0;
         is_family && kept < std::min(most_fitted, count(found)) && found[kept].grade.is_valid();
         ++kept) {
        quads += count(found[kept].layout.quads);
        if (quads > fitted_quads) {
            break;
        }
    }
    found.resize(kept);
    return found;
}

} // namespace

GradedLayout search_layout(const Arrangement& arrangement, std::span<const Figure> cases) {
    const Rings rings(arrangement, cases[0]);
    const Rings none;
    GradedLayout best;
    int work = 0;
    std::set<std::int64_t> tried; // Styles may give the same layout, which its cost tells.
    for (const Style& style : styles) {
        const Front front(arrangement, cases[0], style.has_rings ? rings : none,
                          style.max_turn * one_degree, style.flattens, style.periodic_parts);
        for (GradedLayout& candidate : candidates_of(front, style, cases.size() > 1)) {
            if (!tried.insert(std::llround(1e3 * std::log(candidate.grade.cost))).second) {
                continue;
            }
            if (cases.size() > 1) {
                candidate.grade = smooth(candidate.layout, cases);
                work += count(candidate.layout.quads) * count(candidate.layout.drivers);
            }
            if (is_better(candidate.grade, best.grade)) {
                best = std::move(candidate);
            }
            if (best.grade.least_sine > style.enough[cases.size() > 1 ? 1 : 0] ||
                work > (best.grade.is_valid() ? most_work / 4 : most_work)) {
                return best;
            }
        }
    }
    return best;
}

} // namespace iganet
