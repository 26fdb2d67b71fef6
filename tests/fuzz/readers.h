#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace iganet::fuzz {

/// Gives any bytes to one of the project's readers, and returns whether it accepted them. Only an
/// InputError counts as a refusal; any other exception is a fault, and so is an unsound result.
using Reader = std::function<bool(std::string_view)>;

/// By the name of their folder in seeds/.
const std::map<std::string, Reader>& readers();

} // namespace iganet::fuzz
