#pragma once

#include "iganet/operator/quantity_set.h"
#include "iganet/operator/space_change.h"
#include "iganet/physics/functions_of_space.h"
#include "iganet/solve/solver.h"

namespace iganet {

/// The estimated distances from a Galerkin solution to the true one, on the host; NaN where a
/// solve has failed.
struct MeshErrors {
    at::Tensor field;      ///< [case]: relative, in the field where it is largest
    at::Tensor rise;       ///< [case, field]: relative to Norm::rise(); 0 for an auxiliary field
    at::Tensor values;     ///< [case, quantity]: of the Galerkin solution
    at::Tensor quantities; ///< [case, quantity], in their units
    /// Both [case, 1 + quantity], for the fields and then each quantity: whether halving the
    /// elements gains less than it does for a smooth solution, and whether it gains nothing.
    at::Tensor is_slow;
    at::Tensor diverges;
};

/// Estimates the discretisation error from a solve with each element halved. Another with half as
/// many elements shows the rate of convergence. Where that is slow, the elements are halved again.
class MeshError {
public:
    /// A solution in the space with halved elements, for the cases from `first` on.
    struct Finer {
        const Solver* solver;
        const QuantitySet* quantities;
        std::int64_t first;
        Batch batch;
        at::Tensor coefficients;
    };

    struct Options {
        bool may_halve_again = true;
        std::function<void(const Finer&)> on_finer;
    };

    /// `solver` works in double precision. Throws an InputError if the finer space passes a limit
    /// or the memory. `formulas` are interpolated afresh there.
    MeshError(Solver solver, const CaseTable& typical, FunctionFormulas formulas = {});

    /// `start` is near the solution in the solver's space.
    [[nodiscard]] MeshErrors operator()(const Batch& batch, const at::Tensor& start,
                                        const Options& options) const;

private:
    /// Another mesh, and the way there.
    struct Level;
    struct Solved;

    [[nodiscard]] std::shared_ptr<const Level>
    make_level(const Solver& from, const Problem& problem, const char* label) const;
    [[nodiscard]] Solved solve_on(const Level& level, const Solver& from,
                                  const Solved& given) const;
    /// [case, field + quantity]: from the coarser mesh to the solver's; NaN if there is none.
    [[nodiscard]] at::Tensor step_before(const Solved& own) const;
    [[nodiscard]] double finest_size() const;
    /// [field + quantity]: whether a second step is worth its cost at any rate of convergence.
    [[nodiscard]] at::Tensor erratic_columns() const;
    /// Null if it would cost too much.
    [[nodiscard]] const Level* finest() const;
    [[nodiscard]] MeshErrors of_chunk(const Solved& own, std::int64_t first,
                                      const Options& options) const;

    Solver solver_;
    QuantitySet quantities_;
    CaseTable typical_;
    FunctionFormulas formulas_;
    std::shared_ptr<const Level> finer_;
    std::shared_ptr<const Level> coarser_; ///< null if there is none
    mutable std::optional<std::shared_ptr<const Level>> finest_;
};

} // namespace iganet
