#pragma once

#include <string>

namespace iganet {

struct ModelSettings {
    /// Empty or 0, these three leave the choice to the run.
    std::string type;
    int width = 0;
    int depth = 0; ///< hidden layers, or blocks on each level of a U-Net
    std::string activation = "silu";

    [[nodiscard]] bool works_on_grid() const { return type == "unet"; }
};

} // namespace iganet
