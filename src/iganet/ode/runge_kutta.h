#pragma once

#include "iganet/backend/recurrence.h"
#include "iganet/physics/problem.h"

namespace iganet {

/// The adaptive method is the Dormand-Prince 5(4) embedded pair.
enum class Method : std::uint8_t { adaptive, euler, rk4 };

/// The steps of an explicit method on an ODE, as recurrences on the same variables. Time is
/// parametric. The variables are the parameters, and then those that the members below name.
struct RungeKutta {
    /// The variables of the adaptive method, from `control` on.
    enum Control : std::uint8_t { tolerance, target, clock, size, attempts, scales };

    /// A case that needs more steps than this is stiff, or has no solution.
    static constexpr double max_attempts = 2e6;

    /// `rates` come from explicit_rates(). `fixed` has the parameters that all cases share.
    RungeKutta(const Problem& problem, const std::vector<Expr>& rates,
               const std::map<int, double>& fixed, Method method, bool single_precision);

    int state;      ///< each component
    int quantities; ///< each quantity
    int deviations; ///< for each field, if Problem::exact has any: integrals of error^2 and exact^2
    int control;

    RecurrenceSpec start; ///< one step, from the parameters alone
    RecurrenceSpec step;
    /// One step on other variables: from a fixed step's time and size, in the first two, to its row
    /// of the table. What depends on time alone is thus computed once for all cases.
    RecurrenceSpec table;
    RecurrenceSpec finish; ///< one step, after the last
};

} // namespace iganet
