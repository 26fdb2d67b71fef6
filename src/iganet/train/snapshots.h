#pragma once

#include "iganet/train/learner.h"
#include "iganet/train/radial_fit.h"

namespace iganet {

/// Solves cases from a model's answers, and turns their solutions into coordinates and Targets.
/// Coordinates are those of a solution less its offset. All ranks work together, and get the same.
class Snapshots {
public:
    /// The model has a reduced output. All three must outlive this.
    Snapshots(const WarmSolver& solver, const CaseChecker& checker, Model& model,
              const Ranks& ranks);

    [[nodiscard]] ReducedModel& reduced() const { return *model_->reduced(); }
    [[nodiscard]] const Discretisation& discretisation() const { return model_->discretisation(); }
    [[nodiscard]] const Ranks& ranks() const { return ranks_; }
    /// Gives each rank the tensor of the first.
    [[nodiscard]] at::Tensor agreed(const at::Tensor& own) const;

    struct Solved {
        at::Tensor rows;         ///< on the host: those cases that have a solution
        at::Tensor coordinates;  ///< of these
        double error = 0;        ///< of their starts, in the mean
        double krylov_steps = 0; ///< in the mean
    };
    /// Solves to `accuracy`, from `starts` [case, coefficient] that are right in their free
    /// coefficients. The basis grows as that needs, up to `most_modes`. Throws an InputError for a
    /// case with faulty data.
    Solved solve(const at::Tensor& parameters, const at::Tensor& starts, double accuracy,
                 std::int64_t most_modes);
    /// The same for cases that are solved already.
    at::Tensor encode(const at::Tensor& parameters, const at::Tensor& solutions, double accuracy,
                      std::int64_t most_modes);

    /// [case], on the host: the relative size of the model's preconditioned residuals.
    [[nodiscard]] at::Tensor residuals(const at::Tensor& parameters) const;

    /// [case, field]: what errors are relative to, from the ReducedBasis::lengths().
    [[nodiscard]] at::Tensor sizes(const at::Tensor& parameters, const at::Tensor& lengths) const;
    /// [case, 1]: the least share that such a size is of its field in `values`.
    [[nodiscard]] at::Tensor rise_shares(const at::Tensor& parameters,
                                         const at::Tensor& values) const;
    /// [case, mode]: the sizes for each of some coordinates.
    [[nodiscard]] at::Tensor sizes_by_mode(const at::Tensor& parameters,
                                           const at::Tensor& coordinates) const;
    /// With `normalised`, the outputs for the sizes take all that the amplitudes leave. That suits
    /// most families, but none whose solutions pass through zero.
    [[nodiscard]] Targets targets(const at::Tensor& parameters, const at::Tensor& coordinates,
                                  bool normalised) const;

private:
    /// [case, field]: Euclidean norms.
    [[nodiscard]] at::Tensor field_lengths(const at::Tensor& values) const;
    /// [case]: of a `change` in `values`, over the size of those.
    [[nodiscard]] at::Tensor relative_length(const at::Tensor& parameters, const at::Tensor& change,
                                             const at::Tensor& values) const;

    const WarmSolver* solver_;
    const CaseChecker* checker_;
    Model* model_;
    Ranks ranks_;
    at::Tensor roots_; ///< [field]: of the number of its coefficients
    bool has_warned_ = false;
};

} // namespace iganet
