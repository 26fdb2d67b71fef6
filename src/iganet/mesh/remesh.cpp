#include "iganet/mesh/remesh.h"

#include "iganet/base/error.h"
#include "iganet/mesh/fit.h"

namespace iganet {
namespace {

/// Knots are the same within this share of their axis.
constexpr double same_knot_share = 1e-12;

/// [knot], along the coordinate of the class.
std::vector<bool> knots_to_drop(const Problem& problem, const std::vector<TensorBasis>& meshes,
                                const AxisClass& axes) {
    const int elements = meshes[axes.members[0].patch][axes.members[0].axis].elements();
    std::vector<bool> drops(elements + 1, elements > 2);
    for (const auto& [patch, axis, flipped] : axes.members) {
        const TensorBasis& shape = problem.geometry.patches[patch].basis;
        for (int i = 0; const double knot : meshes[patch][axis].breakpoints()) {
            if (meshes[patch][axis].multiplicity(knot) > 1 ||
                (axis < count(shape) && shape[axis].multiplicity(knot) > 0)) {
                drops[flipped ? elements - i : i] = false;
            }
            ++i;
        }
    }
    for (int i = 1; i < elements; ++i) {
        drops[i] =
            axes.mirrored && 2 * i > elements ? drops[elements - i] : drops[i] && !drops[i - 1];
    }
    return drops;
}

} // namespace

std::optional<Problem> coarsened(const Problem& problem) {
    const std::vector<TensorBasis> meshes = problem.meshes();
    std::vector<TensorBasis> coarse = meshes;
    for (const AxisClass& axes : problem.axis_classes()) {
        const std::vector<bool> drops = knots_to_drop(problem, meshes, axes);
        for (const auto& [patch, axis, flipped] : axes.members) {
            const KnotVector& own = meshes[patch][axis];
            std::vector<double> knots;
            for (int i = 0; const double knot : own.breakpoints()) {
                knots.insert(knots.end(),
                             drops[flipped ? count(drops) - 1 - i : i] ? 0 : own.multiplicity(knot),
                             knot);
                ++i;
            }
            coarse[patch][axis] = {own.degree(), knots};
        }
    }
    if (coarse == meshes) {
        return std::nullopt;
    }
    Problem result = problem.on_meshes(std::move(coarse));
    result.resolution.cuts.resize(meshes.size(), Cuts(meshes.front().size()));
    for (int patch = 0; patch < count(meshes); ++patch) {
        for (int axis = 0; axis < count(meshes[patch]); ++axis) {
            std::ranges::copy(meshes[patch][axis].breakpoints(),
                              std::back_inserter(result.resolution.cuts[patch][axis]));
        }
    }
    if (problem.resolution.meshes.empty()) {
        result.resolution.cuts.clear(); // The data are smooth.
    }
    return result;
}

Problem with_elements_split(const Problem& problem, const AxisClasses& classes,
                            const Splits& splits) {
    std::vector<TensorBasis> meshes = problem.meshes();
    for (int number = 0; number < classes.size(); ++number) {
        const std::vector<int>& own = splits[number];
        for (const auto& [patch, axis, flipped] : classes[number].members) {
            const std::vector<double> ends = meshes[patch][axis].breakpoints();
            std::vector<double> added;
            for (int element = 0; element < count(own); ++element) {
                const int mirror = own[count(own) - 1 - element];
                const int pieces = classes[number].mirrored ? std::max(own[element], mirror)
                                                            : (flipped ? mirror : own[element]);
                for (int i = 1; i < pieces; ++i) {
                    added.push_back(std::lerp(ends[element], ends[element + 1],
                                              static_cast<double>(i) / pieces));
                }
            }
            meshes[patch][axis] = meshes[patch][axis].inserted(added);
        }
    }
    return problem.on_meshes(std::move(meshes));
}

Problem with_degree_raised(const Problem& problem, bool in_time) {
    Problem raised = problem;
    Resolution& resolution = raised.resolution;
    for (int axis = 0; axis < count(resolution.degree); ++axis) {
        if ((axis == problem.geometry.time_axis()) == in_time) {
            ++resolution.degree[axis];
            ++resolution.quadrature[axis];
        }
    }
    fit_mesh(raised, problem.fitted_cases);
    std::vector<TensorBasis> meshes = raised.meshes();
    const std::vector<TensorBasis> before = problem.meshes();
    for (int patch = 0; patch < count(meshes); ++patch) {
        for (int axis = 0; KnotVector& own : meshes[patch]) {
            const double slack = same_knot_share * (own.high() - own.low());
            std::vector<double> added = before[patch][axis++].breakpoints();
            std::erase_if(added, [&](double knot) {
                return *std::ranges::lower_bound(own.knots(), knot - slack) <= knot + slack;
            });
            own = own.inserted(added);
        }
    }
    return raised.on_meshes(std::move(meshes));
}

void require_conforming_meshes(const Problem& problem) {
    const std::vector<TensorBasis>& meshes = problem.resolution.meshes;
    if (meshes.empty()) {
        return;
    }
    const AxisClasses classes(problem);
    for (int number = 0; number < classes.size(); ++number) {
        const AxisClass::Member& first = classes[number].members.front();
        for (const auto& [patch, axis, flipped] : classes[number].members) {
            const KnotVector& own = meshes[patch][axis];
            const KnotVector& model = meshes[first.patch][first.axis];
            if (own.size() != model.size() || own.degree() != model.degree() ||
                own.knots().front() != classes.range(patch, axis).low ||
                own.knots().back() != classes.range(patch, axis).high ||
                own.low() != own.knots().front() || own.high() != own.knots().back()) {
                throw InputError("the stored mesh does not fit the geometry");
            }
        }
    }
}

} // namespace iganet
