#include "iganet/train/replay_learner.h"

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/train/coarse_start.h"
#include <spdlog/spdlog.h>

namespace iganet {
namespace {

/// A run that goes by its steps solves the batches of this share of them in rounds, which then cost
/// about as much as all steps on new cases would.
constexpr double solving_step_share = 0.25;
/// What such a step counts as, on a processor and on a GPU.
constexpr double nominal_step_seconds_cpu = 5e-3;
constexpr double nominal_step_seconds_gpu = 1e-3;
/// Rounds that gain slowly end at this share of the run, or with so many cases.
constexpr double slow_rounds_share = 0.12;
constexpr std::int64_t slow_rounds_cases = 1000;
/// A coarse mesh is tried if the run affords fewer solves than this, which it should then afford
/// there in its share of the time.
constexpr double few_solves = 1500;
constexpr double coarse_share = 0.35;
/// No checkpoint is written there, so it must not take long.
constexpr double max_coarse_seconds = 150;
/// A GPU interpolates so many times more of them, and saves less than the size of a mesh suggests.
constexpr double gpu_coarse_factor = 3;
/// Its set-up repays only with so many parameters and coefficients. Without a clock, it takes the
/// second size.
constexpr int min_coarse_parameters = 3;
constexpr std::array min_sizes_for_coarse = {4'000, 20'000};
/// So many fine cases then follow whatever time is left, if they take no more than this share of
/// the whole.
constexpr double first_differences = 16;
constexpr double first_differences_share = 0.25;
/// The offsets are fitted to at most so many cases of a file.
constexpr std::int64_t offset_cases = 64;

} // namespace

ReplayLearner::ReplayLearner(const RunParts& parts, bool interpolates, std::vector<KnownCases> data)
    : parts_(parts), snapshots_(*parts.warm_solver, *parts.checker, *parts.model, parts.ranks()),
      interpolates_(interpolates) {
    const SolvedCases& pilot = *parts.pilot;
    std::vector<at::Tensor> parameters = {pilot.batch().parameters};
    std::vector<at::Tensor> solutions = {pilot.solutions()};
    for (const KnownCases& cases : data) {
        const std::int64_t stride = parts_of(cases.errors.size(0), offset_cases);
        parameters.push_back(
            cases.parameters.slice(0, 0, std::nullopt, stride).to(parameters[0].device()));
        solutions.push_back(
            cases.solutions.slice(0, 0, std::nullopt, stride).to(parameters[0].device()));
    }
    snapshots_.reduced().fit_offsets(at::cat(parameters), at::cat(solutions));
    rounds_ = std::make_unique<RadialLearner>(snapshots_, parts.settings->seed, interpolates,
                                              parts.seconds_per_warm_solve());
    const bool is_coarse = interpolates && data.empty() && start_coarse(*rounds_);
    if (!is_coarse) {
        rounds_->add_pilot(pilot);
    }
    for (KnownCases& cases : data) {
        rounds_->add(std::exchange(cases, {}));
    }
    rounds_->fit(allowance({}));
    solved_cases_ = pilot.table().cases;
    if (is_coarse) {
        solve_first_differences();
    }
}

ReplayLearner::ReplayLearner(const RunParts& parts, const State& saved)
    : parts_(parts), snapshots_(*parts.warm_solver, *parts.checker, *parts.model, parts.ranks()),
      interpolates_(snapshots_.reduced().radial().has_value()),
      solved_cases_(std::llround(taken_number(saved, "replay/solved", 0, 0x1p53))),
      krylov_steps_(taken_number(saved, "replay/krylov_steps", 0, INT_MAX)) {
    if (interpolates_ || !NetworkReplay::is_in(saved)) {
        rounds_ =
            std::make_unique<RadialLearner>(snapshots_, parts.settings->seed, interpolates_, 0);
        rounds_->load(saved);
    }
    if (NetworkReplay::is_in(saved)) {
        network_ = std::make_unique<NetworkReplay>(parts, snapshots_, rounds_.get(), saved);
    }
}

Allowance ReplayLearner::allowance(const Moment& now) const {
    const Schedule& schedule = *parts_.schedule;
    // Without a radial layer, they leave most of the time to the perceptron.
    Allowance result{.seconds =
                         (interpolates_ ? 1 : 2 * slow_rounds_share) * schedule.training_seconds() -
                         now.seconds,
                     .cases_in_a_step = parts_.size->solved_in_a_step,
                     .run_seconds = schedule.whole_seconds()};
    if (const auto& steps = schedule.steps()) {
        const auto all = static_cast<double>(*steps);
        const bool is_cpu = parts_.discretisation().backend().device().is_cpu();
        result.steps = parts_of<std::int64_t>(*steps - now.step, 2);
        result.cases = std::llround(
            std::min<double>(INT_MAX, solving_step_share * all * parts_.size->solved_in_a_step));
        result.run_seconds =
            std::min(result.run_seconds,
                     all * (is_cpu ? nominal_step_seconds_cpu : nominal_step_seconds_gpu));
    }
    return result;
}

bool ReplayLearner::start_coarse(RadialLearner& rounds) {
    Allowance own = allowance({});
    const double solves =
        std::min(static_cast<double>(own.cases), own.seconds / rounds.seconds_per_case());
    const Discretisation& discretisation = parts_.discretisation();
    if (solves >= few_solves ||
        discretisation.space().size() < min_sizes_for_coarse.at(std::isinf(own.seconds) ? 1 : 0) ||
        std::ranges::count_if(discretisation.problem().parameters, &Parameter::varies) <
            min_coarse_parameters) {
        return false;
    }
    const double share = std::isinf(own.seconds)
                             ? coarse_share
                             : std::min(coarse_share, max_coarse_seconds / own.seconds);
    const double saving = few_solves *
                          (discretisation.backend().device().is_cpu() ? 1 : gpu_coarse_factor) /
                          (share * std::max(solves, 1.0));
    own.seconds *= share;
    own.steps = INT64_MAX;
    own.cases =
        std::isinf(own.seconds) ? std::llround(std::min(few_solves, 16 * solves)) : INT64_MAX;
    return start_on_coarse_mesh(parts_, rounds, saving, own);
}

void ReplayLearner::solve_first_differences() {
    Allowance own = allowance({});
    const double affordable = first_differences_share * own.seconds / rounds_->seconds_per_case();
    own.cases =
        std::min(own.cases, static_cast<std::int64_t>(std::min(first_differences, affordable)));
    own.seconds = HUGE_VAL;
    own.steps = INT64_MAX;
    while (rounds_->is_in_round() || rounds_->next_size(own) > 0) {
        count_in(rounds_->step(own));
    }
    seconds_per_case_ = rounds_->seconds_per_case();
}

bool ReplayLearner::wants_round(const RadialLearner& rounds, const Moment& now) const {
    if (rounds.is_in_round()) {
        return true;
    }
    const bool has_had_its_turn =
        rounds.is_slow() &&
        (parts_.schedule->progress(now.step, now.seconds) >= slow_rounds_share ||
         rounds.store().size() >= slow_rounds_cases);
    return !has_had_its_turn && rounds.next_size(allowance(now)) > 0;
}

void ReplayLearner::count_in(const Snapshots::Solved& solved) {
    solved_cases_ += solved.rows.size(0);
    krylov_steps_ = solved.krylov_steps;
}

std::vector<double> ReplayLearner::advance(const Moment& now, std::int64_t most) {
    // Once the perceptron trains, only a longer schedule can bring back the rounds.
    if (rounds_ && wants_round(*rounds_, now)) {
        network_.reset();
        Snapshots::Solved solved;
        try {
            solved = rounds_->step(allowance(now));
        } catch (const InputError& error) {
            fail_at(now.step, error.what());
        }
        count_in(solved);
        seconds_per_case_ = rounds_->seconds_per_case();
        changed_step_ = rounds_->is_in_round() ? changed_step_ : now.step + 1;
        return {solved.error};
    }
    if (!network_) {
        if (interpolates_) {
            spdlog::debug("replay    from step {}, a perceptron trains beside {}", now.step,
                          parts_.model->describe());
        }
        network_ = std::make_unique<NetworkReplay>(parts_, snapshots_, *rounds_,
                                                   Schedule::Origin{now.step, now.seconds});
    }
    try {
        if (const auto solved = network_->refresh(now)) {
            count_in(*solved);
        }
    } catch (const InputError& error) {
        fail_at(now.step, error.what());
    }
    if (!snapshots_.reduced().radial()) {
        rounds_.reset();
    }
    return network_->advance(now, most);
}

Learner::Status ReplayLearner::status() const {
    const bool has_radial = snapshots_.reduced().radial().has_value();
    return {.batch = parts_.size->batch,
            .correction_steps = std::max(1, static_cast<int>(std::lround(krylov_steps_))),
            .preconditioner = std::string(parts_.warm_solver->preconditioner().name()),
            .stored_cases = rounds_ ? rounds_->store().solved() : network_->stored_cases(),
            .solved_cases = solved_cases_,
            .seconds_per_case = seconds_per_case_,
            .unchanged_since = has_radial ? std::optional(changed_step_) : std::nullopt,
            .is_exhausted =
                has_radial && network_ && (rounds_->is_converged() || !rounds_->is_slow())};
}

State ReplayLearner::state() const {
    State result = network_ ? network_->state() : State();
    nest(result, "replay", rounds_ ? rounds_->state() : State());
    nest(result, "replay",
         {{"solved", as_dataset(solved_cases_)}, {"krylov_steps", as_dataset(krylov_steps_)}});
    return result;
}

} // namespace iganet
