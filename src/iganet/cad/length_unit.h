#pragma once

#include <string>
#include <string_view>

namespace iganet {

struct LengthUnit {
    double millimetres = 1;

    /// "inches", or "units of 0.3 mm".
    [[nodiscard]] std::string name() const;
};

/// That of the first geometry in the file. Both throw an InputError if the file is of another kind.
LengthUnit unit_of_step(std::string_view text);
LengthUnit unit_of_iges(std::string_view text);

/// IGES goes by columns, which a letter of several bytes shifts; such letters become blanks. Throws
/// an InputError that names a line whose columns are wrong all the same.
std::string iges_in_columns(std::string_view text);

} // namespace iganet
