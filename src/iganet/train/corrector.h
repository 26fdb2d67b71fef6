#pragma once

#include "iganet/train/settings.h"
#include "iganet/train/solved_cases.h"

namespace iganet {

/// The Krylov solver behind the loss, and its steps: as cheap as the model's error allows.
class Corrector {
public:
    /// What came of trying another preconditioner than the solver's. Checkpoints hold the number.
    enum class Trial : std::uint8_t { untried, kept, took_references, took_diagonalisation };

    /// All that calibration decides.
    struct Choice {
        int quadrature_level = 0;
        int steps = 1;
        Trial trial = Trial::untried;
        at::ScalarType type = at::kFloat;

        bool operator==(const Choice&) const = default;
    };

    /// `solver` has solved `pilot`, in double precision. Both and the model must outlive this.
    Corrector(const Solver& solver, const SolvedCases& pilot, const Model& model,
              TrainingSettings settings);

    /// Goes to float64 if the family needs it. It comes once, before the first calibrate().
    void choose_precision();
    /// Picks the quadrature, the preconditioner and the steps for the model as it now is.
    void calibrate();
    /// Takes over the choice of another rank or an earlier run, as far as the settings allow.
    void adopt(const Choice& choice);

    [[nodiscard]] const Choice& choice() const { return choice_; }
    /// As the last calibrate() or adopt() has left it.
    [[nodiscard]] const KrylovSolver& solver() const { return solver_; }

private:
    /// The equations with one of the quadrature_levels().
    struct Level {
        SystemPtr system;
        std::optional<KrylovSolver> base; ///< from when it is first used
    };

    /// Whether residuals go to float64 where float32 does not suffice.
    [[nodiscard]] bool may_raise_precision() const;
    void make_levels(at::ScalarType type);
    KrylovSolver solver_on(Level& level) const;
    /// Makes solver() that of the chosen level, with this preconditioner of the exact solver.
    void use(const PreconditionerPtr& preconditioner);
    /// Raises the level as far as the model's error asks, and returns the steps there.
    int refine_and_count_steps();
    void review_preconditioner();

    const Solver* exact_;
    const SolvedCases* pilot_;
    const Model* model_;
    TrainingSettings settings_;
    std::vector<Level> levels_;
    PreconditionerPtr preconditioner_;
    Choice choice_;
    KrylovSolver solver_{};
    at::Tensor floor_; ///< the correction_floor() of solver(), once it has been needed
};

} // namespace iganet
