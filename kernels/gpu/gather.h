#pragma once

namespace iganet::gpu {

/// How the sums of a grid kernel's tiles lie along one axis: tile t leaves that of function f in
/// slot f + t * width, so no two tiles share a slot.
struct GatherAxis {
    int functions = 1;
    int width = 1;
    int tile_points = 1;
    int slots = 1;
    /// In the table of bounds: the first point of each function, and then the end of each.
    int support = -1;
};

struct Gather {
    GatherAxis axes[4]; // NOLINT(modernize-avoid-c-arrays): std::array is not for devices
};

} // namespace iganet::gpu
