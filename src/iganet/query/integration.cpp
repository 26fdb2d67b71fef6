#include "iganet/query/integration.h"

#include "iganet/base/error.h"
#include "iganet/base/option_names.h"
#include "iganet/base/text.h"
#include "iganet/physics/ode.h"

namespace iganet {
namespace {

/// The most that --time-steps may ask for, as its error message says.
constexpr double max_time_steps = 1e10;
/// The tolerance of explicit steps in single precision, if none is given.
constexpr double default_tolerance_single = 1e-5;

} // namespace

std::string explicit_steps_advice() {
    return "; the solution may blow up, or the problem be too stiff for explicit steps (" +
           std::string(option_names().galerkin) + " is implicit)";
}

std::optional<Integration> integration_for(const Problem& problem, const OdeOptions& options,
                                           const Query& query) {
    const bool fixed = options.method == "euler" || options.method == "rk4";
    if (!options.steps.empty() && !fixed) {
        throw InputError("--time-steps goes with --method euler or --method rk4");
    }
    if (options.method == "galerkin" || !explicit_rates(problem) ||
        (query.has_mesh_error() && options.method.empty())) {
        if (fixed || options.method == "adaptive" || options.precision == "float32") {
            throw InputError("explicit steps and float32 are for ODEs that can be solved for dt() "
                             "of every field, and that "
                             "have no function among their parameters; all else takes --method "
                             "galerkin in float64");
        }
        return std::nullopt;
    }
    if (query.has_mesh_error()) {
        throw InputError(std::string(query.mesh_error ? "--mesh-error" : "--mesh-tolerance") +
                         ": explicit steps have no mesh, and their error_estimate is "
                         "the whole error");
    }
    Integration integration;
    if (fixed) {
        integration.method = options.method == "euler" ? Method::euler : Method::rk4;
    }
    if (!options.steps.empty()) {
        const double steps = parse_number(options.steps).value_or(0);
        if (steps < 1 || steps > max_time_steps || steps != std::floor(steps)) {
            throw InputError("--time-steps " + options.steps +
                             ": this must be a whole number from 1 to 1e10");
        }
        integration.steps = static_cast<std::int64_t>(steps);
    }
    integration.type = options.precision == "float32" ? at::kFloat : at::kDouble;
    integration.tolerance = query.tolerance.field.value_or(
        integration.type == at::kFloat ? default_tolerance_single : default_tolerance);
    integration.quantity_tolerances =
        by_position(problem, query.tolerance, option_names().tolerance);
    return integration;
}

} // namespace iganet
