#pragma once

#include "iganet/operator/discretisation.h"

namespace iganet {

/// The residual at some coefficients, and what its Jacobian's action there needs.
struct Linearisation {
    Batch batch;
    at::Tensor residual; ///< [case, coefficient]; it holds the constrained rows too
    /// [form]: PulledForm::stored at the quadrature points, [case, array, point].
    std::vector<at::Tensor> stored;
    /// [case, Operator::terms(), time function]: their means over the parametric domain, each
    /// weighted with a function of the basis in time, of which a steady problem has one.
    at::Tensor means;
    at::Tensor coefficients;
};

/// The residual of a problem and the matrix-free action of its Jacobian, for a batch.
class Operator {
public:
    /// One of PulledForm::separable.
    struct SeparableTerm {
        Region region;
        Symbol test;
        Symbol trial;
    };

    explicit Operator(Discretisation discretisation);

    [[nodiscard]] const Discretisation& discretisation() const { return discretisation_; }
    [[nodiscard]] bool is_symmetric() const { return symmetric_; }
    [[nodiscard]] const std::vector<SeparableTerm>& terms() const { return terms_; }

    [[nodiscard]] Linearisation linearise(const Batch& batch, const at::Tensor& coefficients) const;
    [[nodiscard]] at::Tensor apply(const Linearisation& jacobian,
                                   const at::Tensor& direction) const;
    /// [terms()]: each at an evenly spaced subset of the quadrature points, as [case, last axis,
    /// ..., first axis]; undefined for that of a side.
    [[nodiscard]] std::vector<at::Tensor> sample_terms(const Batch& batch,
                                                       const at::Tensor& coefficients) const;

private:
    struct Kernels {
        int patch = 0;
        int terms = 0;
        GridKernel linearise;
        GridKernel apply; ///< none for a form without the fields in it
        GridKernel sample;
        std::vector<int> sample_shape;
    };

    Kernels compile(const Region& region, const PulledForm& form);
    void add_fields(at::Tensor& sum, int patch, const GridResults& results) const;

    Discretisation discretisation_;
    std::vector<Kernels> kernels_;
    std::vector<SeparableTerm> terms_;
    at::Tensor to_means_; ///< [time function]; only with time
    bool symmetric_ = true;
};

} // namespace iganet
