#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "iganet/physics/weak_form.h"

namespace iganet {

/// A PDE that configs name by its type: equation text, and the coefficients that it mentions.
struct BuiltinPde {
    enum class Shape : std::uint8_t { scalar, vector, positive_scalar_or_matrix };

    struct Coefficient {
        std::string name;
        Shape shape;
        double fallback; ///< for every entry, if the config does not give it
    };

    std::string type;
    std::vector<Field> fields;
    std::vector<std::string> equations; ///< one for each field
    std::vector<Coefficient> coefficients;
};

const std::vector<BuiltinPde>& builtin_pdes();

} // namespace iganet
