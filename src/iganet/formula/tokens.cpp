#include "iganet/formula/tokens.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

struct Spelling {
    std::string_view written;
    std::string_view plain;
};

// Longest first. The later ones are what word processors make of a formula.
constexpr auto signs = std::to_array<Spelling>(
    {{"**", "^"},      {"<=", "<="},    {">=", ">="},    {"==", "=="},    {"!=", "!="},
     {"&&", "&&"},     {"||", "||"},    {"+", "+"},      {"-", "-"},      {"*", "*"},
     {"/", "/"},       {"^", "^"},      {"<", "<"},      {">", ">"},      {"=", "="},
     {"!", "!"},       {"(", "("},      {")", ")"},      {"[", "["},      {"]", "]"},
     {",", ","},       {"\u2212", "-"}, {"\u2013", "-"}, {"\u00d7", "*"}, {"\u00b7", "*"},
     {"\u2264", "<="}, {"\u2265", ">="}});

constexpr auto word_signs = std::to_array<Spelling>({{"and", "&&"}, {"or", "||"}, {"not", "!"}});

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// The bytes of the Latin or Greek letter that `text` starts with, or 0.
std::size_t letter_length(std::string_view text) {
    if (text.empty()) {
        return 0;
    }
    const auto first = static_cast<unsigned char>(text[0]);
    if (first == 0xce || first == 0xcf) {
        return std::min<std::size_t>(2, text.size());
    }
    return first < 0x80 && (std::isalpha(first) != 0 || first == '_') ? 1 : 0;
}

Token read_name(std::string_view text, std::size_t begin) {
    std::size_t end = begin;
    while (end < text.size() && (is_digit(text[end]) || letter_length(text.substr(end)) > 0)) {
        end += std::max<std::size_t>(1, letter_length(text.substr(end)));
    }
    const std::string_view name = text.substr(begin, end - begin);
    for (const auto& [written, plain] : word_signs) {
        if (name == written) {
            return {Token::Kind::sign, std::string(plain), 0, begin, end};
        }
    }
    return {Token::Kind::name, std::string(name == "\u03c0" ? "pi" : name), 0, begin, end};
}

Token read_number(std::string_view text, std::size_t begin) {
    double value = 0;
    const auto [stop, error] = std::from_chars(&text[begin], text.data() + text.size(), value);
    const auto end = static_cast<std::size_t>(stop - text.data());
    if (error != std::errc{}) {
        throw InputError((error == std::errc::result_out_of_range ? "this number is out of range"
                                                                  : "this is not a number") +
                         underline(text, begin, end));
    }
    return {Token::Kind::number, std::string(text.substr(begin, end - begin)), value, begin, end};
}

Token read_sign(std::string_view text, std::size_t begin) {
    for (const auto& [written, plain] : signs) {
        if (text.substr(begin).starts_with(written)) {
            return {Token::Kind::sign, std::string(plain), 0, begin, begin + written.size()};
        }
    }
    throw InputError("this character has no meaning in a formula" +
                     underline(text, begin, begin + 1));
}

} // namespace

std::vector<Token> tokenise(std::string_view text) {
    limits::require(static_cast<double>(text.size()), limits::formula_bytes, "bytes in a formula");
    std::vector<Token> tokens;
    for (std::string_view rest = trim(text); !rest.empty();) {
        const auto begin = static_cast<std::size_t>(rest.data() - text.data());
        if (is_digit(rest[0]) || rest[0] == '.') {
            tokens.push_back(read_number(text, begin));
        } else if (letter_length(rest) > 0) {
            tokens.push_back(read_name(text, begin));
        } else {
            tokens.push_back(read_sign(text, begin));
        }
        rest = trim(rest.substr(std::min(rest.size(), tokens.back().end - begin)));
    }
    tokens.push_back({Token::Kind::end, "", 0, text.size(), text.size()});
    return tokens;
}

} // namespace iganet
