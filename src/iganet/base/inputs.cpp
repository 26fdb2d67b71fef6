#include "iganet/base/inputs.h"

#include <mutex>
#include <set>

namespace iganet {
namespace {

std::mutex inputs_mutex;
std::set<std::filesystem::path> noted_inputs;

/// Empty if there is no such file.
std::filesystem::path real_path(const std::filesystem::path& path) {
    std::error_code missing;
    return std::filesystem::canonical(path, missing);
}

} // namespace

void note_input(const std::filesystem::path& path) {
    if (const std::filesystem::path real = real_path(path); !real.empty()) {
        const std::scoped_lock lock(inputs_mutex);
        noted_inputs.insert(real);
    }
}

bool is_input(const std::filesystem::path& path) {
    const std::scoped_lock lock(inputs_mutex);
    return noted_inputs.contains(real_path(path));
}

} // namespace iganet
