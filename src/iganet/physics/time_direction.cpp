#include "iganet/physics/time_direction.h"

#include <fmt/format.h>

#include "iganet/physics/roles.h"

namespace iganet {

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
