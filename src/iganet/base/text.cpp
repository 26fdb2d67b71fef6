#include "iganet/base/text.h"

#include <iconv.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <numeric>
#include <system_error>

#include <fmt/format.h>

namespace iganet {
namespace {

constexpr std::string_view blanks = " \t\n\r\f\v";
constexpr std::string_view no_break_space = "\u00a0";

/// Insertions, deletions, substitutions and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> older(b.size() + 1);
    std::vector<std::size_t> previous(b.size() + 1);
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        older.swap(previous);
        previous.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
            row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + change});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
    }
    return row.back();
}

std::size_t characters(std::string_view utf8) {
    return std::ranges::count_if(utf8, [](unsigned char c) { return (c & 0xc0U) != 0x80U; });
}

} // namespace

std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding) {
    // Opening one takes as long as many lines of a table.
    thread_local std::map<std::string, std::unique_ptr<void, int (*)(void*)>, std::less<>>
        converters;
    auto found = converters.find(encoding);
    if (found == converters.end()) {
        iconv_t opened = iconv_open("UTF-8", encoding);
        if (reinterpret_cast<std::intptr_t>(opened) == -1) {
            throw std::system_error(errno, std::generic_category(), encoding);
        }
        found = converters
                    .try_emplace(encoding, opened,
                                 [](void* converter) {
                                     return iconv_close(static_cast<iconv_t>(converter));
                                 })
                    .first;
    }
    std::string text(2 * bytes.size(), '\0');
    char* from = const_cast<char*>(bytes.data());
    char* to = text.data();
    std::size_t left =
        std::string_view(encoding).starts_with("UTF-16") ? bytes.size() / 2 * 2 : bytes.size();
    std::size_t room = text.size();
    iconv(static_cast<iconv_t>(found->second.get()), &from, &left, &to, &room);
    text.resize(text.size() - room);
    return left == 0 ? std::optional(std::move(text)) : std::nullopt;
}

bool is_utf8(std::string_view bytes) {
    return std::ranges::all_of(bytes, [](unsigned char c) { return c < 0x80; }) ||
           to_utf8(bytes, "UTF-8");
}

std::string lower_case(std::string_view text) {
    std::string result(text);
    std::ranges::transform(result, result.begin(),
                           [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    return result;
}

std::string_view trim(std::string_view text) {
    while (!text.empty()) {
        if (blanks.find(text.front()) != std::string_view::npos) {
            text.remove_prefix(1);
        } else if (blanks.find(text.back()) != std::string_view::npos) {
            text.remove_suffix(1);
        } else if (text.starts_with(no_break_space)) {
            text.remove_prefix(no_break_space.size());
        } else if (text.ends_with(no_break_space)) {
            text.remove_suffix(no_break_space.size());
        } else {
            break;
        }
    }
    return text;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
    std::size_t hit = text.find(from);
    if (hit == std::string::npos) {
        return text;
    }
    std::string result;
    std::size_t done = 0;
    for (; hit != std::string::npos; hit = text.find(from, done)) {
        result.append(text, done, hit - done).append(to);
        done = hit + from.size();
    }
    return result.append(text, done);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (std::size_t end = text.find(separator); end != std::string_view::npos;
         end = text.find(separator)) {
        pieces.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    pieces.push_back(text);
    return pieces;
}

std::vector<std::string_view> words(std::string_view text) {
    std::vector<std::string_view> pieces;
    std::size_t begin = text.find_first_not_of(blanks);
    while (begin != std::string_view::npos) {
        const std::size_t end = text.find_first_of(blanks, begin);
        pieces.push_back(text.substr(begin, end - begin));
        begin = text.find_first_not_of(blanks, end);
    }
    return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
    std::string result;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        result.append(i == 0 ? "" : separator).append(pieces[i]);
    }
    return result;
}

std::string counted(long long number, std::string_view noun) {
    return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

std::optional<double> parse_number(std::string_view text) {
    const std::string plain = replace_all(std::string(trim(text)), "\u2212", "-");
    const bool plus = plain.starts_with('+') && !plain.starts_with("+-");
    const char* end = plain.data() + plain.size();
    double value = 0;
    const auto [stop, error] = std::from_chars(plain.data() + (plus ? 1 : 0), end, value);
    if (error != std::errc{} || stop != end || !std::isfinite(value)) {
        return std::nullopt;
    }
    return value;
}

std::string suggestion(std::string_view name, const std::vector<std::string>& known) {
    const std::string wanted = lower_case(name.substr(0, 100));
    const std::string* nearest = nullptr;
    std::size_t least = std::min(wanted.size(), 2 + wanted.size() / 5);
    for (const std::string& candidate : known) {
        const std::string lower = lower_case(candidate);
        std::size_t distance = edit_distance(wanted, lower);
        if (std::min(wanted.size(), lower.size()) >= 3 &&
            (lower.starts_with(wanted) || wanted.starts_with(lower))) {
            distance = std::min<std::size_t>(distance, 1);
        }
        if (distance < least) {
            least = distance;
            nearest = &candidate;
        }
    }
    if (nearest != nullptr) {
        return fmt::format("; did you mean \"{}\"?", *nearest);
    }
    return known.empty() ? "" : "; known here: " + join(known);
}

std::string underline(std::string_view text, std::size_t begin, std::size_t end) {
    constexpr std::size_t context = 70;
    const auto is_inside_character = [&](std::size_t i) {
        return i < text.size() && characters(text.substr(i, 1)) == 0;
    };
    begin = std::min(begin, text.size());
    std::size_t first = begin;
    while (first > 0 && text[first - 1] != '\n' &&
           (begin - first < context || is_inside_character(first))) {
        --first;
    }
    std::size_t last = begin;
    while (last < text.size() && text[last] != '\n' &&
           (last - begin < context || is_inside_character(last))) {
        ++last;
    }
    const std::size_t marked = characters(text.substr(begin, std::clamp(end, begin, last) - begin));
    return fmt::format("\n    {}\n    {}{}",
                       replace_all(std::string(text.substr(first, last - first)), "\t", " "),
                       std::string(characters(text.substr(first, begin - first)), ' '),
                       std::string(std::max<std::size_t>(marked, 1), '^'));
}

int line_number(std::string_view text, std::size_t offset) {
    return 1 + static_cast<int>(std::ranges::count(text.substr(0, offset), '\n'));
}

} // namespace iganet
