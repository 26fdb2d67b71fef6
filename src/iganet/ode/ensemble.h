#pragma once

#include "iganet/backend/backend.h"
#include "iganet/ode/runge_kutta.h"

namespace iganet {

struct Integration {
    Method method = Method::adaptive;
    std::int64_t steps = 1000; ///< of a fixed size
    double tolerance = 1e-10;  ///< of the adaptive method, for the error at the end of it
    at::ScalarType type = at::kDouble;
    std::map<int, double> quantity_tolerances; ///< of the adaptive method, by their positions
};

/// All in double precision. A case that failed has NaN.
struct Trajectories {
    at::Tensor states;          ///< [case, time, component]
    at::Tensor quantities;      ///< [case, quantity], on the host
    at::Tensor steps;           ///< [case]
    at::Tensor true_error;      ///< [case]; only with Problem::exact
    at::Tensor error_estimate;  ///< [case]; only from Ensemble::solve()
    at::Tensor quantity_errors; ///< [case, quantity], on the host; likewise
    at::Tensor initial_size;    ///< [case]: the length of the first state
};

/// Integrates many cases of an ODE, each in a GPU thread or a SIMD lane of its own.
class Ensemble {
public:
    /// `rates` come from explicit_rates(). What is the same in all `cases` becomes a number in the
    /// kernels; with no cases, nothing does.
    Ensemble(const Problem& problem, const std::vector<Expr>& rates, const Backend& backend,
             const Integration& integration, const CaseTable& cases = {});

    /// Once, with this many fixed steps. Adaptive ones have this tolerance, and stop that often
    /// from one time to the next. `parameters` is [case, parameter]; `times` are parametric and
    /// increase. They do not move the fixed steps.
    [[nodiscard]] Trajectories run(const at::Tensor& parameters, const std::vector<double>& times,
                                   std::int64_t steps, double step_tolerance) const;

    /// As the Integration says, and once more with longer steps for a Richardson estimate of the
    /// error. The adaptive method then shortens its steps while that is above the tolerance.
    [[nodiscard]] Trajectories solve(const at::Tensor& parameters,
                                     const std::vector<double>& times) const;

    /// Roughly.
    [[nodiscard]] double bytes_per_case(std::int64_t times) const;

private:
    /// `steps` steps of `size`, from the time `from`.
    void advance(const at::Tensor& variables, double from, double size, std::int64_t steps) const;
    /// [case]: the relative distance over the times, in the field where it is largest.
    [[nodiscard]] at::Tensor distance(const Trajectories& rough, const Trajectories& fine) const;

    /// [stop, case]: Problem::time_stops.
    [[nodiscard]] at::Tensor stops_for(const at::Tensor& parameters) const;
    /// Sets the errors of `fine`: its distances to `rough`, over `divisor`.
    void estimate_errors(const Trajectories& rough, Trajectories& fine, double divisor) const;
    [[nodiscard]] bool misses_tolerances(const Trajectories& result) const;

    Problem problem_;
    Program stops_;
    Integration integration_;
    at::TensorOptions options_;
    std::vector<std::int64_t> components_; ///< [field]
    bool switches_in_time_;
    RungeKutta method_;
    RecurrenceKernel start_;
    RecurrenceKernel step_;
    RecurrenceKernel table_;
    RecurrenceKernel finish_;
};

} // namespace iganet
