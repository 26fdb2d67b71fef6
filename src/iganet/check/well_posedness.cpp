#include "iganet/check/well_posedness.h"

#include <ATen/ops/linalg_eigvalsh.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/formula/cylindrical.h"
#include "iganet/operator/lift.h"
#include "iganet/physics/roles.h"

namespace iganet {
namespace {

/// This relative shift of the diagonal lets through zero-energy modes, such as the rigid rotations
/// of a solid.
constexpr double semidefinite_shift = 1e-9;
/// The net flow out of an enclosed fluid, relative to the integral of the prescribed velocities.
constexpr double max_net_flow = 0.02;
/// A rotation is free if its squared motion of the supports is at most this share of their squared
/// extent.
constexpr double free_rotation_tolerance = 1e-14;

/// Whether the symmetric part of the couplings is positive semi-definite, by its LDL^T pivots.
Expr is_semidefinite(const std::vector<Coupling>& couplings) {
    std::map<Symbol, std::map<Symbol, Expr>> matrix;
    for (const auto& [test, trial, coefficient] : couplings) {
        const Expr entry = test == trial ? (1 + semidefinite_shift) * coefficient : coefficient;
        matrix[test][trial] = matrix[test][trial] + entry;
        matrix[trial][test] = matrix[trial][test] + entry;
    }
    Expr fine = 1;
    for (auto pivot = matrix.begin(); pivot != matrix.end(); ++pivot) {
        const Expr diagonal = pivot->second[pivot->first];
        const Expr inverse = select(diagonal, 1 / diagonal, 0);
        fine = fine * call(Op::less_equal, 0, diagonal);
        for (auto row = std::next(pivot); row != matrix.end(); ++row) {
            const Expr below = row->second[pivot->first];
            fine = fine * select(diagonal, 1, call(Op::equal, below, 0));
            for (auto column = row; column != matrix.end(); ++column) {
                Expr& entry = matrix[column->first][row->first];
                entry = entry - below * inverse * column->second[pivot->first];
            }
        }
    }
    return fine;
}

/// Whether only the symmetric part of a vector field's gradient counts.
bool ignores_rotations(const Form& form, int field) {
    std::map<std::pair<Symbol, std::pair<int, int>>, Expr> turning;
    for (const auto& [test, trial, coefficient] : linearise(form)) {
        if (trial.index == field && total_order(trial.orders) == 1) {
            const auto axis =
                static_cast<int>(std::ranges::find(trial.orders, 1) - trial.orders.begin());
            Expr& sum = turning[{test, std::minmax(axis, trial.component)}];
            sum = sum +
                  (axis == trial.component ? 0 : (axis < trial.component ? 1 : -1)) * coefficient;
        }
    }
    return std::ranges::all_of(turning, [](const auto& entry) { return entry.second.is(0); });
}

/// Whether only the values on its sides keep a beam or a plate from tilting.
bool may_tilt(const Problem& problem, int field) {
    const auto feels_slope = [&](const auto& entry) {
        return std::ranges::any_of(linearise(entry.second), [&](const Coupling& coupling) {
            return coupling.trial.index == field && total_order(coupling.trial.orders) == 1;
        });
    };
    return problem.fields[field].needs_c1 && problem.fields[field].components == 1 &&
           std::ranges::none_of(problem.forms, feels_slope) &&
           std::ranges::none_of(problem.constraints, [&](const Constraint& constraint) {
               return constraint.field == field && constraint.slope;
           });
}

} // namespace

WellPosedness::WellPosedness(Discretisation discretisation)
    : discretisation_(std::move(discretisation)) {
    const Problem& problem = discretisation_.problem();
    for (int field = 0; field < count(problem.fields); ++field) {
        const Field& given = problem.fields[field];
        judged_ = judged_ && !problem.geometry.time && !given.multiplier_of;
        if (given.is_up_to_constant) {
            add_compatibility(field);
        }
        if (given.is_transient || given.multiplier_of || problem.is_ode()) {
            continue;
        }
        // A rigid rotation is neither periodic nor axisymmetric.
        const bool turns =
            !problem.geometry.is_axisymmetric &&
            std::ranges::none_of(
                problem.geometry.outer_sides(),
                [&](const Side& side) { return problem.is_periodic(side, field); }) &&
            (given.components == 1
                 ? may_tilt(problem, field)
                 : given.is_displacement || ignores_rotations(problem.forms.front().second, field));
        for (int component = 0; component < given.components; ++component) {
            if (turns || !problem.is_constrained(field, component)) {
                add_constant_mode({Symbol::Kind::field, field, component});
            }
        }
        if (turns) {
            add_supports(field);
        }
    }
    for (int index = -1; const auto& [regions, form] : problem.forms) {
        // What the equations leave on the sides has no sign of its own.
        ++index;
        const bool is_remainder = index > 0 && index < problem.first_condition;
        judged_ = judged_ && is_linear(form) && (!is_remainder || linearise(form).empty());
        if (!is_linear(form) || is_remainder || (!judged_ && !regions.front().side)) {
            continue;
        }
        std::vector<Coupling> couplings = linearise(form);
        // The flux of a field that has a rate stands in the equation of that.
        for (Coupling& coupling : couplings) {
            if (rate_of(problem.forms.front().second, coupling.trial.index, problem.fields) ==
                coupling.test.index) {
                coupling.test.index = coupling.trial.index;
            }
        }
        // Advection is essentially skew-symmetric; the terms of even order decide the sign.
        if (!is_symmetric(couplings)) {
            std::erase_if(couplings, [](const Coupling& coupling) {
                return total_order(coupling.test.orders) != total_order(coupling.trial.orders);
            });
        }
        if (const Expr fault = 1 - is_semidefinite(couplings); !fault.is(0)) {
            negative_.push_back({regions, fault, Integrals(discretisation_, regions, {fault})});
        }
    }
}

void WellPosedness::add_constant_mode(const Symbol& unknown) {
    const Problem& problem = discretisation_.problem();
    ConstantMode mode{unknown, problem.is_constrained(unknown.index, unknown.component)};
    for (const auto& [regions, form] : problem.forms) {
        if (regions.front().takes_jump) {
            continue; // A constant has none.
        }
        Expr size;
        for (const Coupling& coupling : linearise(form)) {
            // Terms in its own flux, as in div(k(u) grad(u)), cancel in the sum over the domain.
            const bool in_flux =
                coupling.test.index == unknown.index && total_order(coupling.test.orders) > 0;
            size =
                size +
                (coupling.trial == unknown && !in_flux ? call(Op::abs, coupling.coefficient) : 0);
        }
        if (depends_on({size}, Symbol::Kind::field)) {
            mode.is_fixed = true;
            size = 1;
        }
        if (!size.is(0)) {
            mode.terms.emplace_back(discretisation_, regions, std::vector{size});
        }
    }
    constant_modes_.push_back(std::move(mode));
}

void WellPosedness::add_compatibility(int pressure) {
    const Problem& problem = discretisation_.problem();
    const Form& form = problem.forms.front().second;
    const auto equation =
        std::ranges::find(form, Symbol{Symbol::Kind::field, pressure}, &Term::test);
    const int velocity = problem.fields[pressure].multiplier_of.value_or(0);
    const int dimension = problem.geometry.dimension();
    Value u{{dimension}, {}};
    for (int axis = 0; axis < dimension; ++axis) {
        u.entries.emplace_back(Symbol{Symbol::Kind::field, velocity, axis});
    }
    const Expr divergence =
        (problem.geometry.is_axisymmetric ? cylindrical_divergence(u, AxisLimit::ignored)
                                          : iganet::divergence(u, dimension))
            .scalar();
    if (equation == form.end() || !(equation->coefficient.same_as(divergence) ||
                                    equation->coefficient.same_as(-divergence))) {
        return;
    }
    Compatibility& compatibility = compatibilities_.emplace_back();
    for (const GroupPtr& group : constraint_groups(discretisation_)) {
        const Constraint& constraint = problem.constraints[group->members.front()];
        if (constraint.field == velocity && !constraint.value.is(0) &&
            !problem.is_initial(constraint)) {
            const Expr outflow =
                constraint.value * Expr(Symbol{Symbol::Kind::normal, constraint.component});
            std::vector<Region> sides;
            for (const int patch : group->patches) {
                sides.push_back(group->region.on(patch));
            }
            compatibility.emplace_back(discretisation_, sides,
                                       std::vector{outflow, call(Op::abs, constraint.value)});
        }
    }
}

void WellPosedness::check_compatibility(const Compatibility& compatibility,
                                        const Batch& batch) const {
    at::Tensor flow = at::zeros({batch.size(), 2}, at::kDouble);
    for (const Integrals& side : compatibility) {
        flow += on_host(side(batch, {}));
    }
    if (const auto row = first_row(flow.select(1, 0).abs() > max_net_flow * flow.select(1, 1))) {
        throw InputError(fmt::format(
            "boundary: the sides enclose the fluid, yet a net flow of {:.3g} leaves through "
            "them{}; "
            "balance inflow and outflow, or leave a side free as the outlet",
            flow[*row][0].item<double>(),
            for_case(discretisation_.problem().parameters, to_vector(batch.parameters[*row]))));
    }
}

void WellPosedness::add_supports(int field) {
    Supports& supports = supports_.emplace_back(field);
    std::vector<std::vector<Region>> sides(discretisation_.problem().fields[field].components);
    for (const Constraint& constraint : discretisation_.problem().constraints) {
        if (constraint.field == field) {
            sides[constraint.component].push_back(Region::of(constraint.side));
        }
    }
    for (const std::vector<Region>& held : sides) {
        supports.sides.push_back(discretisation_.positions(held, [&](const Region& region) {
            return constraint_points(discretisation_.space(),
                                     {region.side.value_or(Side()), field});
        }));
    }
}

at::Tensor WellPosedness::has_reaction(const ConstantMode& mode, const Batch& batch) {
    at::Tensor result = at::zeros({batch.size()}, at::kBool);
    for (const Integrals& term : mode.terms) {
        result |= on_host(term(batch, {})).squeeze(1) != 0;
    }
    return result;
}

void WellPosedness::check_rotations(const Supports& supports, const Batch& batch) const {
    const Problem& problem = discretisation_.problem();
    const std::int64_t dimension = problem.geometry.dimension();
    at::Tensor elastically_supported = at::zeros({batch.size()}, at::kBool);
    for (const ConstantMode& mode : constant_modes_) {
        if (mode.unknown.index == supports.field) {
            elastically_supported |= has_reaction(mode, batch);
        }
    }
    if (all_of(elastically_supported)) {
        return;
    }
    const Field& field = problem.fields[supports.field];
    // A rigid rotation in the plane of axes i and j moves component i by x[j], and j by -x[i]. A
    // translation cancels its mean over the supports of a component. A tilt moves a scalar by x[i].
    std::vector<at::Tensor> moves;
    at::Tensor extent = at::zeros({batch.size()}, at::kDouble);
    for (int component = 0; component < count(supports.sides); ++component) {
        if (supports.sides[component].empty()) {
            continue;
        }
        at::Tensor x = on_host(supports.sides[component](batch));
        x = x - x.mean(2, true);
        extent += x.square().sum({1, 2});
        std::vector<at::Tensor> turns;
        for (int i = 0; i < dimension; ++i) {
            for (int j = i + 1; j < dimension; ++j) {
                turns.push_back(x.select(1, j) * (component == i ? 1 : 0) -
                                x.select(1, i) * (component == j ? 1 : 0));
            }
        }
        moves.push_back(field.components == 1 ? x : at::stack(turns, 1));
    }
    const at::Tensor all = at::cat(moves, 2);
    const at::Tensor weakest = at::linalg_eigvalsh(all.bmm(all.mT())).select(1, 0);
    if (const auto row = first_row((weakest <= free_rotation_tolerance * extent) &
                                   elastically_supported.logical_not())) {
        throw InputError(fmt::format(
            "boundary: the problem is singular{}: the body is free to turn, as a rigid rotation is "
            "unconstrained; {} {}, or hold more "
            "sides",
            for_case(problem.parameters, to_vector(batch.parameters[*row])),
            field.components == 1 ? "clamp" : "prescribe more components of", field.name));
    }
}

std::string WellPosedness::name_of_faulty(std::span<const Region> sides, const Expr& fault,
                                          const Batch& one) const {
    while (sides.size() > 1) {
        const auto half = sides.first(sides.size() / 2);
        const Integrals measure(discretisation_, {half.begin(), half.end()}, {fault});
        sides = any_of(measure(one, {}) != 0) ? half : sides.subspan(half.size());
    }
    return discretisation_.problem().geometry.name_of(sides.front().side.value_or(Side()));
}

bool WellPosedness::check(const Batch& batch) const {
    const Problem& problem = discretisation_.problem();
    const auto for_row = [&](std::int64_t row) {
        return for_case(problem.parameters, to_vector(batch.parameters[row]));
    };
    for (const ConstantMode& mode : constant_modes_) {
        if (const auto row =
                mode.is_fixed ? std::nullopt : first_row(has_reaction(mode, batch).logical_not())) {
            const Field& field = problem.fields[mode.unknown.index];
            if (problem.geometry.outer_sides().empty()) {
                throw InputError(
                    fmt::format("pde: the problem is singular{}: the domain is closed, so any "
                                "constant can be added to "
                                "{}; give the PDE a \"reaction\" that is not zero, however small",
                                mode.terms.empty() ? "" : for_row(*row),
                                field.name_of(mode.unknown.component)));
            }
            throw InputError(fmt::format(
                "boundary: the problem is singular{}: any constant can be added to {}; give a side "
                "a \"dirichlet\" or \"robin\" condition{}",
                mode.terms.empty() ? "" : for_row(*row), field.name_of(mode.unknown.component),
                field.is_vector ? " for it"
                                : ", or give the PDE a \"reaction\", that is not zero"));
        }
    }
    for (const Supports& supports : supports_) {
        check_rotations(supports, batch);
    }
    for (const Compatibility& compatibility : compatibilities_) {
        check_compatibility(compatibility, batch);
    }
    bool positive = judged_;
    for (const auto& [regions, fault, measure] : negative_) {
        const auto row = first_row(measure(batch, {}).squeeze(1) != 0);
        positive = positive && !row;
        if (row && regions.front().side && !std::exchange(warned_, true)) {
            spdlog::warn("the Robin coefficient of side {} is negative{}, so the side feeds the "
                         "solution as it grows; for cooling, alpha is positive",
                         name_of_faulty(regions, fault, batch.slice(*row, 1)), for_row(*row));
        }
    }
    return positive;
}

} // namespace iganet
