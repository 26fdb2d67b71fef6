#include "iganet/query/mesh_refinement.h"

#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "iganet/backend/out_of_memory.h"
#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/check/case_checker.h"
#include "iganet/mesh/fit.h"
#include "iganet/mesh/remesh.h"
#include "iganet/solve/refinement_indicator.h"
#include "iganet/solve/strategy.h"

namespace iganet {
namespace {

/// The cases of a family that must meet its tolerances, and the share of those that they must meet,
/// which leaves room for the cases between them.
constexpr std::int64_t family_cases = 48;
constexpr double family_margin = 0.8;
/// The rounds start with so many of the cases. When those pass, so many of the worst others join.
constexpr std::int64_t first_cases = 6;
constexpr std::int64_t joining_cases = 3;
/// The cases whose errors decide where a round refines.
constexpr std::int64_t steering_cases = 3;
constexpr int max_refinement_rounds = 60;
/// A round splits the elements that hold this share of each indicator (Doerfler's marking). One
/// that holds the second alone is split in four.
constexpr double marked_share = 0.75;
constexpr double dominant_share = 0.2;
/// The fields that a quantity comes from count at least this much, beside the worst.
constexpr double min_field_weight = 0.05;
/// The degree is raised in place of splitting more than this share of the elements, if the error is
/// so many times too large; up to this degree, and only for as long as that gains the last factor.
constexpr double broad_share = 0.3;
constexpr double min_excess_for_degree = 4;
constexpr int max_raised_degree = 6;
constexpr double min_gain_of_degree = 2;
/// An error that keeps this share has not fallen. After so many such rounds, there is no hope.
constexpr double stalled_share = 0.8;
constexpr int max_stalled_rounds = 10;
/// After each so many, all elements are split, unless the quantity is growing.
constexpr int polluted_rounds = 3;
/// It is singular if the shortest element has meanwhile shrunk by this factor, and a quantity has
/// grown by the second, with a lower power of the first than an unresolved layer would give.
constexpr double singular_shrinkage = 200;
constexpr double singular_growth = 1.05;
constexpr double max_singular_exponent = 0.8;
/// No element gets shorter than this share of its axis.
constexpr double shortest_element_share = 1e-10;

double shortest_element(const Space& space) {
    double least = 1;
    for (const TensorBasis& mesh : space.meshes()) {
        for (const KnotVector& axis : mesh) {
            const std::vector<double> ends = axis.breakpoints();
            for (int i = 1; i < count(ends); ++i) {
                least = std::min(least, (ends[i] - ends[i - 1]) / (axis.high() - axis.low()));
            }
        }
    }
    return least;
}

/// The solvers of one mesh.
struct Stage {
    Stage(const Discretisation& mesh, const CaseTable& cases, const FunctionFormulas& formulas)
        : solver(make_solver(make_system(mesh, CaseChecker(mesh).check(cases).may_be_indefinite),
                             cases, workload::Solves{cases, static_cast<double>(cases.cases)})),
          estimate(solver, cases, formulas) {}

    [[nodiscard]] MeshErrors errors(const CaseTable& cases,
                                    const MeshError::Options& options) const {
        const Batch batch = solver.discretisation().batch(cases);
        return estimate(batch, solver.initial_guess(batch), options);
    }

    Solver solver;
    MeshError estimate;
};

/// How one error has fared since it last fell.
struct Streak {
    double excess = HUGE_VAL;
    double value = 0;
    double element = 1;
    int rounds = 0;
};

class Refinement {
public:
    Refinement(const Discretisation& start, const Cases& cases, const FunctionFormulas& formulas,
               const Tolerances& tolerances, std::string_view option, double margin)
        : start_(start), mesh_(start), classes_(start.problem()), cases_(&cases),
          formulas_(&formulas), field_tolerance_(tolerances.field),
          tolerances_(by_position(start.problem(), tolerances, option)),
          option_(fmt::format("{} {}", option, describe(tolerances))),
          working_(cases.spread(first_cases)), streaks_(1 + start.problem().quantities.size()) {
        if (field_tolerance_) {
            *field_tolerance_ *= margin;
        }
        for (auto& entry : tolerances_) {
            entry.second *= margin;
        }
    }

    Refined run() {
        Discretisation last = mesh_; // whose errors have been measured
        try {
            for (int round = 0; round < max_refinement_rounds && !failure_; ++round) {
                const std::optional<Problem> next = after_round();
                last = mesh_;
                if (!next) {
                    return {mesh_, failure_};
                }
                mesh_ = mesh_.for_problem(*next);
            }
            fail("the error does not fall far enough in " +
                 counted(max_refinement_rounds, "round"));
        } catch (const std::exception& error) {
            const bool is_limit = dynamic_cast<const InputError*>(&error) != nullptr;
            if (worst_.empty() || !(is_limit || is_out_of_memory(error))) {
                throw;
            }
            const bool is_stalled = streaks_[worst_column_].rounds > 1;
            fail(fmt::format(
                "{} before the mesh is fine enough{}{}",
                is_limit && std::string_view(error.what()).find("memory") == std::string_view::npos
                    ? "a limit is reached"
                    : "memory runs out",
                is_stalled ? "; as the error had stopped falling, it may be singular" : "",
                is_limit ? fmt::format(" ({})", error.what()) : ""));
        }
        return {last, failure_};
    }

private:
    [[nodiscard]] CaseTable here(const CaseTable& cases) const {
        return convert_cases(cases, start_.problem(), mesh_.problem(), *formulas_);
    }

    void fail(const std::string& cause) {
        failure_ = fmt::format("{}: {}. With {}, {}", option_, cause,
                               counted(measured_unknowns_, "unknown"), worst_);
    }

    /// [case, 1 + quantity]: each error over its tolerance; 0 for those that have none.
    [[nodiscard]] at::Tensor excess_of(const MeshErrors& errors) const {
        const at::Tensor excess = at::zeros({errors.field.size(0), count(streaks_)}, at::kDouble);
        if (field_tolerance_) {
            excess.select(1, 0).copy_(errors.rise.amax(1).maximum(errors.field) /
                                      *field_tolerance_);
        }
        for (const auto& [position, tolerance] : tolerances_) {
            excess.select(1, 1 + position).copy_(errors.quantities.select(1, position) / tolerance);
        }
        return excess;
    }

    [[nodiscard]] std::string name_of(int column) const {
        return column == 0 ? "the solution" : mesh_.problem().quantities[column - 1].name;
    }

    /// The cases that still miss once the rate of convergence has been confirmed. The worst few
    /// come back; they have the layout of the start.
    [[nodiscard]] CaseTable stragglers(const Stage& stage) const {
        std::multimap<double, std::vector<double>, std::greater<>> worst;
        const std::int64_t chunk = mesh_.cases_at_once();
        for (std::int64_t first = 0; first < cases_->size(); first += chunk) {
            const CaseTable part = cases_->slice(first, chunk);
            const std::vector<double> excess =
                to_vector(excess_of(stage.errors(here(part), {})).nan_to_num(0).amax(1));
            for (int row = 0; row < count(excess); ++row) {
                if (excess[row] > 1) {
                    worst.emplace(excess[row], part.row(row));
                }
                if (count(worst) > joining_cases) {
                    worst.erase(std::prev(worst.end()));
                }
            }
        }
        CaseTable table;
        for (const auto& entry : worst) {
            table.append(entry.second);
        }
        return table;
    }

    /// The next mesh; none if this one will do, or none would.
    std::optional<Problem> after_round() {
        const Stage stage(mesh_, here(working_), *formulas_);
        std::vector<MeshError::Finer> finer;
        const auto measure = [&](bool confirms) {
            finer.clear();
            return stage.errors(here(working_), {confirms, [&](const MeshError::Finer& part) {
                                                     finer.push_back(part);
                                                 }});
        };
        MeshErrors errors = measure(false);
        if (!any_of(excess_of(errors) > 1) && !any_of(excess_of(errors).isnan())) {
            const CaseTable more = stragglers(stage);
            for (std::int64_t row = 0; row < more.cases; ++row) {
                if (!std::ranges::search(working_.values, more.row(row)) &&
                    working_.parameters > 0) {
                    working_.append(more.row(row));
                }
            }
            errors = more.cases > 0 ? measure(true) : errors;
        }
        const at::Tensor excess = excess_of(errors);
        note_progress(errors, excess);
        if (failure_ || all_of(excess <= 1)) {
            return std::nullopt;
        }
        return refined(errors, excess, finer);
    }

    void note_progress(const MeshErrors& errors, const at::Tensor& excess) {
        const auto worst = excess.nan_to_num(HUGE_VAL).argmax().item<std::int64_t>();
        const std::int64_t row = worst / excess.size(1);
        worst_column_ = static_cast<int>(worst % excess.size(1));
        const auto largest = excess[row][worst_column_].item<double>();
        const std::string in_case = for_case(start_.problem().parameters, working_.row(row));
        measured_unknowns_ = mesh_.space().unknowns();
        worst_ = fmt::format("the mesh error of {} is {:.2e}{}", name_of(worst_column_),
                             largest * (worst_column_ == 0 ? field_tolerance_.value_or(0)
                                        : tolerances_.contains(worst_column_ - 1)
                                            ? tolerances_.at(worst_column_ - 1)
                                            : 0),
                             in_case);
        spdlog::info("mesh      {} of degree {}: {}", counted(measured_unknowns_, "unknown"),
                     fmt::join(mesh_.problem().resolution.degree, " x "), worst_);
        const double element = shortest_element(mesh_.space());
        for (int column = 0; column < count(streaks_) && !std::isnan(largest); ++column) {
            const auto [most, at] = excess.select(1, column).max(0);
            const double value =
                column == 0
                    ? 0
                    : std::abs(errors.values[at.item<std::int64_t>()][column - 1].item<double>());
            follow(column, {most.item<double>(), value, element});
        }
        // A finer mesh may be all that a failed solve needs.
        if (std::isnan(largest) && ++unsolved_rounds_ > 2) {
            fail(errors.field[row].isnan().item<bool>()
                     ? "a case cannot be solved"
                     : name_of(worst_column_) + " is not a number");
        }
    }

    void follow(int column, const Streak& now) {
        Streak& streak = streaks_[column];
        if (now.excess <= 1 || now.excess < stalled_share * streak.excess) {
            streak = now;
            return;
        }
        const double shrinkage = streak.element / now.element;
        const double growth = now.value / streak.value;
        const bool has_power_law =
            column == 0 ||
            (growth > singular_growth && growth < std::pow(shrinkage, max_singular_exponent));
        if ((++streak.rounds > 2 && shrinkage > singular_shrinkage && has_power_law) ||
            now.element < shortest_element_share) {
            fail(fmt::format(
                "{} is singular: it does not settle, though the shortest element has shrunk {:.0f} "
                "times{}. "
                "Round the corner or spread the load, or ask for a mean or a value further away",
                name_of(column), shrinkage,
                column == 0 ? ""
                            : fmt::format(", and has gone from {:.6g} to {:.6g}", streak.value,
                                          now.value)));
        } else if (streak.rounds >= max_stalled_rounds) {
            fail(fmt::format("the error of {} has stopped falling: it is singular, or the "
                             "tolerance is below what rounding "
                             "and the solves allow",
                             name_of(column)));
        }
        is_polluted_ =
            is_polluted_ || (streak.rounds % polluted_rounds == 0 && !(growth > singular_growth));
    }

    /// Asks for the elements to be split that hold most of an indicator.
    static void mark(const RefinementIndicator::Shares& shares, std::vector<int>& pieces) {
        std::vector<int> order(shares.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(), [&](int i) { return shares[i]; });
        const double total = std::reduce(shares.begin(), shares.end());
        double sum = 0;
        double last = 0;
        for (const int i : order) {
            // Mirror images go together.
            if (!(shares[i] > 0) || (sum >= marked_share * total && shares[i] < 0.99 * last)) {
                break;
            }
            last = sum < marked_share * total ? shares[i] : last;
            sum += shares[i];
            pieces[i] = std::max(pieces[i],
                                 shares[i] > dominant_share * total && count(shares) > 8 ? 4 : 2);
        }
    }

    void mark_case(const RefinementIndicator& indicator, const MeshError::Finer& finer,
                   std::int64_t row, const MeshErrors& errors, const std::vector<double>& excess,
                   std::vector<int>& pieces) const {
        const Batch one = finer.batch.slice(row - finer.first, 1);
        const at::Tensor solution = finer.coefficients.narrow(0, row - finer.first, 1);
        const std::vector<double> weights = to_vector(errors.rise[row] / errors.rise[row].max());
        RefinementIndicator::Shares global(pieces.size());
        for (int field = 0;
             const auto& shares : indicator.of_fields(*finer.solver, one, solution)) {
            const double weight = std::fmax(weights[field++], min_field_weight);
            std::ranges::transform(global, shares, global.begin(), [&](double sum, double share) {
                return sum + weight * weight * share;
            });
        }
        std::vector<RefinementIndicator::Shares> local;
        bool needs_global = excess[0] > 1;
        for (const auto& [position, tolerance] : tolerances_) {
            if (excess[1 + position] > 1) {
                if (local.empty()) {
                    local = indicator.of_quantities(*finer.quantities, one, solution);
                }
                // What the surplus at the quantity itself does not explain comes from elsewhere.
                const double explained =
                    std::reduce(local[position].begin(), local[position].end()) / tolerance;
                if (explained > 0.25 * excess[1 + position]) {
                    mark(local[position], pieces);
                }
                needs_global = needs_global || explained < 0.75 * excess[1 + position] ||
                               streaks_[1 + position].rounds > 0;
            }
        }
        if (needs_global) {
            mark(global, pieces);
        }
    }

    /// Whether to raise the degree in time, or in space, in place of splitting elements there.
    bool prefers_degree(bool in_time, const Splits& splits, double excess) {
        const Problem& problem = mesh_.problem();
        double marked = 0;
        double all = 0;
        int degree = 0;
        for (int number = 0; number < classes_.size(); ++number) {
            if (const int axis = classes_[number].members.front().axis;
                (axis == problem.geometry.time_axis()) == in_time) {
                all += count(splits[number]);
                marked += static_cast<double>(count(splits[number]) -
                                              std::ranges::count(splits[number], 1));
                degree = std::max(degree, problem.resolution.degree[axis]);
            }
        }
        const bool has_failed =
            excess >
            std::exchange(excess_at_raise_.at(in_time ? 1 : 0), HUGE_VAL) / min_gain_of_degree;
        if (has_failed || marked <= broad_share * all || excess < min_excess_for_degree ||
            degree >= max_raised_degree) {
            return false;
        }
        excess_at_raise_.at(in_time ? 1 : 0) = excess;
        return true;
    }

    Problem refined(const MeshErrors& errors, const at::Tensor& excess,
                    const std::vector<MeshError::Finer>& finer) {
        const RefinementIndicator indicator(mesh_, finer.front().solver->discretisation(),
                                            classes_);
        std::vector<int> pieces(indicator.starts().back(), 1);
        const auto [most, rows] = excess.amax(1).topk(std::min(steering_cases, excess.size(0)));
        for (const double number : to_vector(rows.masked_select(most > 1))) {
            const auto row = static_cast<std::int64_t>(number);
            mark_case(indicator, finer[row / finer.front().batch.size()], row, errors,
                      to_vector(excess[row]), pieces);
        }
        if (std::ranges::max(pieces) == 1 || std::exchange(is_polluted_, false)) {
            std::ranges::fill(pieces, 2);
        }
        Splits splits;
        for (int number = 0; number < classes_.size(); ++number) {
            splits.emplace_back(pieces.begin() + indicator.starts()[number],
                                pieces.begin() + indicator.starts()[number + 1]);
        }
        std::vector<bool> raised;
        for (const bool in_time : {false, true}) {
            if (prefers_degree(in_time, splits, most[0].item<double>())) {
                raised.push_back(in_time);
                for (int number = 0; number < classes_.size(); ++number) {
                    if ((classes_[number].members.front().axis ==
                         mesh_.problem().geometry.time_axis()) == in_time) {
                        std::ranges::fill(splits[number], 1);
                    }
                }
            }
        }
        Problem next = with_elements_split(mesh_.problem(), classes_, splits);
        for (const bool in_time : raised) {
            next = with_degree_raised(next, in_time);
        }
        return with_cuts_renewed(next);
    }

    Discretisation start_;
    Discretisation mesh_;
    AxisClasses classes_;
    const Cases* cases_;
    const FunctionFormulas* formulas_;
    std::optional<double> field_tolerance_;
    std::map<int, double> tolerances_;
    std::string option_;
    CaseTable working_;
    std::vector<Streak> streaks_; ///< [1 + quantity]
    std::array<double, 2> excess_at_raise_{HUGE_VAL, HUGE_VAL};
    /// Whether an error has not followed the local refinement, so that it comes from elsewhere.
    bool is_polluted_ = false;
    int unsolved_rounds_ = 0;
    int worst_column_ = 0;
    std::int64_t measured_unknowns_ = 0;
    std::string worst_; ///< the last word on the largest error
    std::optional<std::string> failure_;
};

/// Gives all ranks the list of the first.
template <class List> void take_from_first(List& list, const Ranks& ranks) {
    list.resize(ranks.of_first(list.size()));
    ranks.broadcast(std::as_writable_bytes(std::span(list)));
}

} // namespace

Refined refine_mesh(const Discretisation& start, const Cases& cases,
                    const FunctionFormulas& formulas, const Tolerances& tolerances,
                    std::string_view option, const Ranks& ranks, double margin) {
    std::vector<double> packed;
    std::string failure;
    ranks.on_first([&] {
        const Refined found = Refinement(start, cases, formulas, tolerances, option, margin).run();
        Resolution resolution = found.discretisation.problem().resolution;
        resolution.meshes = found.discretisation.space().meshes();
        resolution.is_verified = !found.failure;
        packed = resolution.packed();
        failure = found.failure.value_or("");
    });
    take_from_first(packed, ranks);
    take_from_first(failure, ranks);
    Problem problem = start.problem();
    problem.resolution.unpack(packed, count(problem.geometry.patches));
    lay_out_functions(problem);
    return {start.for_problem(problem), failure.empty() ? std::nullopt : std::optional(failure)};
}

Discretisation refined_for_family(const Discretisation& start, const Ranks& ranks) {
    const Problem& problem = start.problem();
    const Tolerances& tolerances = problem.resolution.tolerances;
    if (tolerances.empty()) {
        return start;
    }
    const CaseTable cases = screening_cases(problem.parameters, family_cases);
    const Refined refined = refine_mesh(start, Cases(cases), {}, tolerances, "space.tolerance",
                                        ranks, cases.cases > 1 ? family_margin : 1);
    if (refined.failure) {
        throw RunError(*refined.failure);
    }
    return refined.discretisation;
}

} // namespace iganet
