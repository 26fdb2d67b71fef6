#pragma once

#include <deque>

#include "iganet/train/settings.h"
#include "iganet/train/solved_cases.h"

namespace iganet {

/// The solver behind the loss, and the steps that it takes: as cheap as the model's error allows.
class Corrector {
public:
    /// On changing the solver's choice of references for the loss.
    enum class Verdict : std::uint8_t { untried, rejected, taken, dropped };

    /// All that calibration decides.
    struct Choice {
        int rung = 0;
        int steps = 1;
        Verdict references = Verdict::untried;
        at::ScalarType type = at::kFloat;

        bool operator==(const Choice&) const = default;
    };

    /// `solver` has solved `pilot`, in double precision. Both and the model must outlive this.
    Corrector(const Solver& solver, const SolvedCases& pilot, const Model& model,
              TrainingSettings settings, bool may_be_indefinite);

    /// Goes to float64 if the family needs it. It comes once, before the first calibrate().
    void choose_precision();
    /// Picks the rung, the preconditioner and the steps for the model as it now is.
    void calibrate();
    /// Takes over the choice of another rank or an earlier run, as far as the settings allow.
    void adopt(const Choice& choice);

    [[nodiscard]] const Choice& choice() const { return choice_; }
    [[nodiscard]] const Solver& solver() const { return ladder_[choice_.rung]; }

private:
    /// Whether residuals go to float64 where float32 does not suffice.
    [[nodiscard]] bool may_raise_precision() const;
    void make_ladder(at::ScalarType type);
    /// The same rung with other references.
    void use(const std::optional<References>& references);
    [[nodiscard]] std::optional<References> chosen_references() const;
    int climb_and_count_steps();
    /// Keeps `references` in place of the solver's own if they make the correction cheaper.
    void try_in_place(const std::optional<References>& references, Verdict if_better);

    const Solver* exact_;
    const SolvedCases* pilot_;
    const Model* model_;
    TrainingSettings settings_;
    bool may_be_indefinite_;
    /// With ever more Gauss points. Training climbs as its error falls.
    std::deque<Solver> ladder_;
    Choice choice_;
    at::Tensor floor_; ///< the correction_floor() of the rung, once it has been needed
};

} // namespace iganet
