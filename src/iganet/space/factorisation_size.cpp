#include "iganet/space/factorisation_size.h"

#include <algorithm>
#include <cmath>

namespace iganet {
namespace {

/// The functions along an axis of a box.
struct BoxAxis {
    double functions = 1;
    double separator = 1;   ///< the functions that a cut goes through
    double per_patch = 1e9; ///< a cut between patches goes through one
    double pieces = 1;
    double neighbours = 1; ///< of a function, itself included
};

BoxAxis box_axis(const KnotVector& knots) {
    const double spacing = (knots.size() - 1.0) / knots.elements();
    const int degree = knots.degree();
    return {.functions = static_cast<double>(knots.size()),
            .separator = std::max(1.0, degree + 1 - std::floor(spacing)),
            .neighbours = std::min<double>(knots.size(), 2 * degree + 2 - spacing)};
}

std::vector<BoxAxis> box_of(const Geometry& geometry, const std::vector<TensorBasis>& meshes) {
    std::vector<BoxAxis> box;
    std::ranges::transform(meshes.front(), std::back_inserter(box), box_axis);
    if (meshes.size() == 1) {
        return box;
    }
    const int axes = geometry.axes();
    const auto spacings = [&](int patch, int skipped) {
        double all = 1;
        for (int axis = 0; axis < axes; ++axis) {
            all *= axis == skipped ? 1 : meshes[patch][axis].size() - 1;
        }
        return all;
    };
    double volume = 0;
    for (int patch = 0; patch < count(meshes); ++patch) {
        volume += spacings(patch, -1);
    }
    double surface = 0;
    for (const Side& side : geometry.outer_sides()) {
        surface += spacings(side.patch, side.axis);
    }
    const double thickness = std::min(std::pow(volume, 1.0 / axes), 4 * volume / surface);
    for (int axis = 0; axis < axes; ++axis) {
        box[axis].functions = 1 + (axes == 1   ? volume
                                   : axis == 0 ? thickness
                                               : std::pow(volume / thickness, 1.0 / (axes - 1)));
        box[axis].per_patch = std::pow(volume / count(meshes), 1.0 / axes);
        box[axis].neighbours += 1;
    }
    return box;
}

} // namespace

FactorisationSize estimate_factorisation(const Problem& problem,
                                         const std::vector<TensorBasis>& meshes) {
    std::vector<BoxAxis> box = box_of(problem.geometry, meshes);

    // The velocity of a Taylor-Hood pair has a function more in each element.
    double per_function = 0;
    for (const Field& field : problem.fields) {
        double functions = field.components;
        for (int axis = 0; axis < problem.geometry.axes() && field.has_multiplier; ++axis) {
            const KnotVector& knots = meshes.front()[axis];
            functions *= 1 + knots.elements() / (knots.size() - 1.0);
        }
        per_function += functions;
    }
    const auto unknowns = [&] {
        double all = per_function;
        for (const BoxAxis& axis : box) {
            all *= axis.functions;
        }
        return all;
    };
    FactorisationSize size{.unknowns = unknowns(), .nonzeros = unknowns() * per_function};
    for (const BoxAxis& axis : box) {
        size.nonzeros *= axis.neighbours;
    }
    const auto cut = [](const BoxAxis& axis) {
        return axis.functions > 2 * axis.per_patch ? 1 : axis.separator;
    };
    for (double boxes = 1;; boxes *= 2) {
        BoxAxis& longest = *std::ranges::max_element(
            box, {}, [&](const BoxAxis& axis) { return axis.functions / cut(axis); });
        const bool is_leaf = longest.functions < 2 * cut(longest) + 1;
        const double own = unknowns() * (is_leaf ? 1 : cut(longest) / longest.functions);
        double border = 0;
        for (const BoxAxis& axis : box) {
            border += 2 * (1 - 1 / axis.pieces) * cut(axis) * unknowns() / axis.functions;
        }
        size.entries += boxes * own * (own + 2 * border);
        size.operations += boxes * 2 * own * (own * own / 3 + own * border + border * border);
        if (is_leaf) {
            size.entries = std::max(size.entries, size.nonzeros);
            return size;
        }
        longest.functions = (longest.functions - cut(longest)) / 2;
        longest.pieces *= 2;
    }
}

} // namespace iganet
