#pragma once

#include "iganet/io/json_text.h"
#include "support/support.h"

namespace iganet::test {

/// A folder with rod.json, in which to type commands.
class Shell : public Scratch {
public:
    Shell();

    /// Returns the exit status, and keeps all that was printed.
    int run(const std::string& command);

    [[nodiscard]] at::Tensor dataset(const std::string& file, const std::string& name) const;
    [[nodiscard]] bool has_dataset(const std::string& file, const std::string& name) const;
    [[nodiscard]] Json summary(const std::string& run) const;

    std::string printed;
};

/// The path of a file in configs/.
std::string shipped(const std::string& name);

} // namespace iganet::test
