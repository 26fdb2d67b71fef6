#include "iganet/model/input_step.h"

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/model/settings.h"
#include "iganet/precond/fast_diagonalisation.h"
#include "iganet/solve/linear_system.h"
#include "iganet/solve/solver.h"

namespace iganet {
namespace {

/// Four Krylov steps for the lifting, and then one of GCR, both with fast diagonalisation that is
/// scaled wherever it can be.
namespace version_1 {

constexpr int lifting_steps = 4;
/// Of the lifting at which a nonlinear problem's preconditioner is fitted.
constexpr double lifting_tolerance = 1e-4;
constexpr int max_lifting_steps = 3000;
constexpr int max_lifting_rounds = 11;
/// The preconditioners are fitted to so many cases, or to fewer if they take more bytes.
constexpr int fitted_cases = 8;
constexpr double fitted_bytes = 2e8;

/// The same wherever the model is loaded. The middle case says nothing of a family of files.
CaseTable fixed_cases(const Parameters& parameters) {
    return shapes_of(parameters) != nullptr
               ? draw_cases(parameters, Draws(0, Purpose::pilot), 0, fitted_cases)
               : screening_cases(parameters, 1);
}

KrylovSolver krylov_solver(const SystemPtr& system, KrylovMethod method,
                           const InitialGuess& guess) {
    const Discretisation& discretisation = system->discretisation();
    const auto cases = static_cast<std::int64_t>(
        std::clamp<double>(fitted_bytes / discretisation.bytes_per_case(), 1, fitted_cases));
    const Batch batch = discretisation.batch(
        to_tensor(fixed_cases(discretisation.problem().parameters), at::kCPU).slice(0, 0, cases));
    const Linearisation jacobian = system->op().linearise(batch, guess(batch));
    const auto plain =
        std::make_shared<const FastDiagonalisation>(system, jacobian, Precision::float64, false);
    const PreconditionerPtr preconditioner = plain->can_be_scaled() ? plain->scaled() : plain;
    return {system, method, preconditioner,
            FieldScales::fitted(*system, *preconditioner, jacobian)};
}

Solver lifting_solver(const SystemPtr& system) {
    const InitialGuess guess(system);
    const KrylovSolver krylov =
        krylov_solver(system, system->is_spd() ? KrylovMethod::cg : KrylovMethod::gcr, guess);
    return {std::make_shared<const SolverParts>(krylov, guess, nullptr),
            {{krylov.preconditioner, max_lifting_steps}}};
}

/// [case, 1]: which cases go on in a round of that lifting's iterative refinement.
StoppingCriterion lifting_criterion(const at::Tensor& active, const at::Tensor& coefficients,
                                    KrylovMethod method) {
    const double reduction = method == KrylovMethod::cg ? 2e-2 : 3e-4;
    return {max_lifting_steps, [=, initial = at::Tensor()](int step, const at::Tensor& residual,
                                                           const at::Tensor& x) mutable {
                const at::Tensor left = length(residual);
                if (step == 0) {
                    initial = left;
                    return active & (left > 0);
                }
                const at::Tensor bound = left * (1 + step * step / 16.0);
                const at::Tensor allowed = lifting_tolerance * length(coefficients - x);
                return ((bound > reduction * initial.minimum(length(x))) |
                        ((length(x) > allowed) & (bound > 0.5 * allowed))) &
                       (left > 1e-14 * initial);
            }};
}

/// From the bare data `lifting`, which `solver` may be null for.
at::Tensor refined_lifting(const Solver* solver, const Batch& batch, at::Tensor lifting) {
    at::Tensor active = at::ones({batch.size(), 1}, lifting.options().dtype(at::kBool));
    for (int round = 0; solver != nullptr && round < max_lifting_rounds && any_of(active);
         ++round) {
        const LinearSystem system(solver->krylov(), solver->system().linearise(batch, lifting));
        const at::Tensor change =
            system
                .solve(lifting_criterion(active, system.in_units(lifting), solver->krylov().method))
                .x;
        active =
            active & (solver->norm().ratio(batch, change, lifting - change) > lifting_tolerance)
                         .unsqueeze(1);
        lifting = at::where(active, lifting - change, lifting);
    }
    return lifting;
}

InputStep make(const Discretisation& discretisation) {
    const SystemPtr system = make_system(discretisation, true);
    const HarmonicLifting lifting(system, lifting_solver);
    const KrylovSolver solver = krylov_solver(
        system, KrylovMethod::gcr,
        system->is_linear() ? InitialGuess(system) : InitialGuess(system, [&](const Batch& batch) {
            return refined_lifting(lifting.solver(), batch, system->lift()(batch));
        }));
    return [lifting, solver](const Batch& batch) -> RoughSolution {
        const at::Tensor data = lifting.after_steps(batch, lifting_steps);
        return {data, solver.correction(batch, data, 1)};
    };
}

} // namespace version_1

} // namespace

InputStep make_input_step(int version, const Discretisation& discretisation) {
    constexpr std::array<InputStep (*)(const Discretisation&), latest_input_step> versions = {
        version_1::make};
    if (version < 1 || version > latest_input_step) {
        throw InputError(fmt::format("its U-Net has an input step of version {}, and this release "
                                     "knows up to {}; use a later one",
                                     version, latest_input_step));
    }
    return versions.at(version - 1)(discretisation);
}

} // namespace iganet
