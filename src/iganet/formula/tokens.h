#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace iganet {

struct Token {
    enum class Kind : std::uint8_t { number, name, sign, end };

    Kind kind{};
    std::string text; ///< in its plain spelling: "^" for "**", "&&" for "and"
    double number = 0;
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// The tokens of a formula; the last is of kind `end`.
std::vector<Token> tokenise(std::string_view text);

} // namespace iganet
