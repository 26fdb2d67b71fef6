#include "iganet/geometry/readers.h"

#include <cmath>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

/// XML tags also separate words.
int count_words(std::string_view text) {
    int words = 0;
    bool inside = false;
    for (const unsigned char c : text) {
        const bool is_letter = c > ' ' && c != '<' && c != '>';
        words += is_letter && !inside ? 1 : 0;
        inside = is_letter;
    }
    return words;
}

} // namespace

Geometry read_geometry(std::string_view text) {
    const std::string_view content = trim(text);
    if (content.empty()) {
        throw InputError("the file is empty");
    }
    limits::require(count_words(content), limits::geometry_words, "numbers and other words");
    Geometry geometry = content.starts_with('<') ? read_gismo(text) : read_geopdes(text);
    // Fitted shapes often have a corner a little wider than 180 degrees, which does no harm.
    geometry.tolerated_fold = 1e-4;
    return geometry;
}

std::vector<double> read_numbers(std::string_view text) {
    std::vector<double> numbers;
    for (const std::string_view word : words(text)) {
        auto number = parse_number(word);
        if (const std::size_t bar = word.find('/'); bar != std::string_view::npos) {
            number = parse_number(word.substr(0, bar)).value_or(NAN) /
                     parse_number(word.substr(bar + 1)).value_or(NAN);
        } else if (!number) {
            number = parse_number(replace_all(lower_case(word), "d", "e"));
        }
        if (!number || !std::isfinite(*number)) {
            throw InputError(fmt::format("\"{}\" is not a number", word.substr(0, 40)));
        }
        numbers.push_back(*number);
    }
    return numbers;
}

int whole_number(double value, int low, int high, std::string_view what) {
    if (value != std::floor(value) || value < low || value > high) {
        throw InputError(
            fmt::format("{} must be a whole number from {} to {}, not {}", what, low, high, value));
    }
    return static_cast<int>(value);
}

void add_patch(Geometry& geometry, Patch patch) {
    if (!geometry.patches.empty()) {
        if (patch.axes() != geometry.axes()) {
            throw InputError(fmt::format("this patch has {}, but the first has {}",
                                         counted(patch.axes(), "direction"), geometry.axes()));
        }
        if (patch.dimension > geometry.dimension()) {
            geometry.set_dimension(patch.dimension);
        }
        patch.set_dimension(geometry.dimension());
    }
    geometry.patch_by_number.try_emplace(patch.number, count(geometry.patches));
    geometry.patches.push_back(std::move(patch));
}

} // namespace iganet
