#include "iganet/mesh/cuts.h"

#include <fmt/format.h>

#include "iganet/backend/backend.h"
#include "iganet/geometry/chart.h"
#include "iganet/geometry/probe.h"
#include "iganet/mesh/knot_plan.h"
#include "iganet/mesh/line_rule.h"

namespace iganet {
namespace {

/// The error that is aimed at in the integral of a term's size, in the cases that are tried. The
/// kink that a coefficient's jump gives the solution costs more accuracy than its integral does.
constexpr double source_tolerance = 4e-4;
constexpr double coefficient_tolerance = 4e-3;
/// With so many times that, there is a warning.
constexpr double shortfall_factor = 2.5;
/// A rule may have so many points in a case, or so many times those of the mesh; and so many
/// cells along an axis.
constexpr double max_rule_points = 3e6;
constexpr double max_rule_growth = 4;
constexpr int max_axis_cells = 16384;
/// The finest rule that another is held against has at most so many points, over all cases.
constexpr double max_reference_points = 2e8;
constexpr std::int64_t min_checked_cases = 3;
/// More halvings would bring a Gauss point onto a pole.
constexpr int max_rules = 34;
/// The total at a pole settles slowly, so its steps must be this much smaller.
constexpr double pole_tolerance_share = 0.1;
/// Cells that are so many times doubled from those that resolve a feature still see it.
constexpr int max_seeing_doublings = 2;
/// A longer formula gets fewer points.
constexpr double usual_formula_nodes = 200;
/// Where no such rule will do, a feature that stays in its place gets so many points.
constexpr double last_resort_points = 4e7;
/// A rule by rows aims at the tolerance over the elements along an axis, but at least over so many:
/// a finer mesh then shows its error. Several terms get so many tries at a common rule.
constexpr int min_row_tightening = 16;
constexpr int max_row_passes = 3;

/// By patch: the breakpoints along each axis.
using Cells = std::map<int, Cuts>;

/// The integral of a term's absolute value, on the patches that have cells.
class Totals {
public:
    Totals(const DataTerm& term, const FamilyBounds& family, std::vector<int> gauss_points)
        : term_(&term), family_(&family), gauss_points_(std::move(gauss_points)),
          coordinates_(symbols_in({term.formula}, Symbol::Kind::coordinate)) {}

    /// Those of the weak form, on all axes.
    [[nodiscard]] double points(const Cells& cells, bool where_it_varies = false) const {
        double sum = 0;
        for (const auto& [patch, axes] : cells) {
            double own = 1;
            for (int axis = 0; axis < count(axes); ++axis) {
                own *= where_it_varies && !varies_along(axis)
                           ? 1
                           : gauss_points_[axis] * (count(axes[axis]) - 1);
                own *= count(axes[axis]) > max_axis_cells + 1 ? HUGE_VAL : 1;
            }
            sum += own;
        }
        return sum;
    }

    /// [case], for the first so many.
    [[nodiscard]] at::Tensor operator()(const Cells& cells, std::int64_t cases) const {
        at::Tensor sum = at::zeros({cases}, at::kDouble);
        for (const Region& region : term_->regions) {
            if (cells.contains(region.patch)) {
                sum += on_region(region, cells.at(region.patch), cases);
            }
        }
        return sum;
    }

private:
    [[nodiscard]] bool varies_along(int axis) const {
        return axis == family_->geometry().time_axis()
                   ? coordinates_.rbegin()->index == physical_time
                   : coordinates_.begin()->index != physical_time;
    }

    [[nodiscard]] at::Tensor on_region(const Region& region, const Cuts& cells,
                                       std::int64_t cases) const {
        const Geometry& geometry = family_->geometry();
        TensorBasis basis;
        Grid grid;
        for (int axis = 0; axis < count(cells); ++axis) {
            basis.push_back(KnotVector::uniform(1, 1, cells[axis].front(), cells[axis].back()));
            grid.push_back(varies_along(axis) ? gauss_rule(KnotVector::through(1, cells[axis]),
                                                           gauss_points_[axis])
                                              : gauss_rule(basis.back(), 1));
        }
        grid = region.side ? restricted(grid, basis, *region.side) : grid;
        if (region.instant) {
            grid.back() = Rule::at({*region.instant});
        }
        const Chart chart =
            region.side ? Chart(geometry, *region.side) : Chart(geometry, region.patch);
        const Expr density = chart.measure() * call(Op::abs, chart.pull_back(term_->formula));
        const Probe::Family shape(geometry, region.patch);
        TensorBasis clock = constant_basis(shape.basis);
        clock.push_back(KnotVector::uniform(1, 1));
        std::vector<double> nets;
        for (std::int64_t row = 0; row < cases; ++row) {
            std::ranges::copy(Probe(shape, family_->cases().row(row)).homogeneous_points(),
                              std::back_inserter(nets));
        }
        const CaseTable& table = family_->cases();
        return backend_
            ->compile({grid, {shape.basis, clock}, {}, {Integral::of({density}, basis)}},
                      at::kDouble)(
                {to_tensor(table.values, {table.cases, table.parameters}, at::kDouble)
                     .narrow(0, 0, cases),
                 {to_tensor(nets, {cases, std::ssize(nets) / cases}, at::kDouble),
                  to_tensor(std::vector{0.0, 1.0}, {1, 2}, at::kDouble).expand({cases, 2})}})
            .integrals[0]
            .flatten();
    }

    const DataTerm* term_;
    const FamilyBounds* family_;
    std::vector<int> gauss_points_;
    std::set<Symbol> coordinates_;
    std::shared_ptr<Backend> backend_ = make_simd_backend();
};

/// With the cells halved that meet one of the stretches.
std::vector<double> halved_in(const std::vector<double>& ends,
                              const std::vector<Stretch>& stretches, int axis) {
    std::vector<bool> is_met(ends.size());
    for (const Stretch& stretch : stretches) {
        for (auto end = std::upper_bound(ends.begin() + 1, ends.end(), stretch.range.low);
             stretch.axis == axis && end != ends.end() && end[-1] < stretch.range.high; ++end) {
            is_met[end - ends.begin()] = true;
        }
    }
    std::vector<double> result;
    for (int i = 0; i < count(ends); ++i) {
        if (is_met[i]) {
            result.push_back(std::midpoint(ends[i - 1], ends[i]));
        }
        result.push_back(ends[i]);
    }
    return result;
}

/// Ever finer rules for a term, from that which the problem has.
class RuleSequence {
public:
    RuleSequence(const Features& features, const std::vector<TensorBasis>& meshes,
                 const Resolution& resolution)
        : stretches_(features.rough) {
        for (const auto& [patch, narrow] : features.narrow) {
            for (const Stretch& stretch : narrow) {
                // Wider features are as smooth as the solution, for the mesh's error to show.
                if (stretch.size < longest_element(meshes[patch][stretch.axis], stretch.range)) {
                    stretches_[patch].push_back(stretch);
                    limits_[{patch, stretch.axis}].insert(
                        {stretch.range.low, stretch.range.high, stretch.size, 1e6});
                }
            }
        }
        for (const auto& [patch, stretches] : stretches_) {
            for (const KnotVector& axis : cells_of(meshes[patch], resolution.cuts[patch])) {
                first_[patch].push_back(axis.breakpoints());
            }
        }
    }

    [[nodiscard]] const Cells& first() const { return first_; }

    /// With cells as small as the features, times `slack`.
    [[nodiscard]] Cells resolving(double slack) const {
        Cells cells = first_;
        for (const auto& [key, limits] : limits_) {
            std::vector<double>& ends = cells[key.first][key.second];
            ends = bisected(ends, limits, slack, max_axis_cells + 1);
        }
        return cells;
    }

    [[nodiscard]] Cells after(Cells cells) const {
        for (auto& [patch, axes] : cells) {
            for (int axis = 0; axis < count(axes); ++axis) {
                axes[axis] = halved_in(axes[axis], stretches_.at(patch), axis);
            }
        }
        return cells;
    }

private:
    std::map<int, std::vector<Stretch>> stretches_;
    std::map<std::pair<int, int>, std::set<SizeLimit>> limits_;
    Cells first_;
};

/// In the case where it is largest; zero where there is nothing to integrate.
double relative_gap(const at::Tensor& total, const at::Tensor& reference) {
    const at::Tensor own = total.narrow(0, 0, reference.size(0));
    return ((own - reference).abs() / own.maximum(reference)).nan_to_num(0, 0).max().item<double>();
}

/// As a multiple of a usual formula's.
double cost_of(const DataTerm& term) {
    return std::max(1.0, count(postorder({term.formula})) / usual_formula_nodes);
}

double tolerance_of(const DataTerm& term) {
    return term.role == DataTerm::Role::coefficient ? coefficient_tolerance : source_tolerance;
}

/// The first rule of a sequence that will do, or else the last that can be afforded.
struct ChosenRule {
    Cells cells;                 ///< none if the problem's own will do
    std::optional<double> error; ///< if it will not do; infinite if that is unknown
};

ChosenRule choose_rule(const Features& features, const std::vector<TensorBasis>& meshes,
                       const FamilyBounds& family, const Resolution& resolution,
                       double max_points) {
    const RuleSequence sequence(features, meshes, resolution);
    if (sequence.first().empty()) {
        return {};
    }
    const DataTerm& term = features.term;
    const Totals totals(term, family, resolution.quadrature);
    const double tolerance = tolerance_of(term);
    const double most =
        std::max(max_points / cost_of(term), max_rule_growth * totals.points(sequence.first()));
    int doublings = 0;
    while (totals.points(sequence.resolving(std::exp2(doublings))) > most) {
        ++doublings;
    }
    std::int64_t cases = is_moving(term, family) ? family.cases().cases : 1;
    std::vector<Cells> rules = {sequence.first()};
    std::vector<at::Tensor> values = {totals(rules[0], cases)};
    // The error of a cut is erratic, so two rules in a row must agree with the next.
    const int needed = features.rough.empty() ? 1 : 2;
    const bool has_poles = std::ranges::any_of(
        features.sightings, [](const Sighting& sighting) { return !sighting.poles.empty(); });
    int agreeing = 0;
    for (Cells next = sequence.resolving(std::exp2(doublings)); agreeing < needed;
         next = sequence.after(std::move(next))) {
        const double affordable =
            max_reference_points / (cost_of(term) * totals.points(next, true));
        if (next == rules.back() && rules.size() == 1) {
            continue;
        }
        if (affordable < static_cast<double>(std::min(cases, min_checked_cases)) ||
            count(rules) == max_rules) {
            break;
        }
        cases = std::min(cases, static_cast<std::int64_t>(affordable));
        const bool is_resolved = rules.size() > 1 || sequence.resolving(1) == rules[0];
        values.push_back(totals(rules.emplace_back(next), cases));
        const bool agrees = relative_gap(values.end()[-2], values.back()) <
                            (has_poles ? pole_tolerance_share : 1) * tolerance;
        agreeing = agrees && is_resolved ? agreeing + 1 : 0;
    }
    int chosen = count(rules) - 1;
    while (chosen > 0 && (totals.points(rules[chosen]) > most ||
                          relative_gap(values[chosen - 1], values.back()) < tolerance)) {
        --chosen;
    }
    const double error =
        relative_gap(values[std::min(chosen, std::max(0, count(rules) - 2))], values.back());
    // A rule that has missed a thin feature may well agree with the next.
    const bool is_blind = doublings > max_seeing_doublings ||
                          std::ranges::any_of(features.sightings, [](const Sighting& sighting) {
                              return sighting.too_intricate.has_value();
                          });
    return {chosen > 0 ? rules[chosen] : Cells(),
            is_blind
                ? HUGE_VAL
                : (error > shortfall_factor * tolerance ? std::optional(error) : std::nullopt)};
}

void add_cells(const Cells& cells, Resolution& resolution) {
    for (const auto& [patch, axes] : cells) {
        for (int axis = 0; axis < count(axes); ++axis) {
            std::ranges::copy(axes[axis], std::back_inserter(resolution.cuts[patch][axis]));
        }
    }
}

/// At the switches along parametric lines that have no knot.
void add_line_cuts(const Features& features, const std::vector<TensorBasis>& meshes,
                   Resolution& resolution) {
    for (const auto& [patch, lines] : features.lines) {
        for (const SwitchLine& line : lines) {
            const std::vector<double>& knots = meshes[patch][line.axis].knots();
            if (*std::ranges::lower_bound(knots, line.at - line.slack) > line.at + line.slack) {
                resolution.cuts[patch][line.axis].push_back(line.at);
            }
        }
    }
}

/// One rule by rows for all these terms; none if there is no such rule that can be afforded.
std::optional<Cells> rule_by_rows(const std::vector<const Features*>& features,
                                  const std::vector<TensorBasis>& meshes,
                                  const FamilyBounds& family, const Resolution& resolution) {
    std::vector<std::pair<const DataTerm*, Region>> parts;
    Cells cells;
    for (const Features* one : features) {
        if (is_moving(one->term, family) || one->narrow.empty()) {
            return std::nullopt;
        }
        for (const auto& [patch, axes] : Cells(RuleSequence(*one, meshes, resolution).first())) {
            cells[patch] = axes;
        }
        for (const Region& region : one->term.regions) {
            if (one->narrow.contains(region.patch)) {
                parts.emplace_back(&one->term, region);
            }
        }
    }
    // The cuts for one term may move the rows of another.
    for (int pass = 0; pass < max_row_passes; ++pass) {
        bool is_settled = true;
        for (std::set<int> seen; const auto& [term, region] : parts) {
            Cuts& own = cells.at(region.patch);
            const Cuts before = own;
            const double tolerance =
                tolerance_of(*term) /
                std::max(min_row_tightening, meshes[region.patch].front().elements());
            if (!cut_along_rows(*term, region, family, resolution.quadrature, tolerance, own) ||
                Totals(*term, family, resolution.quadrature).points(cells) > last_resort_points) {
                return std::nullopt;
            }
            is_settled = (seen.insert(region.patch).second || own == before) && is_settled;
        }
        if (is_settled) {
            return cells;
        }
    }
    return std::nullopt;
}

std::string shortfall_of(const Features& features, const FamilyBounds& family, double error) {
    const Sighting& first = features.sightings.front();
    const Point& place = !first.peaks.empty()   ? first.peaks.front().physical
                         : !first.poles.empty() ? first.poles.front().physical
                         : first.lines.empty()  ? first.too_intricate.value_or(first.cut_place)
                                                : first.lines.front().physical;
    return fmt::format(
        "{} has detail that the quadrature cannot afford to follow{}, so its total {}; give "
        "that part patches of its own, or widen it",
        features.term.place, family.describe(place, first.row, is_moving(features.term, family)),
        std::isinf(error) ? "may be far off" : fmt::format("is off by about {:.2g}%", 100 * error));
}

} // namespace

void add_cuts(const std::vector<Features>& features, const std::vector<TensorBasis>& meshes,
              const FamilyBounds& family, Resolution& resolution) {
    const Cuts none(meshes.front().size());
    resolution.cuts.resize(meshes.size(), none);
    std::vector<const Features*> hard;
    std::vector<ChosenRule> fallbacks;
    for (const Features& one : features) {
        if (!one.term.is_integrated()) {
            continue;
        }
        add_line_cuts(one, meshes, resolution);
        if (ChosenRule rule = choose_rule(one, meshes, family, resolution, max_rule_points);
            rule.error) {
            hard.push_back(&one);
            fallbacks.push_back(std::move(rule));
        } else {
            add_cells(rule.cells, resolution);
        }
    }
    if (const auto cells =
            hard.empty() ? std::nullopt : rule_by_rows(hard, meshes, family, resolution)) {
        add_cells(*cells, resolution);
        resolution.has_cuts_by_rows = true;
        hard.clear();
    }
    for (int i = 0; i < count(hard); ++i) {
        const ChosenRule dear =
            is_moving(hard[i]->term, family)
                ? fallbacks[i]
                : choose_rule(*hard[i], meshes, family, resolution, last_resort_points);
        add_cells((dear.error ? fallbacks[i] : dear).cells, resolution);
        if (dear.error) {
            resolution.shortfalls.push_back(
                shortfall_of(*hard[i], family, fallbacks[i].error.value_or(0)));
        }
    }
    for (Cuts& axes : resolution.cuts) {
        for (std::vector<double>& cuts : axes) {
            std::ranges::sort(cuts);
            cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
        }
    }
    if (std::ranges::count(resolution.cuts, none) == count(meshes)) {
        resolution.cuts.clear();
    }
}

} // namespace iganet
