#include "support/patchwork.h"

#include <numeric>

#include <fmt/ranges.h>

namespace iganet::test {
namespace {

/// The patch whose axis a runs along the coordinate `along[a]`, between two values.
Json straight_patch(const TensorBasis& basis, const std::vector<int>& along,
                    const std::vector<std::array<double, 2>>& ends) {
    Json patch;
    for (const KnotVector& axis : basis) {
        patch["degree"].push_back(axis.degree());
        patch["knots"].push_back(axis.knots());
    }
    const Grid grid = greville_grid(basis);
    for (std::int64_t i = 0; i < size_of(grid); ++i) {
        std::vector<double> point(basis.size());
        for (int axis = 0; axis < count(basis); ++axis) {
            const double share = (point_of(grid, i)[axis] - basis[axis].low()) /
                                 (basis[axis].high() - basis[axis].low());
            point[along[axis]] = std::lerp(ends[axis][0], ends[axis][1], share);
        }
        patch["points"].push_back(point);
    }
    return patch;
}

std::array<double, 2> cell(const std::vector<int>& cuts, std::int64_t patch, int axis) {
    const double index = unflatten(patch, cuts)[axis];
    return {index / cuts[axis], (index + 1) / cuts[axis]};
}

} // namespace

Json cut_box(const std::vector<int>& cuts) {
    Json geometry;
    for (std::int64_t patch = 0; patch < product(cuts); ++patch) {
        for (int axis = 0; axis < count(cuts); ++axis) {
            geometry["patches"][patch]["box"].push_back(cell(cuts, patch, axis));
        }
    }
    return geometry;
}

Json scrambled_box(const std::vector<int>& cuts, Random& random, bool own_knots) {
    Json geometry;
    for (std::int64_t patch = 0; patch < product(cuts); ++patch) {
        std::vector<int> along(cuts.size());
        std::iota(along.begin(), along.end(), 0);
        for (int turns = random.integer(0, 5); turns > 0; --turns) {
            std::ranges::next_permutation(along);
        }
        TensorBasis basis;
        std::vector<std::array<double, 2>> ends;
        for (const int coordinate : along) {
            const double low = random.real(-2, 2);
            basis.push_back(random.knots(own_knots ? random.integer(1, 3) : 1,
                                         own_knots ? random.integer(1, 2) : 1, low,
                                         low + random.real(0.1, 5)));
            ends.push_back(cell(cuts, patch, coordinate));
            if (random.integer(0, 1) == 1) {
                std::ranges::reverse(ends.back());
            }
        }
        geometry["patches"].push_back(straight_patch(basis, along, ends));
    }
    return geometry;
}

Json creased_box(const std::vector<int>& cuts) {
    TensorBasis basis;
    for (const int pieces : cuts) {
        basis.push_back(KnotVector::uniform(1, pieces));
    }
    return straight_patch(basis, {0, 1, 2}, {3, {0, 1}});
}

std::string as_gismo(const Json& geometry, int first_id, const std::string& rest) {
    std::string text = "<xml>\n";
    for (const Json& patch : geometry["patches"]) {
        const std::size_t axes = patch["degree"].size();
        text +=
            fmt::format(R"(<Geometry type="TensorBSpline{}" id="{}"><Basis>)", axes, first_id++);
        for (std::size_t axis = 0; axis < axes; ++axis) {
            text +=
                fmt::format(R"(<Basis index="{}"><KnotVector degree="{}">{}</KnotVector></Basis>)",
                            axis, patch["degree"][axis].get<int>(),
                            fmt::join(patch["knots"][axis].get<std::vector<double>>(), " "));
        }
        text += fmt::format(R"(</Basis><coefs geoDim="{}">)", patch["points"][0].size());
        for (const Json& point : patch["points"]) {
            text += fmt::format("{} ", fmt::join(point.get<std::vector<double>>(), " "));
        }
        text += "</coefs></Geometry>\n";
    }
    return text + rest + "</xml>\n";
}

Json bent(Json geometry, int dimension) {
    geometry["map"] = dimension == 2 ? Json{"x + 0.2*x*y^2", "y + 0.15*sin(2*x)"}
                                     : Json{"x + 0.2*x*y*z", "y + 0.15*sin(2*x)", "z + 0.1*x*y"};
    return geometry;
}

std::string config_on(const Json& geometry, const std::string& rest) {
    return fmt::format(R"({{"geometry": {}, {}}})", geometry.dump(), rest);
}

} // namespace iganet::test
