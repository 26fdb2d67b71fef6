#pragma once

#include <string>

#include "iganet/formula/program.h"

namespace iganet {

/// A number as C source, in single or double precision.
std::string literal(double value, bool single);

/// C statements that read `in0`, `in1`, … and define `out0`, `out1`, …, all of type `real`,
/// and that call divide(a, b) for a quotient.
/// Literals and functions have that precision too. No text of the user's reaches the code: names
/// have become positions and numbers are printed anew.
/// With `has_math_h`, they may use its macros.
std::string generate_statements(const Program& program, bool single_precision,
                                bool has_math_h = false);

} // namespace iganet
