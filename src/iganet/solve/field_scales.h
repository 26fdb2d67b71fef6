#pragma once

#include "iganet/linear/krylov.h"
#include "iganet/operator/integrals.h"

namespace iganet {

/// Measures each field against its own size, so that their units do not matter. A field that
/// vanishes, like the pressure of a shear flow, counts as a thousandth of what the others would
/// make of it if their terms did not cancel.
class FieldScales {
public:
    /// `response` is what a direction in one field does to all fields, in some typical cases.
    FieldScales(const Discretisation& discretisation, std::int64_t cases,
                const std::function<at::Tensor(const at::Tensor& direction,
                                               const at::Tensor& other_rows)>& response);

    /// [case, field]: root mean squares of the coefficients.
    [[nodiscard]] at::Tensor of(const at::Tensor& coefficients) const;
    /// Any sizes [case, field], with those of vanishing fields raised.
    [[nodiscard]] at::Tensor floored(const at::Tensor& sizes) const;
    /// [case, coefficient], positive: over these, fields of the given sizes have the length 1 each.
    [[nodiscard]] at::Tensor units(const at::Tensor& sizes) const;

private:
    at::Tensor field_of_;  ///< [coefficient]
    at::Tensor averaging_; ///< [coefficient, field]
    at::Tensor roots_;     ///< [field]: of the number of its coefficients
    at::Tensor floors_;    ///< [field, other field]
};

/// The L2 norm over the physical domain.
class Norm {
public:
    /// `sizes` is needed only for several fields.
    Norm(const Discretisation& discretisation, std::optional<FieldScales> sizes);

    /// [case, field].
    [[nodiscard]] at::Tensor operator()(const Batch& batch, const at::Tensor& coefficients) const {
        return squares_(batch, coefficients).sqrt();
    }

    /// [case, field]: what errors in `whole` are relative to.
    [[nodiscard]] at::Tensor reference(const Batch& batch, const at::Tensor& whole) const {
        return sizes_ ? sizes_->floored((*this)(batch, whole)) : (*this)(batch, whole);
    }

    /// [case]: the norm of `change` over that of `whole`, in the field where that is largest. It is
    /// huge, not undefined, where `whole` is zero.
    [[nodiscard]] at::Tensor ratio(const Batch& batch, const at::Tensor& change,
                                   const at::Tensor& whole) const {
        return quotient((*this)(batch, change), reference(batch, whole).clamp_min(1e-300)).amax(1);
    }

private:
    Integrals squares_;
    std::optional<FieldScales> sizes_;
};

} // namespace iganet
