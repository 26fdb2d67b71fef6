#include "iganet/physics/resolution.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

/// A cut nearer to a knot than this share of the axis is that knot.
constexpr double cut_rounding = 1e-12;

} // namespace

std::string describe(const Tolerances& tolerances) {
    std::vector<std::string> parts;
    if (tolerances.field) {
        parts.push_back(fmt::format("{:g}", *tolerances.field));
    }
    for (const auto& [name, tolerance] : tolerances.quantities) {
        parts.push_back(fmt::format("{}={:g}", name, tolerance));
    }
    return join(parts);
}

TensorBasis cells_of(const TensorBasis& mesh, const Cuts& cuts) {
    TensorBasis cells;
    for (const KnotVector& axis : mesh) {
        const std::vector<double> knots = axis.breakpoints();
        const double slack = cut_rounding * (axis.high() - axis.low());
        std::vector<double> ends = knots;
        for (const double cut : cuts[cells.size()]) {
            const auto next = std::ranges::lower_bound(knots, cut - slack);
            if (next != knots.begin() && next != knots.end() && *next > cut + slack) {
                ends.push_back(cut);
            }
        }
        std::ranges::sort(ends);
        ends.erase(std::ranges::unique(ends).begin(), ends.end());
        cells.push_back(KnotVector::through(1, ends));
    }
    return cells;
}

std::vector<double> Resolution::packed() const {
    if (meshes.empty()) {
        return {};
    }
    std::vector<double> numbers = {is_verified ? 1.0 : 0.0, cuts.empty() ? 0.0 : 1.0,
                                   has_cuts_by_rows ? 1.0 : 0.0};
    const auto add_list = [&](const auto& list) {
        numbers.push_back(count(list));
        numbers.insert(numbers.end(), list.begin(), list.end());
    };
    add_list(degree);
    add_list(quadrature);
    for (int patch = 0; patch < count(meshes); ++patch) {
        for (int axis = 0; axis < count(degree); ++axis) {
            numbers.push_back(meshes[patch][axis].degree());
            add_list(meshes[patch][axis].knots());
            add_list(cuts.empty() ? std::vector<double>() : cuts[patch][axis]);
        }
    }
    return numbers;
}

void Resolution::unpack(const std::vector<double>& numbers, int patches) {
    tolerances = {};
    meshes.clear();
    cuts.clear();
    if (numbers.empty()) {
        return;
    }
    auto next = numbers.begin();
    const auto require = [](bool holds) {
        if (!holds) {
            throw InputError("the stored mesh does not fit the config");
        }
    };
    const auto whole = [&](double least, double most) {
        require(next != numbers.end() && *next >= least && *next <= most);
        return static_cast<int>(*next++);
    };
    const auto list = [&] {
        const int size = whole(0, static_cast<double>(numbers.end() - next) - 1);
        next += size;
        return std::vector(next - size, next);
    };
    is_verified = whole(0, 1) == 1;
    const bool has_cuts = whole(0, 1) == 1;
    has_cuts_by_rows = whole(0, 1) == 1;
    for (std::vector<int>* by_axis : {&degree, &quadrature}) {
        whole(count(*by_axis), count(*by_axis));
        std::ranges::generate(*by_axis, [&] { return whole(1, 3 * limits::degree); });
    }
    for (int patch = 0; patch < patches; ++patch) {
        meshes.emplace_back();
        cuts.emplace_back();
        while (meshes.back().size() < degree.size()) {
            const int own = whole(1, limits::degree);
            meshes.back().emplace_back(own, list());
            cuts.back().push_back(list());
        }
    }
    require(next == numbers.end());
    cuts.resize(has_cuts ? patches : 0);
}

} // namespace iganet
