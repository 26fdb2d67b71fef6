#pragma once

#include <string>

namespace iganet {

/// The text of a JSON Schema, draft 7, that every valid config fits.
std::string config_schema();

} // namespace iganet
