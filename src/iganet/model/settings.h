#pragma once

#include <string>

namespace iganet {

/// The version of make_input_step() that new U-Nets take.
inline constexpr int latest_input_step = 1;

struct ModelSettings {
    /// Empty or 0, these three leave the choice to the run.
    std::string type;
    int width = 0;
    int depth = 0; ///< hidden layers, or blocks on each level of a U-Net
    std::string activation = "silu";
    int input_step = latest_input_step; ///< of a U-Net; a checkpoint brings its own

    bool is_reduced = false; ///< whether its outputs are those of a ReducedModel

    [[nodiscard]] bool works_on_grid() const { return type == "unet"; }
};

} // namespace iganet
