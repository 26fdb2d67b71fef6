#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iganet/sketch/sketch.h"

namespace iganet {

struct DxfOptions {
    std::optional<int> part;          ///< which of several, counted from 1
    std::vector<std::string> layers;  ///< those to read; by default all that show
    std::optional<double> gap;        ///< the widest to close; by default 0.1% of the drawing
    std::vector<std::string> regions; ///< the layers whose loops are regions, and no holes
};

/// Of a file's bytes or its text.
bool is_dxf(std::string_view text);

/// An ASCII DXF file in UTF-8, from one in any code page or from a binary one.
std::string dxf_text(std::string bytes);

/// One part of the drawing in that text. Its loops run anticlockwise. Adds to `notes` what it
/// skips, mends and decides.
Sketch read_dxf(std::string_view text, const DxfOptions& options, std::vector<std::string>& notes);

} // namespace iganet
