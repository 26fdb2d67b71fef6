#include "iganet/geometry/side.h"

#include "iganet/base/text.h"

namespace iganet {
namespace {

constexpr std::array<std::string_view, 6> compass = {"west",  "east",  "south",
                                                     "north", "front", "back"};

} // namespace

std::optional<Side> Side::named(std::string_view name) {
    const std::string wanted = lower_case(name);
    for (int i = 0; i < count(compass); ++i) {
        if (wanted == compass[i] || wanted == numbered(i + 1).name()) {
            return numbered(i + 1);
        }
    }
    return std::nullopt;
}

std::vector<std::string> Side::names(int axes) {
    std::vector<std::string> result;
    for (int number = 1; number <= 2 * axes; ++number) {
        result.push_back(numbered(number).name());
    }
    result.insert(result.end(), compass.begin(), compass.begin() + count(result));
    return result;
}

Grid restricted(Grid grid, const TensorBasis& basis, const Side& side) {
    grid[side.axis] = Rule::at({side.high ? basis[side.axis].high() : basis[side.axis].low()});
    return grid;
}

} // namespace iganet
