#include "iganet/linear/costs.h"

#include <ATen/Parallel.h>

namespace iganet {
namespace {

// Seconds on one core of a processor with AVX2.

/// Of the action: at a point, for each derivative that is tested and for each coefficient; and for
/// each such derivative on a patch.
constexpr double seconds_per_tested = 2.3e-9;
constexpr double seconds_per_coefficient = 0.9e-9;
constexpr double seconds_per_patch = 0.8e-6;

/// Of the preconditioner and the sums of vectors, on a single patch and on several.
constexpr double seconds_per_unknown = 3e-8;
constexpr double seconds_per_shared_unknown = 6e-8;

/// Of GCR, for each unknown of each direction that it keeps.
constexpr double seconds_per_orthogonalised = 5e-9;
/// Of an assembly: at a point for each coupling, and for each entry of the matrix.
constexpr double seconds_per_coupling = 3e-9;
constexpr double seconds_per_assembled = 2e-8;

constexpr double seconds_per_multiplied = 1e-9;
constexpr double seconds_per_analysed = 6e-8;

/// Of a factorisation: for each operation, for each entry of the factors, and for the call.
constexpr double seconds_per_operation = 4e-11;
constexpr double seconds_per_factored = 1e-8;
constexpr double seconds_per_factorisation = 3e-4;

/// Of a solve: for each entry of the factors, for each unknown, and for the call.
constexpr double seconds_per_substituted = 0.7e-9;
constexpr double seconds_per_solved = 1e-7;
constexpr double seconds_per_solve = 3e-5;

/// Kernels speed up with this power of the threads, and the arithmetic of a factorisation with the
/// second. The rest of MUMPS does not.
constexpr double kernel_scaling = 0.85;
constexpr double factorisation_scaling = 0.6;
/// What the calls and launches of a step take, whatever its size.
constexpr double seconds_per_cpu_step = 1e-4;
constexpr double seconds_per_gpu_step = 5e-4;
/// A step on a GPU is so many times quicker than on one core.
constexpr double gpu_speed_up = 200;

/// A value, its column, and the entries of the patches that it is the sum of.
constexpr double bytes_per_assembled = 24;

/// A value, two indices and their copies for each entry of the matrix; and a value with its share
/// of the fronts for each of the factors.
constexpr double bytes_per_nonzero = 40;
constexpr double bytes_per_factored = 13;

double host_speed_up(double power = kernel_scaling) {
    return std::pow(at::get_num_threads(), power);
}

} // namespace

CostModel::CostModel(const DiscreteSystem& system, double solves)
    : triangles_(system.op().is_symmetric() ? 0.5 : 1) {
    const Discretisation& discretisation = system.discretisation();
    const Space& space = discretisation.space();
    for (const auto& [group, form] : discretisation.forms()) {
        std::set<Symbol> tests;
        std::set<Expr::Id> coefficients;
        for (const Coupling& coupling : form->jacobian) {
            tests.insert(coupling.test);
            coefficients.insert(coupling.coefficient.id());
        }
        const auto points = static_cast<double>(size_of(space.quadrature(group->region)));
        action_seconds_ +=
            group->size() * (count(tests) * (seconds_per_patch + points * seconds_per_tested) +
                             count(coefficients) * points * seconds_per_coefficient);
        contraction_seconds_ +=
            group->size() * points * count(form->jacobian) * seconds_per_coupling;
    }
    step_seconds_ = action_seconds_ +
                    static_cast<double>(space.size()) *
                        (space.patches() > 1 ? seconds_per_shared_unknown : seconds_per_unknown);
    direction_seconds_ =
        system.is_spd() ? 0 : static_cast<double>(space.size()) * seconds_per_orthogonalised;
    const double speed_up =
        discretisation.backend().device().is_cpu() ? host_speed_up() : gpu_speed_up;
    direction_seconds_ /= speed_up;
    action_seconds_ /= speed_up;
    step_seconds_ =
        step_seconds_ / speed_up +
        (discretisation.backend().device().is_cpu() ? seconds_per_cpu_step : seconds_per_gpu_step) /
            std::clamp(solves, 1.0, static_cast<double>(discretisation.cases_at_once()));
}

double CostModel::sparse_product(const FactorisationSize& size) const {
    return size.nonzeros * seconds_per_multiplied / host_speed_up() / step_seconds_;
}

double CostModel::assembly(const FactorisationSize& size) const {
    return (contraction_seconds_ + size.nonzeros * seconds_per_assembled) / host_speed_up() /
           step_seconds_;
}

double CostModel::analysis(const FactorisationSize& size) const {
    return size.nonzeros * seconds_per_analysed / step_seconds_;
}

double CostModel::factorisation(const FactorisationSize& size) const {
    return (seconds_per_factorisation + triangles_ * (size.operations * seconds_per_operation /
                                                          host_speed_up(factorisation_scaling) +
                                                      size.entries * seconds_per_factored)) /
           step_seconds_;
}

double CostModel::solve(const FactorisationSize& size) const {
    return (seconds_per_solve + size.entries * seconds_per_substituted +
            size.unknowns * seconds_per_solved) /
           step_seconds_;
}

double CostModel::steps_for(double cost, double step_cost) const {
    // The positive root of cost = k step_cost + k^2 growth / 2.
    const double growth = direction_seconds_ / step_seconds_;
    return std::isinf(cost)
               ? cost
               : 2 * cost / (step_cost + std::sqrt(step_cost * step_cost + 2 * growth * cost));
}

double CostModel::matrix_bytes(const FactorisationSize& size) {
    return size.nonzeros * bytes_per_assembled;
}

double CostModel::bytes(const FactorisationSize& size) const {
    return size.nonzeros * bytes_per_nonzero + triangles_ * size.entries * bytes_per_factored;
}

} // namespace iganet
