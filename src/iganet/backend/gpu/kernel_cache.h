#pragma once

#include <functional>
#include <string>

namespace iganet {

/// The binary that was stored on disk under `key`, or else what `make` returns, which is then
/// stored. The folder is $IGANET_CACHE, or iganet in the user's cache folder. An entry that is
/// damaged or cannot be written costs only time.
std::string cached_binary(const std::string& key, const std::function<std::string()>& make);

} // namespace iganet
