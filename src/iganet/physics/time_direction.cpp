#include "iganet/physics/time_direction.h"

#include <fmt/format.h>

#include "iganet/physics/roles.h"

namespace iganet {

namespace {

/// A solution may grow by e to this power in an element, and there are at most so many for that.
constexpr double max_growth_in_element = 0.6;
constexpr double max_elements_for_growth = 512;

} // namespace

double allow_for_growth(Problem& problem, const FamilyBounds& family) {
    double most = 0;
    const Form& form = problem.forms.front().second;
    const std::vector<Coupling> couplings = linearise(form);
    const Expr duration = problem.geometry.time.value_or(TimeSpan()).duration();
    for (const auto& [test, trial, coefficient] : couplings) {
        const auto inertia = std::ranges::find_if(couplings, [&](const Coupling& other) {
            return other.test == test && other.trial == along(test, physical_time);
        });
        const bool is_convection = std::ranges::any_of(
            symbols_in({coefficient}, Symbol::Kind::field),
            [](const Symbol& symbol) { return order_in_space(symbol.orders) > 0; });
        // A hoop term is part of a divergence.
        const bool is_hoop = problem.fields[test.index].is_vector &&
                             depends_on({coefficient}, Symbol::Kind::inverse_radius);
        if (total_order(test.orders) + total_order(trial.orders) > 0 || is_convection || is_hoop ||
            inertia == couplings.end() || rate_of(form, test.index, problem.fields)) {
            continue;
        }
        problem.note_fitted_to({coefficient, inertia->coefficient, duration}, family);
        const double growth = family.of(-coefficient / inertia->coefficient * duration).high;
        problem.may_grow = problem.may_grow || test != trial || !(growth <= 1);
        if (test == trial && growth / max_growth_in_element < max_elements_for_growth) {
            int& elements = problem.resolution.elements.back();
            elements =
                std::max(elements, static_cast<int>(std::max(0.0, growth) / max_growth_in_element));
            most = std::max(most, growth);
        }
    }
    return most;
}

void require_forward_in_time(Problem& problem) {
    const Field& field = problem.fields.front();
    const Form& form = problem.forms.front().second;
    if (problem.fields.size() > 1 || field.is_vector || !field.is_transient || field.needs_c1 ||
        problem.is_ode() || !is_linear(form)) {
        return;
    }
    Expr inertia;
    Expr diffusion;
    Expr outflow;
    Expr speed;
    for (const auto& [test, trial, coefficient] : linearise(form)) {
        const auto axis =
            static_cast<int>(std::ranges::find(trial.orders, 1) - trial.orders.begin());
        if (total_order(test.orders) > 0) {
            diffusion = diffusion + (test == trial ? coefficient : 0);
        } else if (axis == physical_time) {
            inertia = inertia + coefficient;
        } else if (axis < physical_time) {
            outflow = outflow + coefficient * Expr(Symbol{Symbol::Kind::normal, axis});
            speed = speed + call(Op::abs, coefficient);
        }
    }
    if (has_flux(form, 0)) {
        problem.data.push_back(
            {problem.interior(),
             {},
             "pde",
             call(Op::less_equal, 0, sign(inertia) * diffusion),
             "diffuse forwards in time, as in dt(u) = lap(u), but has the other sign"});
        return;
    }
    for (const Side& side : problem.geometry.outer_sides()) {
        if (!problem.is_prescribed(side, 0, 0) && !problem.is_periodic(side, 0)) {
            problem.data.push_back(
                {{Region::of(side)},
                 {},
                 "boundary",
                 call(Op::less_equal, -0.01 * speed - 1e-12 * call(Op::abs, inertia),
                      sign(inertia) * outflow),
                 fmt::format("prescribe {} where the flow enters, but leaves side {} free",
                             field.name, problem.geometry.name_of(side))});
        }
    }
}

} // namespace iganet
