#include "iganet/train/coarse_start.h"

#include "iganet/base/error.h"
#include "iganet/base/stopwatch.h"
#include "iganet/base/text.h"
#include "iganet/mesh/remesh.h"
#include "iganet/solve/strategy.h"
#include "iganet/train/case_design.h"
#include <spdlog/spdlog.h>

namespace iganet {
namespace {

/// A coarse mesh must have so many times fewer quadrature points.
constexpr double min_coarse_saving = 4;
/// With fewer coefficients, its solutions tell too little of the fine ones.
constexpr std::int64_t min_coarse_coefficients = 1000;
/// A smaller difference between the meshes takes few fine solves to learn, so the coarse mesh gets
/// twice the time.
constexpr double small_mesh_difference = 1.5e-2;
/// But the fine mesh keeps the time of so many solves, which also pays for the validation and the
/// larger checkpoint.
constexpr double fine_solves_kept = 60;
/// Few fine solves leave at least this share of that difference, so a lower coarse error is of no
/// use.
constexpr double learnable_share = 3e-3;
constexpr std::int64_t coarse_pilot_cases = 24;
constexpr double coarse_pilot_tolerance = 1e-6;
constexpr double coarse_pilot_share = 0.15;
/// Each fit on the fine mesh interpolates all coarse cases again.
constexpr std::int64_t max_coarse_cases_cpu = 2048;
constexpr std::int64_t max_coarse_cases_gpu = 8192;

/// None if the coarsest saves too little.
std::optional<Discretisation> coarser(const Discretisation& fine, double saving) {
    const auto saved_by = [&](const Discretisation& other) {
        return static_cast<double>(fine.space().quadrature_points()) /
               static_cast<double>(other.space().quadrature_points());
    };
    Discretisation coarse = fine;
    while (saved_by(coarse) < std::max(saving, min_coarse_saving)) {
        std::optional<Problem> problem = coarsened(coarse.problem());
        if (!problem) {
            break;
        }
        // Only the cells that the data need stay.
        problem->resolution.cuts = fine.problem().resolution.cuts;
        const Discretisation next = fine.for_problem(*problem);
        if (next.space().size() < min_coarse_coefficients) {
            break;
        }
        coarse = next;
    }
    return saved_by(coarse) >= min_coarse_saving ? std::optional(coarse) : std::nullopt;
}

bool learn_coarse(const RunParts& parts, RadialLearner& fine, double saving, Allowance allowance) {
    const Stopwatch watch;
    const std::optional<Discretisation> coarse = coarser(parts.discretisation(), saving);
    if (!coarse) {
        return false;
    }
    spdlog::info("coarse    learning the family with {} first",
                 counted(coarse->space().unknowns(), "unknown"));
    const Ranks& ranks = parts.ranks();
    const double seconds_left = parts.schedule->training_seconds();
    const std::uint64_t seed = parts.settings->seed;
    const std::int64_t shared = parts.pilot->table().cases;
    const CaseTable first =
        design_cases(coarse->problem().parameters, seed, 0, std::max(shared, coarse_pilot_cases));
    allowance.cases =
        std::min(allowance.cases,
                 coarse->backend().device().is_cpu() ? max_coarse_cases_cpu : max_coarse_cases_gpu);
    allowance.cases_in_a_step = ranks.of_first(affordable_batch(*coarse, 1));

    const CaseChecker checker(*coarse);
    const Solver solver =
        make_solver(make_system(*coarse, !parts.solver().system().is_definite()), first,
                    workload::Solves{.cases = first,
                                     .count = static_cast<double>(allowance.cases),
                                     .are_warm = true,
                                     .seconds = std::min(allowance.seconds, allowance.run_seconds)})
            .logged_as("coarse");
    const SolvedCases pilot(solver, checker, first, ranks,
                            {coarse_pilot_tolerance, coarse_pilot_share * allowance.seconds, shared,
                             parts.pilot->seconds_per_case() / saving});
    const WarmSolver warm = make_warm_solver(solver, pilot);
    Model model(*coarse, parts.size->model, parts.size->precision, seed);
    model.reduced()->fit_offsets(pilot.batch().parameters, pilot.solutions());
    Snapshots snapshots(warm, checker, model, ranks);
    RadialLearner learner(snapshots, seed, true, guess_warm_seconds(warm, pilot, ranks));
    learner.add_pilot(pilot);
    learner.fit(allowance);
    const SpaceChange change(*coarse, parts.discretisation());
    const at::Tensor gaps = parts.pilot->errors(change(pilot.solutions().slice(0, 0, shared)));
    const bool is_near = ranks.of_first(gaps.mean().item<double>() < small_mesh_difference);
    spdlog::debug("coarse    the meshes differ by {:.1e}", gaps.mean().item<double>());
    const double for_fine = fine_solves_kept * fine.seconds_per_case();
    const double all_seconds =
        is_near ? std::clamp(seconds_left - for_fine, allowance.seconds, 2 * allowance.seconds)
                : allowance.seconds;
    const double enough = ranks.of_first(learnable_share * gaps.mean().item<double>());
    for (;;) {
        allowance.seconds = all_seconds - ranks.of_first(watch.seconds());
        if (!learner.is_in_round() &&
            (learner.error() < enough || learner.next_size(allowance) == 0)) {
            break;
        }
        learner.step(allowance);
    }
    // The fine pilot's cases must still be the first.
    if (learner.store().size() <= shared ||
        !learner.store().parameters.slice(0, 0, shared).equal(parts.pilot->batch().parameters)) {
        return false;
    }
    parts.model->reduced()->take_offsets(*model.reduced());
    fine.add_pilot(*parts.pilot);
    fine.add_coarse(learner, change);
    return true;
}

} // namespace

bool start_on_coarse_mesh(const RunParts& parts, RadialLearner& fine, double saving,
                          Allowance allowance) {
    // A mesh may be too coarse for a solution to exist on it, or for the checks to pass.
    const auto without = [](const std::exception& error) {
        spdlog::debug("coarse    left out: {}", error.what());
        return false;
    };
    try {
        return learn_coarse(parts, fine, saving, allowance);
    } catch (const RunError& error) {
        return without(error);
    } catch (const InputError& error) {
        return without(error);
    }
}

} // namespace iganet
