#pragma once

#include <string_view>

#include <nlohmann/json.hpp>

namespace iganet {

/// Keys keep the order of the file.
using Json = nlohmann::ordered_json;

/// Reads JSON as people write it: with comments, trailing commas and curly quotes. A key given
/// twice is an error, and every error names its line.
Json parse_json(std::string_view text);

} // namespace iganet
