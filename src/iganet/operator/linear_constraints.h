#pragma once

#include "iganet/operator/shared_dofs.h"

namespace iganet {

/// [function, free direction], on the host: an orthonormal basis of the coefficients along an axis
/// that are zero outside `range` and keep the ties.
at::Tensor null_space_basis(int functions, const FunctionRange& range,
                            const std::vector<LinearConstraint>& linear_constraints);

/// The conditions that join coefficients: Space::linear_constraints(), Space::shared_dofs(), and
/// the zero mean of a floating pressure. All maps work in place.
class LinearConstraints {
public:
    explicit LinearConstraints(Discretisation discretisation);

    /// To the nearest coefficients that keep the ties. This map is its own transpose.
    void project(const at::Tensor& coefficients) const;
    /// The same without the ties in time.
    void project_in_space(const at::Tensor& coefficients) const;
    [[nodiscard]] const SharedDofs& shared_dofs() const { return shared_dofs_; }
    [[nodiscard]] bool has_pressure_null_space() const { return !volumes_.empty(); }
    /// Takes from each floating pressure its mean over space, at every time.
    void remove_mean_pressure(const Batch& batch, const at::Tensor& coefficients) const;
    /// The transpose. It takes from a residual the net flow that the interpolated sides may have,
    /// which no velocity could remove.
    void make_compatible(const Batch& batch, const at::Tensor& residual) const;

private:
    struct Projection {
        int patch;
        int field;
        at::Tensor matrix;
        std::int64_t stride;
        bool in_time;
    };

    void apply(const Projection& projection, const at::Tensor& coefficients) const;
    void shift(const Batch& batch, const at::Tensor& values, bool transposed) const;

    Discretisation discretisation_;
    std::vector<Projection> projections_;
    SharedDofs shared_dofs_;
    std::vector<Selection> floating_; ///< Space::layers() of each such pressure
    std::vector<GridKernel> volumes_; ///< [patch]: the integrals of their functions
};

} // namespace iganet
