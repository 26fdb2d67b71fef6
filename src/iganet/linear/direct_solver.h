#pragma once

#include "iganet/linear/costs.h"
#include "iganet/linear/factoriser.h"
#include "iganet/operator/assembler.h"
#include "iganet/space/level_structure.h"

namespace iganet {

/// Assembles and factors the Jacobians of a system: with MUMPS, or by dense blocks on a GPU that
/// has the room, and in a build without MUMPS. Nothing is set up before it is needed.
class DirectSolver {
public:
    enum class Method : std::uint8_t { best, dense_blocks };

    /// In the space of `functions`, as for an Assembler. Residuals and corrections are in it too.
    DirectSolver(SystemPtr system, Discretisation functions, const CostModel& costs,
                 Method method = Method::best);

    [[nodiscard]] const CostModel& costs() const { return costs_; }
    [[nodiscard]] const FactorisationSize& size() const { return size_; }

    /// Whether its factors lie where the cases do, so that no solve waits for the device.
    [[nodiscard]] bool is_on_device() const;

    /// For one case, roughly.
    [[nodiscard]] double bytes() const { return bytes_; }

    /// Whose factors memory should hold; 0 if even one would take too long.
    [[nodiscard]] std::int64_t cases_that_fit() const;

    /// Those worth factoring together.
    [[nodiscard]] std::int64_t cases_at_once() const;

    /// All as in a CostModel. That of a solve is for a whole Krylov step, and the last is for one
    /// among many cases that share their factors.
    [[nodiscard]] double analysis_cost() const { return analysis_cost_; }
    [[nodiscard]] double factor_cost() const { return factor_cost_; }
    [[nodiscard]] double solve_cost() const { return solve_cost_; }
    [[nodiscard]] double shared_solve_cost() const { return shared_solve_cost_; }

    [[nodiscard]] const Assembler& assembler() const;

    /// Throws what is_out_of_memory() knows if they do not fit.
    [[nodiscard]] FactorsPtr factor(const Linearisation& jacobian) const;

    /// From residuals to corrections that keep the constraints, in the precision of the factors.
    /// `choice` as for Factors::inverse().
    [[nodiscard]] LinearMap inverse(const Factors& factors, const at::Tensor& choice = {}) const;

private:
    void cost_dense_blocks(const CostModel& costs);
    [[nodiscard]] Factoriser make_factoriser() const;

    SystemPtr system_;
    Discretisation functions_;
    CostModel costs_;
    FactorisationSize size_;
    LevelStructure levels_; ///< only for dense blocks
    double bytes_ = 0;
    double memory_ = 0;
    double analysis_cost_ = 0;
    double factor_cost_ = 0;
    double solve_cost_ = 0;
    double shared_solve_cost_ = 0;
    mutable std::optional<Assembler> assembler_;
    mutable Factoriser factoriser_;

    /// From a residual to the rows of the matrix, and from its unknowns back.
    mutable std::map<at::ScalarType, std::pair<SparseKernel, SparseKernel>> maps_;
};

} // namespace iganet
