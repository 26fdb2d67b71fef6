#include "iganet/train/corrector.h"

#include "iganet/precond/fast_diagonalisation.h"
#include "iganet/precond/reference_lu.h"
#include "iganet/solve/strategy.h"
#include "iganet/train/calibration.h"
#include "iganet/train/loss.h"

namespace iganet {
namespace {

/// Beyond so many steps, a correction's floor is measured again with that number.
constexpr int few_steps = 8;

/// The preconditioners that a trial can take.
const std::map<std::string_view, Corrector::Trial>& trials_by_name() {
    static const std::map<std::string_view, Corrector::Trial> trials = {
        {ReferenceLU::type_name, Corrector::Trial::took_references},
        {FastDiagonalisation::type_name, Corrector::Trial::took_diagonalisation}};
    return trials;
}

} // namespace

Corrector::Corrector(const Solver& solver, const SolvedCases& pilot, const Model& model,
                     TrainingSettings settings)
    : exact_(&solver), pilot_(&pilot), model_(&model), settings_(std::move(settings)),
      preconditioner_(solver.krylov().preconditioner) {
    make_levels(storage_type(settings_.network_precision()));
}

void Corrector::make_levels(at::ScalarType type) {
    const Discretisation& discretisation = exact_->discretisation();
    levels_.clear();
    solver_ = {};
    // All at once, so that a GPU compiles the kernels of later levels in the background.
    for (const std::vector<int>& points : quadrature_levels(discretisation)) {
        levels_.push_back(
            {make_system(discretisation.variant(type, points), !exact_->system().is_definite())});
    }
    choice_.type = type;
}

KrylovSolver Corrector::solver_on(Level& level) const {
    const KrylovSolver& base =
        level.base ? *level.base
                   : level.base.emplace(make_krylov_solver(level.system, pilot_->table(),
                                                           settings_.network_precision()));
    const PreconditionerPtr transferred = preconditioner_->transferred_to(level.system);
    return transferred ? base.with(transferred) : base;
}

void Corrector::use(const PreconditionerPtr& preconditioner) {
    preconditioner_ = preconditioner;
    solver_ = solver_on(levels_[choice_.quadrature_level]);
    floor_.reset();
}

bool Corrector::may_raise_precision() const {
    return !settings_.precision || is_reduced(*settings_.precision);
}

void Corrector::choose_precision() {
    if (may_raise_precision() &&
        !single_precision_suffices(exact_->krylov(), solver_on(levels_.back()), *pilot_, *model_)) {
        make_levels(at::kDouble);
    }
    use(preconditioner_);
}

void Corrector::calibrate() {
    choice_.steps = refine_and_count_steps();
    if (settings_.correction_steps) {
        return;
    }
    if (choice_.trial == Trial::untried) {
        review_preconditioner();
    }
    // A Krylov method that gets nowhere may have stalled at rounding.
    if (choice_.steps >= max_correction_steps && choice_.type == at::kFloat &&
        may_raise_precision()) {
        make_levels(at::kDouble);
        use(preconditioner_);
        choice_.steps = refine_and_count_steps();
    }
}

int Corrector::refine_and_count_steps() {
    for (;; ++choice_.quadrature_level, use(preconditioner_)) {
        const auto must_refine = [&](const at::Tensor& floor) {
            return choice_.quadrature_level + 1 < count(levels_) &&
                   !quadrature_suffices(floor, *pilot_, *model_);
        };
        if (!floor_.defined()) {
            floor_ = correction_floor(solver_, *pilot_);
        }
        if (must_refine(floor_)) {
            continue;
        }
        if (settings_.correction_steps || !loss_types().at(settings_.loss).takes_steps) {
            return settings_.correction_steps.value_or(1);
        }
        const int steps = choose_correction_steps(solver_, floor_, *pilot_, *model_);
        if (steps <= few_steps) {
            return steps;
        }
        if (const at::Tensor floor = correction_floor(solver_, *pilot_, steps);
            !must_refine(floor)) {
            return choose_correction_steps(solver_, floor, *pilot_, *model_);
        }
    }
}

void Corrector::review_preconditioner() {
    std::optional<int> rival_steps;
    const auto steps_with = [&](const PreconditionerPtr& rival) {
        use(rival);
        return rival_steps.emplace(refine_and_count_steps());
    };
    const PreconditionerPtr best =
        select_strategy(*exact_,
                        workload::Corrections{pilot_->batch(), pilot_->solutions(), choice_.steps,
                                              max_correction_steps, steps_with})
            .front()
            .preconditioner;
    if (!rival_steps) {
        return;
    }
    if (best == preconditioner_) {
        choice_.trial = trials_by_name().at(best->name());
        choice_.steps = *rival_steps;
    } else {
        choice_.trial = Trial::kept;
        use(best);
    }
}

void Corrector::adopt(const Choice& choice) {
    if (choice == choice_ && solver_.system) {
        return;
    }
    if (may_raise_precision() && choice.type != choice_.type) {
        make_levels(choice.type);
    }
    choice_.quadrature_level = std::clamp(choice.quadrature_level, 0, count(levels_) - 1);
    choice_.steps = settings_.correction_steps.value_or(choice.steps);
    choice_.trial = choice.trial;
    std::string_view name = exact_->krylov().preconditioner->name();
    for (const auto& [taken, trial] : trials_by_name()) {
        name = trial == choice.trial ? taken : name;
    }
    use(select_strategy(*exact_, workload::Repetition{pilot_->batch(), pilot_->solutions(), name})
            .front()
            .preconditioner);
}

} // namespace iganet
