#include "iganet/train/corrector.h"

#include "iganet/solve/strategy.h"
#include "iganet/train/calibration.h"
#include "iganet/train/loss.h"

namespace iganet {

Corrector::Corrector(const Solver& solver, const SolvedCases& pilot, const Model& model,
                     TrainingSettings settings, bool may_be_indefinite)
    : exact_(&solver), pilot_(&pilot), model_(&model), settings_(std::move(settings)),
      may_be_indefinite_(may_be_indefinite) {
    make_ladder(storage_type(settings_.network_precision()));
}

void Corrector::make_ladder(at::ScalarType type) {
    const Discretisation& discretisation = exact_->discretisation();
    const CaseTable typical = to_table(pilot_->batch().parameters.slice(0, 0, 8));
    ladder_.clear();
    for (const std::vector<int>& points : quadrature_levels(discretisation)) {
        ladder_.emplace_back(discretisation.variant(type, points), typical, may_be_indefinite_,
                             settings_.network_precision());
    }
    choice_.type = type;
    use(chosen_references());
}

void Corrector::use(const std::optional<References>& references) {
    floor_.reset();
    for (Solver& solver : ladder_) {
        solver.use(references);
    }
}

std::optional<References> Corrector::chosen_references() const {
    if (choice_.references == Verdict::dropped) {
        return std::nullopt;
    }
    return choice_.references == Verdict::taken && !exact_->references()
               ? references_among(*exact_, pilot_->batch(), pilot_->solutions())
               : exact_->references();
}

bool Corrector::may_raise_precision() const {
    return !settings_.precision || is_reduced(*settings_.precision);
}

void Corrector::choose_precision() {
    if (may_raise_precision() &&
        !single_precision_suffices(*exact_, ladder_.back(), *pilot_, *model_)) {
        make_ladder(at::kDouble);
    }
}

void Corrector::calibrate() {
    choice_.steps = climb_and_count_steps();
    if (settings_.correction_steps) {
        return;
    }
    if (choice_.references == Verdict::untried && exact_->references() && choice_.steps > 8) {
        // The cases may differ too much for a few references to correct them quickly.
        try_in_place(std::nullopt, Verdict::dropped);
    } else if (choice_.references == Verdict::untried && !exact_->references() &&
               choice_.steps > exact_->slabs().cost_of_steps(3)) {
        // Solves are quick, but small errors are slow to correct.
        choice_.references = Verdict::rejected;
        if (const auto found = references_among(*exact_, pilot_->batch(), pilot_->solutions())) {
            try_in_place(found, Verdict::taken);
        }
    }
    // A Krylov method that gets nowhere may have stalled at rounding.
    if (choice_.steps >= max_correction_steps && choice_.type == at::kFloat &&
        may_raise_precision()) {
        make_ladder(at::kDouble);
        choice_.steps = climb_and_count_steps();
    }
}

int Corrector::climb_and_count_steps() {
    for (;; ++choice_.rung, floor_.reset()) {
        const auto must_climb = [&](const at::Tensor& floor) {
            return choice_.rung + 1 < count(ladder_) &&
                   !quadrature_suffices(floor, *pilot_, *model_);
        };
        if (!floor_.defined()) {
            floor_ = correction_floor(solver(), *pilot_);
        }
        if (must_climb(floor_)) {
            continue;
        }
        if (settings_.correction_steps || !loss_types().at(settings_.loss).takes_steps) {
            return settings_.correction_steps.value_or(1);
        }
        const int steps = choose_correction_steps(solver(), floor_, *pilot_, *model_);
        if (steps <= 8) {
            return steps;
        }
        if (const at::Tensor floor = correction_floor(solver(), *pilot_, steps);
            !must_climb(floor)) {
            return choose_correction_steps(solver(), floor, *pilot_, *model_);
        }
    }
}

void Corrector::try_in_place(const std::optional<References>& references, Verdict if_better) {
    use(references);
    const int steps = climb_and_count_steps();
    const BlockTridiagonalLU& slabs = exact_->slabs();
    if (references
            ? slabs.cost_of_steps(steps) < choice_.steps
            : steps < std::min<double>(max_correction_steps, slabs.cost_of_steps(choice_.steps))) {
        choice_.references = if_better;
        choice_.steps = steps;
    } else {
        choice_.references = Verdict::rejected;
        use(exact_->references());
    }
}

void Corrector::adopt(const Choice& choice) {
    if (choice == choice_) {
        return;
    }
    choice_.rung = std::clamp(choice.rung, 0, count(ladder_) - 1);
    choice_.steps = settings_.correction_steps.value_or(choice.steps);
    choice_.references = choice.references;
    if (may_raise_precision() && choice.type != choice_.type) {
        make_ladder(choice.type);
    } else {
        use(chosen_references());
    }
}

} // namespace iganet
