#include <algorithm>
#include <bit>
#include <cstdint>
#include <system_error>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/base/text_lines.h"
#include "iganet/cad/dxf/dxf.h"

namespace iganet {
namespace {

constexpr std::string_view binary_sentinel("AutoCAD Binary DXF\r\n\x1a\0", 22);

/// Spells out the groups of a binary file, whose codes tell the types of their values.
class BinaryDxf {
public:
    explicit BinaryDxf(std::string_view bytes) : rest_(bytes.substr(binary_sentinel.size())) {}

    std::string text() {
        // Up to release 12 a code takes one byte.
        const bool has_short_codes = rest_.size() > 1 && rest_[1] >= ' ';
        std::string result;
        while (!rest_.empty()) {
            std::int64_t code = has_short_codes ? byte() : 255;
            if (code == 255) {
                code = integer(2);
            }
            const std::string spelt = value(code);
            result += fmt::format("{}\n{}\n", code, spelt);
            if (code == 0 && spelt == "EOF") {
                break;
            }
        }
        return result;
    }

private:
    std::string_view take(std::size_t size) {
        if (size > rest_.size()) {
            throw InputError("the binary DXF file is cut short");
        }
        const std::string_view bytes = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return bytes;
    }

    std::uint8_t byte() { return take(1).front(); }

    std::int64_t integer(unsigned size) {
        std::uint64_t bits = 0;
        for (unsigned i = 0; i < size; ++i) {
            bits = bits >> 8U | std::uint64_t{byte()} << 56U;
        }
        return static_cast<std::int64_t>(bits) >> (64 - 8 * size);
    }

    std::string value(std::int64_t code) {
        const auto in = [code](int low, int high) { return low <= code && code <= high; };
        if (in(10, 59) || in(110, 149) || in(210, 239) || in(460, 469) || in(1010, 1059)) {
            return fmt::format("{}", std::bit_cast<double>(integer(8)));
        }
        if (in(60, 79) || in(170, 179) || in(270, 289) || in(370, 389) || in(400, 409) ||
            in(1060, 1070)) {
            return std::to_string(integer(2));
        }
        if (in(90, 99) || in(420, 429) || in(440, 459) || code == 1071) {
            return std::to_string(integer(4));
        }
        if (in(160, 169) || in(290, 299)) {
            return std::to_string(integer(code < 290 ? 8 : 1));
        }
        if (in(310, 319) || code == 1004) { // previews and other programs' data
            take(byte());
            return "";
        }
        std::string words(take(rest_.find('\0')));
        byte();
        std::ranges::replace_if(words, [](char c) { return c == '\n' || c == '\r'; }, ' ');
        return words;
    }

    std::string_view rest_;
};

/// The name that iconv has for the header's "ANSI_1251" or "DOS850".
std::string code_page_of(std::string_view bytes) {
    const std::size_t at = bytes.find("$DWGCODEPAGE");
    const auto found = words(bytes.substr(std::min(at, bytes.size()), 60));
    const std::size_t digits =
        found.size() > 2 ? found[2].find_last_not_of("0123456789") + 1 : std::string_view::npos;
    return found.size() > 2 && found[2].size() >= digits + 3
               ? fmt::format("CP{}", found[2].substr(digits))
               : "CP1252";
}

} // namespace

bool is_dxf(std::string_view text) {
    if (text.starts_with(binary_sentinel.substr(0, 18))) {
        return true;
    }
    // What is left of any encoding without its other bytes is ASCII.
    std::string start(text.substr(0, 100'000));
    std::erase_if(start, [](unsigned char c) { return c == 0 || c >= 0x80; });
    start = decode_text(std::move(start));
    const auto lines = split(trim(start), '\n');
    std::size_t first = 0;
    while (first < lines.size() && trim(lines[first]) == "999") { // comments
        first += 2;
    }
    return first + 1 < lines.size() && parse_number(trim(lines[first])) == 0 &&
           lower_case(trim(lines[first + 1])) == "section";
}

std::string dxf_text(std::string bytes) {
    if (bytes.starts_with(binary_sentinel)) {
        bytes = BinaryDxf(bytes).text();
    }
    if (bytes.find('\0') == std::string::npos && !is_utf8(bytes)) {
        try {
            bytes = to_utf8(bytes, code_page_of(bytes).c_str()).value_or(bytes);
        } catch (const std::system_error&) { // A code page that iconv lacks is taken for Latin-1.
            return decode_text(std::move(bytes));
        }
    }
    return decode_text(std::move(bytes));
}

} // namespace iganet
