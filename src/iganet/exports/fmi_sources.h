#pragma once

#include <string_view>

namespace iganet {

/// The text of a file in the folder fmi.
std::string_view fmi_source(std::string_view name);

} // namespace iganet
