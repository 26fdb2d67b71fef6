#include "iganet/backend/gpu/kernel_cache.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/random.h"

namespace iganet {
namespace {

std::filesystem::path cache_folder() {
    for (const auto& [variable, below] :
         {std::pair("IGANET_CACHE", "kernels"), std::pair("XDG_CACHE_HOME", "iganet/kernels"),
          std::pair("HOME", ".cache/iganet/kernels")}) {
        if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') {
            return std::filesystem::path(value) / below;
        }
    }
    return {};
}

std::string digest(std::string_view bytes) {
    std::uint64_t hash = 0;
    for (const unsigned char byte : bytes) {
        hash = scramble(hash ^ byte);
    }
    return fmt::format("{:016x}", hash);
}

} // namespace

std::string cached_binary(const std::string& key, const std::function<std::string()>& make) {
    const std::filesystem::path folder = cache_folder();
    if (folder.empty()) {
        return make();
    }
    // An entry is its key, the digest of the binary, and the binary.
    const std::string name = digest(key);
    std::ostringstream content;
    content << std::ifstream(folder / name, std::ios::binary).rdbuf();
    if (const std::string entry = content.str(); entry.size() > key.size() + name.size()) {
        std::string binary = entry.substr(key.size() + name.size());
        if (entry.starts_with(key + digest(binary))) {
            return binary;
        }
    }
    std::string binary = make();
    try {
        require_writable(folder / name);
        write_file(folder / name, key + digest(binary) + binary);
    } catch (const RunError& error) {
        spdlog::debug("kernel not cached: {}", error.what());
    }
    return binary;
}

} // namespace iganet
