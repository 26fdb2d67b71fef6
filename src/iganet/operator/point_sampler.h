#pragma once

#include "iganet/geometry/domain_locator.h"
#include "iganet/operator/fields_at_places.h"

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
    [[nodiscard]] Places locate(const CaseTable& cases) const;

    Discretisation discretisation_;
    at::Tensor points_;
    Clocks clocks_;
    std::optional<DomainLocator::Family> domain_; ///< none for an ODE
    FieldsAtPlaces fields_;

    /// Those of one case, if all cases have the same geometry.
    std::optional<Places> fixed_places_;
};

} // namespace iganet
