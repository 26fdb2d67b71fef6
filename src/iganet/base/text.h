#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace iganet {

/// None if the bytes are no text in that `encoding` of iconv's. A last byte too many is dropped
/// from UTF-16.
std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding);
bool is_utf8(std::string_view bytes);

std::string lower_case(std::string_view text);

/// Without the blanks at either end, no-break spaces included.
std::string_view trim(std::string_view text);

std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// Keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The pieces between runs of white space.
std::vector<std::string_view> words(std::string_view text);

std::string join(const std::vector<std::string>& pieces, std::string_view separator = ", ");

template <class Map> std::vector<std::string> keys_of(const Map& map) {
    std::vector<std::string> keys;
    keys.reserve(map.size());
    for (const auto& entry : map) {
        keys.push_back(entry.first);
    }
    return keys;
}

/// "1 case", "2 cases".
std::string counted(long long number, std::string_view noun);

/// The finite number that the whole text spells, whatever the locale.
std::optional<double> parse_number(std::string_view text);

/// Ends a message about an unknown name: `; did you mean "cx"?`, or else the known names.
std::string suggestion(std::string_view name, const std::vector<std::string>& known);

/// Two more lines for a message: the line of `text` that holds bytes [begin, end), and carets.
std::string underline(std::string_view text, std::size_t begin, std::size_t end);

/// The line, from 1, of a byte of `text`.
int line_number(std::string_view text, std::size_t offset);

} // namespace iganet
