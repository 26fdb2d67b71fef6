#pragma once

#include <string>

namespace iganet {

struct ModelSettings {
    std::string type = "perceptron";
    /// For both, 0 leaves the choice to the run.
    int width = 0;
    int depth = 0; ///< hidden layers
    std::string activation = "silu";
};

} // namespace iganet
