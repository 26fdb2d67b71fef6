#pragma once

#include <string>

namespace iganet {

struct ModelSettings {
    std::string type = "perceptron";
    int width = 128;
    int depth = 4; ///< hidden layers
    std::string activation = "silu";
};

} // namespace iganet
