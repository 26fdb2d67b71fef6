#pragma once

#include "iganet/operator/discretisation.h"

namespace iganet {

/// Parametric points, which may differ from case to case. Either has one row if they do not.
struct Places {
    at::Tensor patch; ///< [case, point], on the host; -1 outside
    at::Tensor at;    ///< [case, point, axis], on the device
};

/// Evaluates the fields at Places, each patch only at those that lie on it.
class FieldsAtPlaces {
public:
    explicit FieldsAtPlaces(Discretisation discretisation);

    /// [field]: [case, point, component]; NaN outside.
    [[nodiscard]] std::vector<at::Tensor> operator()(const Places& places,
                                                     const at::Tensor& coefficients) const;

private:
    Discretisation discretisation_;
    std::map<int, std::vector<ScatteredKernel>> kernels_; ///< [kind of patch][field]
};

} // namespace iganet
