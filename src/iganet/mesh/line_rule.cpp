#include "iganet/mesh/line_rule.h"

#include <numeric>

#include "iganet/geometry/chart.h"
#include "iganet/mesh/formula_bounds.h"
#include "iganet/mesh/knot_plan.h"
#include "iganet/mesh/patch_window.h"
#include "iganet/spline/quadrature.h"

namespace iganet {
namespace {

/// The rows that may be surveyed along one axis.
constexpr int max_surveyed_rows = 40000;
/// A cell across the rows is held against so many pieces of it; fewer if there are several such
/// axes.
constexpr int checking_pieces = 8;
constexpr int checking_pieces_of_many = 2;
/// The Gauss points for a smooth piece of a row.
constexpr int row_gauss_points = 4;

/// The rows of points along one axis of a window.
class RowRule {
public:
    RowRule(const FormulaBounds& bounds, PatchWindow& window, std::vector<int> across, int axis,
            const std::vector<int>& gauss_points, Cuts cells)
        : bounds_(&bounds), window_(&window), across_(std::move(across)), axis_(axis),
          gauss_points_(&gauss_points), cells_(std::move(cells)) {
        std::erase(across_, axis);
    }

    /// Splits the cells across the rows. Gives the total of the term's size, if that settles.
    std::optional<double> settle(double tolerance) {
        while (count(rows_) < max_surveyed_rows && !is_too_intricate_ &&
               checking_pieces * size_of(grid_across(axis_, 1)) < max_surveyed_rows) {
            Cuts next = cells_;
            double total = 0;
            for (const int axis : across_) {
                const std::vector<double> own = totals(axis, 1);
                std::vector<double> errors =
                    totals(axis, across_.size() == 1 ? checking_pieces : checking_pieces_of_many);
                total = std::reduce(errors.begin(), errors.end());
                std::ranges::transform(errors, own, errors.begin(),
                                       [](double a, double b) { return std::abs(a - b); });
                const double allowed = tolerance * total / count(across_);
                const double worst = std::ranges::max(errors);
                for (int i = 0;
                     i < count(errors) && std::reduce(errors.begin(), errors.end()) > allowed;
                     ++i) {
                    if (errors[i] > 0.2 * worst) {
                        next[axis].push_back(std::midpoint(cells_[axis][i], cells_[axis][i + 1]));
                    }
                }
                std::ranges::sort(next[axis]);
            }
            if (next == cells_) {
                return is_too_intricate_ || count(rows_) >= max_surveyed_rows
                           ? std::nullopt
                           : std::optional(total);
            }
            cells_ = std::move(next);
        }
        return std::nullopt;
    }

    /// With the cuts of all rows.
    [[nodiscard]] Cuts cells() {
        std::set<SizeLimit> limits;
        std::vector<double> switches;
        const Grid grid = grid_across(axis_, 1);
        for (std::int64_t i = 0; i < size_of(grid); ++i) {
            const Row& row = row_at(point_of(grid, i));
            limits.insert(row.limits.begin(), row.limits.end());
            std::ranges::copy(row.switches, std::back_inserter(switches));
        }
        Cuts result = cells_;
        result[axis_] =
            with_switches(bisected(cells_[axis_], limits, 1, max_surveyed_rows), switches);
        return result;
    }

private:
    struct Row {
        std::vector<double> switches;
        std::set<SizeLimit> limits;
        double total = 0;
    };

    /// Those that are one but for rounding count once.
    static std::vector<double> with_switches(const std::vector<double>& ends,
                                             const std::vector<double>& switches) {
        std::set<double> all(ends.begin(), ends.end());
        const double slack = 1e-12 * (ends.back() - ends.front());
        for (const double at : switches) {
            if (*all.lower_bound(at - slack) > at + slack) {
                all.insert(at);
            }
        }
        return {all.begin(), all.end()};
    }

    const Row& row_at(const Point& point) {
        const auto [entry, is_new] = rows_.try_emplace(point);
        Row& row = entry->second;
        if (!is_new || count(rows_) > max_surveyed_rows || is_too_intricate_) {
            return row;
        }
        window_->narrow_to(axis_, point);
        const Sighting seen = survey(*bounds_, *window_, DataTerm::Role::source);
        is_too_intricate_ = seen.too_intricate.has_value();
        std::ranges::transform(seen.lines, std::back_inserter(row.switches), &SwitchLine::at);
        for (const Stretch& peak : seen.peaks) {
            row.limits.insert({peak.range.low, peak.range.high, peak.size, 1e6});
        }
        const Rule rule = gauss_rule(
            KnotVector::through(
                1, with_switches(bisected(window_->knots(axis_), row.limits, 1, max_surveyed_rows),
                                 row.switches)),
            row_gauss_points);
        Point at = point;
        for (int i = 0; i < count(rule.points); ++i) {
            at[axis_] = rule.points[i];
            row.total +=
                rule.weights[i] * std::abs(bounds_->values_at(window_->image(at))[bounds_->root()]);
        }
        return row;
    }

    /// The starts of the rows, with the cells of one axis in so many pieces.
    [[nodiscard]] Grid grid_across(int split_axis, int pieces) const {
        Grid grid;
        for (int axis = 0; axis < count(cells_); ++axis) {
            const KnotVector cells = KnotVector::through(1, cells_[axis]);
            grid.push_back(std::ranges::count(across_, axis) == 0
                               ? Rule::at({window_->whole().low[axis]})
                               : gauss_rule(axis == split_axis
                                                ? cells.subdivided(pieces * cells.elements())
                                                : cells,
                                            (*gauss_points_)[axis]));
        }
        return grid;
    }

    /// [cell of an axis across].
    std::vector<double> totals(int axis, int pieces) {
        const Grid grid = grid_across(axis, pieces);
        const std::vector<int> shape = shape_of(grid);
        std::vector<double> sums(cells_[axis].size() - 1);
        for (std::int64_t i = 0; i < size_of(grid); ++i) {
            const auto index = unflatten(i, shape);
            double weight = 1;
            for (const int other : across_) {
                weight *= grid[other].weights[index[other]];
            }
            sums[index[axis] / (pieces * (*gauss_points_)[axis])] +=
                weight * row_at(point_of(grid, i)).total;
        }
        return sums;
    }

    const FormulaBounds* bounds_;
    PatchWindow* window_;
    std::vector<int> across_;
    int axis_;
    const std::vector<int>* gauss_points_;
    Cuts cells_;
    std::map<Point, Row> rows_;
    bool is_too_intricate_ = false;
};

double count_cells(const Cuts& cells) {
    return std::accumulate(
        cells.begin(), cells.end(), 1.0,
        [](double product, const std::vector<double>& ends) { return product * count(ends); });
}

} // namespace

bool cut_along_rows(const DataTerm& term, const Region& region, const FamilyBounds& family,
                    const std::vector<int>& gauss_points, double tolerance, Cuts& cells) {
    FormulaBounds bounds(term.formula);
    bounds.enter_case(family, 0);
    const Program position(Chart(family.geometry(), region.patch).position());
    const std::vector<double> parameters = family.cases().row(0);
    std::vector<std::pair<double, Cuts>> rules; // each with its total
    for (int side = 0;; ++side) {
        PatchWindow window(family.geometry(), region, position, parameters,
                           symbols_in({term.formula}, Symbol::Kind::coordinate));
        const std::vector<int> axes = window.axes();
        if (side == count(axes)) {
            break;
        }
        RowRule rule(bounds, window, axes, axes[side], gauss_points, cells);
        if (const auto total = rule.settle(tolerance)) {
            rules.emplace_back(*total, rule.cells());
        }
    }
    if (rules.empty()) {
        return false;
    }
    // Rows can miss a part that runs nearly along them, which only ever lowers the total.
    const double largest = std::ranges::max(rules).first;
    std::erase_if(rules, [&](const auto& rule) { return rule.first < (1 - tolerance) * largest; });
    cells = std::ranges::min(rules, {}, [](const auto& rule) {
                return count_cells(rule.second);
            }).second;
    return true;
}

} // namespace iganet
