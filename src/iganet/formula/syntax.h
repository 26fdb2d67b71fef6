#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace iganet {

/// The syntax tree of a formula, before names are resolved.
struct Syntax {
    enum class Kind : std::uint8_t {
        number,
        name,
        call,      ///< `text` is the function
        operation, ///< `text` is the operator: one of - ! + * / ^ < <= > >= == != && || = []
        list,
    };

    Kind kind{};
    std::string text;
    double number = 0;
    std::vector<Syntax> children;
    std::size_t begin = 0; ///< the bytes that an error about this node underlines
    std::size_t end = 0;
    int depth = 0;
};

Syntax parse_formula(std::string_view text);

/// `left = right`, as an operation "=".
Syntax parse_equation(std::string_view text);

/// Whether a formula would read `text` as one name.
bool is_name(std::string_view text);

} // namespace iganet
