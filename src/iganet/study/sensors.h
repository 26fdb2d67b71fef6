#pragma once

#include "iganet/geometry/domain_locator.h"
#include "iganet/operator/discretisation.h"
#include "iganet/operator/fields_at_places.h"
#include "iganet/study/measurements.h"
#include "iganet/study/unknowns.h"

namespace iganet::study {

/// Compares solutions with measurements. Where an unknown moves the domain, a sensor that is left
/// outside reads the nearest point of it, and its gap counts as misfit and draws the domain back.
class Sensors {
public:
    /// Throws an InputError for a point outside a domain that does not move.
    Sensors(Discretisation discretisation, const Unknowns& unknowns, Measurements measurements);

    [[nodiscard]] const Measurements& measurements() const { return measurements_; }
    /// Whether an unknown changes the domain, in space or in time.
    [[nodiscard]] bool moves() const { return !shape_columns_.empty() || span_moves_; }

    /// [case, value], on the host: for each column and then each point, the solution less the
    /// measurement, in its unit. If the domain moves, a multiple of each point's gap follows; it is
    /// NaN far outside.
    [[nodiscard]] at::Tensor operator()(const Batch& batch, const at::Tensor& coefficients) const;
    /// From such a row: how far each point is outside, as a share of the domain's size.
    [[nodiscard]] Vector gaps(const Vector& row) const;

private:
    struct Place {
        int patch = 0;
        Point at{};
        double gap = 0; ///< as a share of the domain's size
    };
    using Sites = std::vector<Place>;

    /// [site].
    [[nodiscard]] Sites locate_sites(const std::vector<double>& parameters) const;
    [[nodiscard]] Place locate(const DomainLocator& domain, const Point& site) const;
    /// [case][point].
    [[nodiscard]] std::vector<Sites> locate_points(const CaseTable& cases) const;
    void require_inside(const std::vector<double>& parameters) const;

    Discretisation discretisation_;
    Measurements measurements_;
    std::vector<Point> sites_;                    ///< the distinct points in space
    std::vector<int> site_of_;                    ///< [point]
    std::optional<DomainLocator::Family> domain_; ///< none for an ODE
    FieldsAtPlaces fields_;
    std::vector<int> shape_columns_; ///< the unknowns that the shape depends on
    Clocks clocks_;
    bool span_moves_ = false;
    double size_ = 1;
    double gap_weight_ = 0;
    Sites fixed_sites_;
};

} // namespace iganet::study
