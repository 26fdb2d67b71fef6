#include "iganet/precond/coarse_meshes.h"

#include "iganet/base/resources.h"
#include "iganet/linear/costs.h"

namespace iganet {
namespace {

/// A knot is kept where the roughness passes the first of these that can be afforded.
constexpr std::array roughness_limits = {3.0, 6.0, 12.0, 50.0};

/// Such knots are worth so many times the budget, since the smoother fails without them.
constexpr double rough_budget_factor = 5;

/// With them, there must be room for so many other elements along the longest axis.
constexpr int min_smooth_elements = 6;

/// A coarse space has at most this share of the unknowns, and its factors of the memory.
constexpr double max_coarse_share = 0.5;
constexpr double max_coarse_memory_share = 0.25;

/// Whether each inner knot of the axes of a class stays, counted along its first member.
using KeepsKnot = std::function<bool(int axes, int knot, int elements)>;

/// Knots that repeat are where the solution may have a kink, and always stay. If `is_linear`, the
/// degree falls to 1, and only those stay that repeat as often as the degree.
std::vector<TensorBasis> thinned_meshes(const Space& space, const std::vector<AxisClass>& classes,
                                        const KeepsKnot& keeps, bool is_linear = false) {
    std::vector<TensorBasis> meshes = space.meshes();
    for (int number = 0; number < count(classes); ++number) {
        for (const auto& [patch, axis, flipped] : classes[number].members) {
            KnotVector& own = meshes[patch][axis];
            const std::vector<double> ends = own.breakpoints();
            const int elements = count(ends) - 1;
            const int degree = is_linear ? 1 : own.degree();
            std::vector<double> knots(degree + 1, own.low());
            for (int i = 1; i < elements; ++i) {
                const int repeats = own.multiplicity(ends[i]);
                const int knot = flipped ? elements - i : i;
                const bool stays = is_linear ? repeats == own.degree()
                                             : repeats > 1 || keeps(number, knot, elements) ||
                                                   (classes[number].mirrored &&
                                                    keeps(number, elements - knot, elements));
                knots.insert(knots.end(), stays ? std::min(repeats, degree) : 0, ends[i]);
            }
            knots.insert(knots.end(), degree + 1, own.high());
            own = KnotVector(degree, knots);
        }
    }
    return meshes;
}

/// Time is never coarsened.
std::vector<AxisClass> classes_in_space(const Problem& problem) {
    std::vector<AxisClass> classes = problem.axis_classes();
    classes.resize(classes.size() - (problem.geometry.time ? 1 : 0));
    return classes;
}

/// The degree falls only where that still leaves functions free inside the domain.
std::vector<TensorBasis> coarsest_meshes(const Discretisation& discretisation) {
    const Problem& problem = discretisation.problem();
    const bool is_linear = count(problem.geometry.patches) > few_patches;
    return thinned_meshes(
        discretisation.space(), classes_in_space(problem),
        [&](int, int knot, int elements) {
            return count(problem.geometry.patches) == 1 &&
                   knot * 4 / elements > (knot - 1) * 4 / elements;
        },
        is_linear);
}

double cost_of(const DiscreteSystem& system, const CostModel& costs,
               const std::vector<TensorBasis>& meshes) {
    const Discretisation& fine = system.discretisation();
    const FactorisationSize size = estimate_factorisation(fine.problem(), meshes);
    const bool is_possible =
        size.unknowns <= max_coarse_share * static_cast<double>(fine.space().unknowns()) &&
        costs.bytes(size) <= max_coarse_memory_share * usable_memory();
    return is_possible ? costs.analysis(size) + costs.factorisation(size) + costs.assembly(size) -
                             costs.assembly({})
                       : HUGE_VAL;
}

/// [patch of the group, knot] for each axis: the largest of 1 / (scaled Jacobian)^2 in the elements
/// on either side, and of the ratio of a separable term across the knot.
std::vector<at::Tensor> roughness_of(const Discretisation& discretisation, const GroupForm& own,
                                     const Batch& one, const at::Tensor& coefficients) {
    const Region& region = own.group->region;
    Grid centres;
    std::vector<std::int64_t> shape;
    for (const KnotVector& axis : discretisation.space().mesh_in_space(region.patch)) {
        centres.push_back(gauss_rule(axis, 1));
        shape.insert(shape.begin(), axis.elements());
    }
    std::vector<Expr> logarithms = {
        -2 * call(Op::log, call(Op::abs, discretisation.chart(region).scaled_determinant()))};
    for (const auto& [test, trial, coefficient] : own.form->separable) {
        if (test == trial && total_order(test.orders) > 0) {
            logarithms.push_back(call(Op::log, call(Op::abs, coefficient)));
        }
    }
    const at::Tensor values =
        on_host(discretisation.compile(own.group, centres, logarithms)(one, coefficients).stored)
            .unflatten(2, shape);
    std::vector<at::Tensor> result;
    for (int axis = 0; axis < count(centres); ++axis) {
        const at::Tensor lines = values.movedim(-1 - axis, 1);
        const at::Tensor before = lines.slice(1, 0, -1);
        const at::Tensor after = lines.slice(1, 1);
        at::Tensor found = (after - before).abs();
        found.select(2, 0).copy_(before.select(2, 0).maximum(after.select(2, 0)));

        // The functions that meet a knot reach its neighbours.
        found = at::constant_pad_nd(found.nan_to_num(0, 0, 0).flatten(2).amax(2), {2, 2});
        result.push_back(found.unfold(1, 3, 1).amax(2).exp());
    }
    return result;
}

/// [class][knot]: the largest of its members.
std::vector<std::vector<double>> roughness_of(const Discretisation& discretisation,
                                              const std::vector<AxisClass>& classes,
                                              const Batch& one, const at::Tensor& coefficients) {
    std::vector<std::pair<int, int>> places(discretisation.space().patches());
    std::vector<std::vector<at::Tensor>> by_group;
    for (const GroupForm& own : discretisation.forms()) {
        for (int member = 0; member < own.group->size() && !own.group->region.side; ++member) {
            places[own.group->patches[member]] = {count(by_group), member};
        }
        if (!own.group->region.side) {
            by_group.push_back(roughness_of(discretisation, own, one, coefficients));
        }
    }
    std::vector<std::vector<double>> result(classes.size());
    for (int number = 0; number < count(classes); ++number) {
        for (const auto& [patch, axis, flipped] : classes[number].members) {
            const auto own =
                by_group[places[patch].first][axis].accessor<double, 2>()[places[patch].second];
            result[number].resize(own.size(0));
            for (std::int64_t i = 0; i < own.size(0); ++i) {
                result[number][i] =
                    std::max(result[number][i], own[flipped ? own.size(0) - 1 - i : i]);
            }
        }
    }
    return result;
}

} // namespace

double cost_of_coarsest(const DiscreteSystem& system, const CostModel& costs) {
    return system.discretisation().problem().is_ode()
               ? HUGE_VAL
               : cost_of(system, costs, coarsest_meshes(system.discretisation()));
}

std::vector<TensorBasis> coarse_meshes(const DiscreteSystem& system, const CostModel& costs,
                                       const Batch& one, const at::Tensor& coefficients,
                                       double budget) {
    const Discretisation& fine = system.discretisation();
    const std::vector<AxisClass> classes = classes_in_space(fine.problem());
    int longest = 1;
    for (const AxisClass& axes : classes) {
        longest = std::max(
            longest, fine.space().mesh(axes.members[0].patch)[axes.members[0].axis].elements());
    }
    if (longest == 1) {
        return coarsest_meshes(fine);
    }
    const std::vector<std::vector<double>> roughness =
        roughness_of(fine, classes, one, coefficients);
    double roughest = 0;
    for (const std::vector<double>& knots : roughness) {
        roughest = std::max(roughest, std::ranges::max(knots));
    }
    std::vector<double> limits;
    std::ranges::copy_if(roughness_limits, std::back_inserter(limits),
                         [&](double limit) { return limit < roughest; });
    limits.push_back(HUGE_VAL);
    for (const double limit : limits) {
        const bool is_rough = limit < roughest;
        const int fewest = is_rough ? std::min(min_smooth_elements, parts_of(longest, 2))
                                    : (fine.space().patches() == 1 ? 4 : 1);
        for (int most = parts_of(longest, is_rough ? 4 : 2); most >= fewest;
             most -= parts_of(most, 6)) {
            std::vector<TensorBasis> meshes =
                thinned_meshes(fine.space(), classes, [&](int axes, int knot, int elements) {
                    const int parts = parts_of(elements * most, longest);
                    return roughness[axes][knot] > limit ||
                           knot * parts / elements > (knot - 1) * parts / elements;
                });
            if (cost_of(system, costs, meshes) <= budget * (is_rough ? rough_budget_factor : 1)) {
                return meshes;
            }
        }
    }
    return coarsest_meshes(fine);
}

} // namespace iganet
