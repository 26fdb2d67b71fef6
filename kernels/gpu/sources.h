#pragma once

#include <string_view>

namespace iganet::gpu {

/// The text of a file of this folder that kernels are made from, such as "march.cuh".
std::string_view source_file(std::string_view name);

} // namespace iganet::gpu
