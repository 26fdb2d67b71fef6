/// Quadrature for a thin feature that follows no parametric line, such as a slanted strip or a
/// ring. One axis is cut wherever the feature crosses a row of Gauss points, so each row is
/// integrated exactly; the others need only follow the totals of the rows.
#pragma once

#include "iganet/mesh/survey.h"

namespace iganet {

/// Refines the breakpoints `cells` of a region's patch until they integrate a term in the first
/// case of a family. False if that takes too many rows. The rule holds only for these very Gauss
/// points.
bool cut_along_rows(const DataTerm& term, const Region& region, const FamilyBounds& family,
                    const std::vector<int>& gauss_points, double tolerance, Cuts& cells);

} // namespace iganet
