#pragma once

#include <string_view>

#include "iganet/geometry/geometry.h"

namespace iganet {

/// Reads a G+Smo XML or GeoPDEs text file, whichever `text` is. Errors name the line.
Geometry read_geometry(std::string_view text);

Geometry read_gismo(std::string_view text);
Geometry read_geopdes(std::string_view text);

/// For the readers: numbers between white space. Takes fractions ("1/3") and Fortran's "1.0D+00".
std::vector<double> read_numbers(std::string_view text);

/// For the readers: a number that must be whole and within [low, high].
int whole_number(double value, int low, int high, std::string_view what);

/// Adds a patch that has been validated. All need as many axes; points get zeros for the
/// coordinates that they lack.
void add_patch(Geometry& geometry, Patch patch);

} // namespace iganet
