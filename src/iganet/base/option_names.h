#pragma once

#include <string_view>

namespace iganet {

/// What messages call the caller's settings. These are the words of the C++ library and the Python
/// module; a program puts its flags in their place.
struct OptionNames {
    std::string_view device = "device";
    std::string_view plain_kernels = "device cpu"; ///< a way round the GPU's own
    std::string_view folder = "folder";
    std::string_view geometry = "geometry";
    std::string_view grid = "grid";
    std::string_view points = "points";
    std::string_view galerkin = "the option galerkin";
    std::string_view mesh_error = "the option mesh_error";
    std::string_view mesh_tolerance = "mesh_tolerance";
    std::string_view tolerance = "tolerance";
    std::string_view to_resume = "set resume";
    /// These two stand before the user's own text.
    std::string_view before_override = "override ";
    std::string_view before_parameter;
};

/// A program assigns to this once, before it starts any thread. The shared library has its own.
inline OptionNames& option_names() {
    static OptionNames names;
    return names;
}

} // namespace iganet
