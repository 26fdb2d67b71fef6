#pragma once

#include <exception>
#include <new>
#include <string_view>

#include <c10/util/Exception.h>

namespace iganet {

inline bool is_out_of_memory(const std::exception& error) {
    // LibTorch's allocator for the host has no type of error to itself.
    return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
           dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
           std::string_view(error.what()).find("DefaultCPUAllocator") != std::string_view::npos;
}

} // namespace iganet
