#pragma once

#include "iganet/geometry/locator.h"
#include "iganet/operator/discretisation.h"

namespace iganet {

/// Fields at given points of physical space.
class PointSampler {
public:
    struct Samples {
        at::Tensor inside;              ///< [case, point], boolean
        std::vector<at::Tensor> fields; ///< each [case, point, component]; NaN outside
    };

    /// `points` is [point, coordinate]; where there is time, that is the last coordinate.
    PointSampler(Discretisation discretisation, const at::Tensor& points);

    [[nodiscard]] const at::Tensor& points() const { return points_; }
    [[nodiscard]] std::int64_t cases_at_once() const;

    [[nodiscard]] Samples operator()(const Batch& batch, const at::Tensor& coefficients) const;

private:
    struct Places {
        at::Tensor patch; ///< [case, point]; -1 outside
        at::Tensor at;    ///< [case, point, axis]
    };

    [[nodiscard]] Places locate(const CaseTable& cases) const;

    Discretisation discretisation_;
    at::Tensor points_;
    Program span_;                          ///< the start and the duration, where there is time
    std::vector<Locator::Family> families_; ///< [patch]
    std::vector<std::vector<ScatteredKernel>> kernels_; ///< [patch][field]
    /// Those of one case, if all cases have the same geometry.
    std::optional<Places> fixed_places_;
};

} // namespace iganet
