#include "iganet/cad/msh_cursor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <climits>
#include <cmath>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

constexpr std::string_view msh_blanks = " \t\r\n";
/// Beyond this, the volume of an element could overflow.
constexpr double max_mesh_coordinate = 1e50;

[[noreturn]] void cut_short() { throw InputError("the file ends too early; is it cut short?"); }

[[noreturn]] void expected_in_msh(std::string_view what, std::string_view found) {
    found = found.substr(0, 40);
    throw InputError(fmt::format("expected {}, found {}", what,
                                 is_utf8(found) ? fmt::format("\"{}\"", found) : "other bytes"));
}

} // namespace

template <class Number> Number MshCursor::binary() {
    std::array<char, sizeof(Number)> raw{};
    if (bytes_.size() - next_ < raw.size()) {
        cut_short();
    }
    next_ += bytes_.copy(raw.data(), raw.size(), next_);
    if (is_swapped_) {
        std::ranges::reverse(raw);
    }
    return std::bit_cast<Number>(raw);
}

void MshCursor::begin_binary(int size_bytes) {
    size_bytes_ = size_bytes;
    const int mark = integer();
    is_swapped_ = mark == 0x01000000;
    if (mark != 1 && !is_swapped_) {
        throw InputError("this binary file is damaged; was it copied as text?");
    }
}

std::string MshCursor::place() const {
    return is_binary() ? fmt::format("byte {}", next_)
                       : fmt::format("line {}", line_number(bytes_, next_ - (next_ > 0 ? 1 : 0)));
}

bool MshCursor::at_end() {
    next_ = std::min(bytes_.find_first_not_of(msh_blanks, next_), bytes_.size());
    return next_ == bytes_.size();
}

std::string_view MshCursor::word() {
    if (at_end()) {
        cut_short();
    }
    const std::size_t start = next_;
    next_ = std::min(bytes_.find_first_of(msh_blanks, start), bytes_.size());
    return bytes_.substr(start, next_ - start);
}

std::string_view MshCursor::line() {
    const std::size_t start = next_;
    const std::size_t end = std::min(bytes_.find('\n', start), bytes_.size());
    next_ = std::min(end + 1, bytes_.size());
    return bytes_.substr(start, end - start);
}

void MshCursor::skip_past(std::string_view mark) {
    const std::size_t found = bytes_.find(mark, next_);
    if (found == std::string_view::npos) {
        cut_short();
    }
    next_ = found + mark.size();
}

std::int64_t MshCursor::written_integer() {
    const std::string_view text = word();
    std::int64_t value = 0;
    const char* last = std::to_address(text.end());
    if (const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
        error != std::errc() || end != last) {
        expected_in_msh("a whole number", text);
    }
    return value;
}

int MshCursor::integer() {
    const std::int64_t value = is_binary() ? binary<std::int32_t>() : written_integer();
    if (value < -INT_MAX || value > INT_MAX) {
        expected_in_msh("a number of 32 bits", std::to_string(value));
    }
    return static_cast<int>(value);
}

std::int64_t MshCursor::size() {
    const std::int64_t value = !is_binary()       ? written_integer()
                               : size_bytes_ == 4 ? binary<std::uint32_t>()
                                                  : binary<std::int64_t>();
    if (value < 0) {
        expected_in_msh("a count or a tag", std::to_string(value));
    }
    return value;
}

double MshCursor::coordinate() {
    const std::string_view text = is_binary() ? std::string_view() : word();
    const double value = is_binary() ? binary<double>() : parse_number(text).value_or(NAN);
    if (!(std::abs(value) < max_mesh_coordinate)) {
        expected_in_msh("a coordinate", is_binary() ? fmt::format("{}", value) : text);
    }
    return value;
}

void MshCursor::skip_reals(int reals) {
    for (int i = 0; i < reals; ++i) {
        if (is_binary()) {
            binary<double>();
        } else {
            word();
        }
    }
}

} // namespace iganet
