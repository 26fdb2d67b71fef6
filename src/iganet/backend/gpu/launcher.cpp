#include "iganet/backend/gpu/launcher.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gpu/sources.h"

namespace iganet {

std::string kernel_head(bool single_precision, int threads) {
    return fmt::format("typedef {} real;\nconstexpr int threads = {};\n{}",
                       single_precision ? "float" : "double", threads,
                       gpu::source_file("common.cuh"));
}

std::string constant_list(const std::string& name, const std::vector<int>& values) {
    return fmt::format(
        "__device__ constexpr int {}(int i) {{ constexpr int list[] = {{{}}}; return list[i]; }}\n",
        name, fmt::join(values, ", "));
}

} // namespace iganet
