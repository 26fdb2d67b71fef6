#include "iganet/mesh/transients.h"

#include "iganet/mesh/patch_window.h"

#include "iganet/formula/materials.h"
#include "iganet/geometry/chart.h"
#include "iganet/geometry/probe.h"
#include "iganet/physics/jumps.h"
#include "iganet/physics/materials.h"

namespace iganet {
namespace {

/// The first element after an event is this share of the time to the next, and of a usual element.
constexpr double first_element_share = 0.25;
/// The same after initial values that jump, or for a quantity whose time may be the start.
constexpr double sharp_start_share = 1.0 / 64;
/// SizeLimit::slope in time.
constexpr double time_slope = 0.7;
/// The element after a jump spoils the value at it, by the root of its length. Where that value is
/// wanted, the first is this share of the time before, and the next grow fast.
constexpr double asked_event_share = 1.0 / 512;
constexpr double steep_time_slope = 1.5;
/// The elements at a side are this share of the depth of diffusion.
constexpr double depth_share = 0.7;

/// A side that starts at this share of the largest gap between its values and the initial ones
/// jumps.
constexpr double min_starting_jump = 0.01;
/// A layer that grows over the whole span is graded for if it stays within this share of an
/// element.
constexpr double thin_layer_share = 0.5;

/// One case.
class Timeline {
public:
    Timeline(const Problem& problem, std::vector<double> parameters, KnotPlan& plan)
        : problem_(&problem), plan_(&plan), parameters_(std::move(parameters)),
          clock_(Clocks(problem.geometry.time)(parameters_)), events_{clock_.times.front()},
          element_((clock_.times.back() - clock_.times.front()) /
                   problem.resolution.elements.back()) {}

    /// The shortest time that matters, if that is less than an element.
    [[nodiscard]] double shortest() const { return shortest_; }

    [[nodiscard]] double duration() const { return clock_.times.back() - clock_.times.front(); }

    void start_sharply() {
        shortest_ = std::min(shortest_, sharp_start_share * element_);
        grade_after(clock_.times.front(), sharp_start_share * element_);
    }

    void add(const Sighting& sighting, const DataTerm& term) {
        const int axis = problem_->geometry.time_axis();
        for (const SwitchLine& line : sighting.lines) {
            if (line.kind == SwitchLine::Kind::jump && line.axis == axis) {
                events_.insert(clock_.at(line.at));
            } else if (line.kind == SwitchLine::Kind::jump &&
                       term.role == DataTerm::Role::initial_value) {
                grade_after(clock_.times.front(), sharp_start_share * element_);
            }
        }
        for (const Stretch& peak : sighting.peaks) {
            if (peak.axis == axis && is_too_narrow(peak, plan_->even_meshes().front().back())) {
                shortest_ =
                    std::min(shortest_, clock_.at(peak.range.high) - clock_.at(peak.range.low));
            }
        }
    }

    void plan(const FamilyBounds& family) {
        for (auto event = std::next(events_.begin()); event != events_.end(); ++event) {
            const double before = *std::prev(event);
            if (is_asked_for(*event)) {
                grade_after(*event, asked_event_share * std::min(element_, *event - before),
                            steep_time_slope);
            }
            grade_after(*event, first_element_share * element_);
            if (const double length = *event - before;
                length < element_ && length > TimeSpan::slack * TimeSpan::slack * element_) {
                grade_after(before, first_element_share * length);
                grade_after(*event, 2 * first_element_share * length);
                shortest_ = std::min(shortest_, length);
            }
        }
        for (const Quantity& quantity : problem_->quantities) {
            if (const auto time = time_of(quantity)) {
                const double asked = evaluate(*time);
                const auto next = events_.lower_bound(asked - TimeSpan::slack * element_);
                if (next != events_.begin() &&
                    asked - *std::prev(next) < element_ * (1 - TimeSpan::slack)) {
                    const double delay =
                        std::max(asked - *std::prev(next),
                                 family.varies({*time}) ? sharp_start_share * element_ : 0);
                    grade_after(*std::prev(next), first_element_share * delay);
                    shortest_ = std::min(shortest_, delay);
                }
            }
        }
    }

private:
    [[nodiscard]] std::optional<Expr> time_of(const Quantity& quantity) const {
        if (quantity.kind == Quantity::Kind::value) {
            return quantity.at.back();
        }
        const TimeSpan span = problem_->geometry.time.value_or(TimeSpan());
        const auto share =
            quantity.regions.empty() ? std::nullopt : quantity.regions.front().instant;
        return share ? std::optional(span.start + *share * span.duration()) : std::nullopt;
    }

    [[nodiscard]] double evaluate(const Expr& time) const {
        return Program({time}).run(
            [&](const Symbol& symbol) { return parameters_[symbol.index]; })[0];
    }

    /// Whether a value or an extreme may be taken at this very time.
    [[nodiscard]] bool is_asked_for(double event) const {
        return std::ranges::any_of(problem_->quantities, [&](const Quantity& quantity) {
            const auto time = time_of(quantity);
            return time ? std::abs(evaluate(*time) - event) <= TimeSpan::slack * element_
                        : quantity.kind == Quantity::Kind::max ||
                              quantity.kind == Quantity::Kind::min;
        });
    }

    void grade_after(double time, double size, double slope = time_slope) const {
        const double at = clock_.parametric(time);
        plan_->add_limit(0, problem_->geometry.time_axis(),
                         {at, at, clock_.parametric(time + size) - at, slope, true});
    }

    const Problem* problem_;
    KnotPlan* plan_;
    std::vector<double> parameters_;
    Clock clock_;
    std::set<double> events_; ///< the start and the jumps
    double element_;          ///< the usual one
    double shortest_ = HUGE_VAL;
};

/// The least of any component; infinite if none is known to diffuse.
double least_diffusivity(const Problem& problem, const FamilyBounds& family) {
    const std::vector<Coupling> couplings = linearise(problem.forms.front().second);
    double least = HUGE_VAL;
    for (const Coupling& inertia : couplings) {
        for (const Coupling& diffusion : couplings) {
            if (inertia.trial == along(inertia.test, physical_time) &&
                diffusion.test == along(inertia.test, 0) && diffusion.trial == diffusion.test) {
                const double own = family.of(diffusion.coefficient / inertia.coefficient).low;
                least = own > 0 ? std::min(least, own) : least;
            }
        }
    }
    return least;
}

/// The time that diffusion takes to smooth the narrowest feature of the initial values.
double smoothing_time(const Problem& problem, const std::vector<Features>& features,
                      const FamilyBounds& family, const KnotPlan& plan) {
    double width = HUGE_VAL;
    for (const Features& one : features) {
        for (const auto& [patch, narrow] : one.narrow) {
            if (one.term.role != DataTerm::Role::initial_value || narrow.empty()) {
                continue;
            }
            if (const Stretch least = std::ranges::min(narrow, {}, &Stretch::size);
                is_too_narrow(least, plan.even_meshes()[patch][least.axis])) {
                width =
                    std::min(width, least.size / parametric_size({patch, least.axis}, 1, family));
            }
        }
    }
    const double time =
        std::isfinite(width) ? width * width / least_diffusivity(problem, family) : 0;
    return time > 0 ? time : HUGE_VAL;
}

/// Whether some side is held at other values than it starts with.
bool starts_with_a_jump(const Problem& problem, const FamilyBounds& family) {
    const Geometry& geometry = family.geometry();
    std::map<std::tuple<int, int, int>, Expr> initial; // by patch, field and component
    for (const Constraint& constraint : problem.constraints) {
        if (problem.is_initial(constraint)) {
            initial[{constraint.side.patch, constraint.field, constraint.component}] =
                constraint.value;
        }
    }
    std::set<std::pair<Expr::Id, Expr::Id>> seen;
    return std::ranges::any_of(problem.constraints, [&](const Constraint& held) {
        const auto start = initial.find({held.side.patch, held.field, held.component});
        if (problem.is_initial(held) || start == initial.end()) {
            return false;
        }
        const Expr gap =
            in_material(held.value - start->second, geometry.patches[held.side.patch].material);
        if (gap.is(0) || depends_on({gap}, Symbol::Kind::inverse_radius) ||
            depends_on({gap}, Symbol::Kind::function) || depends_on({gap}, Symbol::Kind::normal) ||
            (count(geometry.patches) > few_patches &&
             !seen.emplace(held.value.id(), start->second.id()).second)) {
            return false;
        }
        const Program position(Chart(geometry, held.side.patch).position());
        const Program program({gap});
        const double least = min_starting_jump * family.of(gap).magnitude();
        for (std::int64_t row = 0; row < family.cases().cases; ++row) {
            const std::vector<double> parameters = family.cases().row(row);
            const PatchWindow window(geometry, {held.side.patch, held.side, 0.0}, position,
                                     parameters, {{Symbol::Kind::coordinate}});
            for (const Point& point : window.images(window.whole())) {
                if (std::abs(program.run([&](const Symbol& symbol) {
                        return symbol.kind == Symbol::Kind::parameter ? parameters[symbol.index]
                                                                      : point[symbol.index];
                    })[0]) > least) {
                    return true;
                }
            }
        }
        return false;
    });
}

/// The initial values that jump from one material to another, each with its field.
std::vector<std::pair<int, Expr>> jumping_initial_values(const Problem& problem,
                                                         const FamilyBounds& family) {
    std::vector<std::pair<int, Expr>> values;
    for (const Constraint& constraint : problem.constraints) {
        // All patches have the same formulas.
        if (!problem.is_initial(constraint) || constraint.side.patch > 0 ||
            !depends_on({constraint.value}, Symbol::Kind::material)) {
            continue;
        }
        const Value slopes =
            gradient(Value::of(constraint.value), problem.geometry.dimension(), Impulses::kept);
        if (find_impulse(slopes.entries, family)) {
            values.emplace_back(constraint.field, constraint.value);
        }
    }
    return values;
}

/// At the sides that have conditions or part materials, if the depth is below `max_share` of their
/// elements; and at lines.
void grade_to_depth(const Problem& problem, const std::vector<Features>& features,
                    const FamilyBounds& family, double depth, double max_share, KnotPlan& plan) {
    std::set<Side> sides;
    for (const Constraint& constraint : problem.constraints) {
        if (!problem.is_initial(constraint) &&
            !problem.geometry.on_axis.contains(constraint.side)) {
            sides.insert(constraint.side);
        }
    }
    std::vector<Expr> formulas = coefficients_of(problem.forms.front().second);
    for (const auto& [field, value] : jumping_initial_values(problem, family)) {
        formulas.push_back(value);
    }
    std::ranges::copy(sides_between_branches(problem.geometry, formulas),
                      std::inserter(sides, sides.end()));
    for (const auto& [regions, form] : std::span(problem.forms).subspan(problem.first_condition)) {
        for (const Region& region : regions) {
            sides.insert(region.side.value_or(Side()));
        }
    }
    for (const Side& side : sides) {
        const KnotVector& axis = plan.even_meshes()[side.patch][side.axis];
        const double at = side.high ? axis.high() : axis.low();
        if (const double size = parametric_size(side, depth, family);
            size < max_share * longest_element(axis, {axis.low(), axis.high()})) {
            plan.add_limit(side.patch, side.axis, {at, at, size});
        }
    }
    for (const Features& one : features) {
        for (const auto& [patch, lines] : one.lines) {
            for (const SwitchLine& line : lines) {
                if (line.axis != problem.geometry.time_axis()) {
                    plan.add_limit(
                        patch, line.axis,
                        {line.at, line.at, parametric_size({patch, line.axis}, depth, family)});
                }
            }
        }
    }
}

} // namespace

std::vector<Side> sides_of_initial_jumps(const Problem& problem, const FamilyBounds& family) {
    std::vector<Side> sides;
    for (const auto& [field, value] : jumping_initial_values(problem, family)) {
        for (const Side& side : sides_between_branches(problem.geometry, {value})) {
            if (!problem.in_contact.contains({side, field})) {
                sides.push_back(side);
            }
        }
    }
    return sides;
}

double parametric_size(const Side& side, double size, const FamilyBounds& family) {
    const Geometry& geometry = family.geometry();
    if (side.axis == geometry.time_axis()) {
        const Clock clock = Clocks(geometry.time)(family.cases().row(0));
        return clock.parametric(clock.times.front() + size);
    }
    const Value tangent = Chart(geometry, side.patch).tangent(side.axis);
    const Probe::Family shape(geometry, side.patch);
    Grid grid;
    for (const KnotVector& axis : shape.basis) {
        grid.push_back(gauss_rule(axis, 2));
    }
    const auto squares = Probe(shape, family.cases().row(0))
                             .evaluate_on(Program({dot(tangent, tangent).scalar()}),
                                          restricted(grid, shape.basis, side));
    return size / std::sqrt(std::ranges::max(squares.front()));
}

void plan_for_transients(const Problem& problem, const std::vector<Features>& features,
                         const FamilyBounds& family, KnotPlan& plan) {
    if (const double time = smoothing_time(problem, features, family, plan); std::isfinite(time)) {
        const int axis = problem.geometry.time_axis();
        plan.add_limit(0, axis, {0, 0, parametric_size({0, axis}, time, family), time_slope});
    }
    const double diffusivity = least_diffusivity(problem, family);
    const bool is_quenched =
        std::isfinite(diffusivity) &&
        (starts_with_a_jump(problem, family) || !jumping_initial_values(problem, family).empty());
    double shortest = HUGE_VAL;
    double duration = HUGE_VAL;
    for (std::int64_t row = 0; row < family.cases().cases; ++row) {
        Timeline timeline(problem, family.cases().row(row), plan);
        duration = std::min(duration, timeline.duration());
        if (is_quenched) {
            timeline.start_sharply();
        }
        for (const Features& one : features) {
            const std::int64_t seen = is_moving(one.term, family) ? row : 0;
            for (const Sighting& sighting : one.sightings) {
                if (sighting.row == seen) {
                    timeline.add(sighting, one.term);
                }
            }
        }
        timeline.plan(family);
        shortest = std::min(shortest, timeline.shortest());
    }
    if (std::isfinite(diffusivity)) {
        grade_to_depth(problem, features, family,
                       depth_share * std::sqrt(diffusivity * std::min(shortest, duration)),
                       std::isfinite(shortest) ? 1 : thin_layer_share, plan);
    }
}

} // namespace iganet
