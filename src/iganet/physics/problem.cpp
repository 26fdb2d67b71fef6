#include "iganet/physics/problem.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/geometry/probe.h"

namespace iganet {
namespace {

bool holds_throughout(const Program& condition, const Probe& probe, const Grid& grid) {
    for (std::int64_t i = 0; i < size_of(grid); ++i) {
        const double value = probe.evaluate(condition, point_of(grid, i))[0];
        if (value == 0 || std::isnan(value)) {
            return false;
        }
    }
    return true;
}

/// Normals may be undefined at the ends of a side, so a condition on them is tried inside it.
Grid trial_points(const TensorBasis& basis, const Side& side, bool with_ends) {
    Grid grid;
    for (const KnotVector& axis : basis) {
        const KnotVector pieces = axis.subdivided(16);
        grid.push_back(with_ends ? element_samples(pieces, 1) : gauss_rule(pieces, 1));
    }
    return restricted(grid, basis, side);
}

} // namespace

std::vector<Region> Problem::interior() const {
    std::vector<Region> regions;
    regions.reserve(geometry.patches.size());
    for (int patch = 0; patch < count(geometry.patches); ++patch) {
        regions.push_back({patch});
    }
    return regions;
}

bool Problem::is_linear() const {
    return std::ranges::all_of(forms,
                               [](const auto& entry) { return iganet::is_linear(entry.second); });
}

bool Problem::is_constrained(int field, int component) const {
    return std::ranges::any_of(constraints, [&](const Constraint& constraint) {
        return constraint.field == field && constraint.component == component;
    });
}

Problem Problem::harmonic_extension() const {
    Form form;
    for (int field = 0; field < count(fields); ++field) {
        for (int component = 0; component < fields[field].components; ++component) {
            const bool constrained = is_constrained(field, component);
            // Without a constraint, the component is zero.
            for (int axis = 0; axis < (constrained ? geometry.dimension() : 1); ++axis) {
                const Symbol u{Symbol::Kind::field, field, component,
                               constrained ? raised({}, axis) : Orders{}};
                form.push_back({u, Expr(u)});
            }
        }
    }
    Problem result = *this;
    result.forms.clear();
    for (const Region& region : interior()) {
        result.forms.emplace_back(region, form);
    }
    return result;
}

std::vector<std::string> Problem::unused_parameters() const {
    std::vector<Expr> roots = geometry.map;
    const auto add = [&](const std::vector<Expr>& more) {
        roots.insert(roots.end(), more.begin(), more.end());
    };
    for (const Patch& patch : geometry.patches) {
        add(patch.points);
        add(patch.weights);
    }
    for (const auto& [region, form] : forms) {
        for (const Term& term : form) {
            add({term.coefficient});
        }
    }
    for (const Datum& datum : data) {
        add(datum.entries);
    }
    for (const Constraint& constraint : constraints) {
        add({constraint.value});
    }
    for (const Quantity& quantity : quantities) {
        add({quantity.formula});
        add(quantity.at);
    }
    const std::vector<Symbol> used = Program(roots).inputs;
    std::vector<std::string> names;
    for (int i = 0; i < count(parameters); ++i) {
        if (parameters[i].varies() &&
            std::ranges::count(used, Symbol{Symbol::Kind::parameter, i}) == 0) {
            names.push_back(parameters[i].name);
        }
    }
    return names;
}

void Problem::add_flux_condition(const Side& side, int field, const Expr& alpha,
                                 const std::vector<Expr>& value) {
    Form form;
    for (int component = 0; component < count(value); ++component) {
        const Symbol u{Symbol::Kind::field, field, component};
        if (const Expr inflow = alpha * Expr(u) - value[component]; !inflow.is(0)) {
            form.push_back({u, inflow});
        }
    }
    if (!form.empty()) {
        forms.emplace_back(Region::of(side), std::move(form));
    }
}

std::vector<Side> Problem::sides_where(const Expr& condition) const {
    const CaseTable cases = survey_cases(parameters, 16);
    const bool with_ends = !depends_on({condition}, Symbol::Kind::normal);
    std::vector<Side> sides;
    for (const Side& side : geometry.outer_sides()) {
        const Probe::Family family(geometry, side.patch);
        const Program program({Chart(geometry, side).pull_back(condition)});
        const Grid grid = trial_points(family.basis, side, with_ends);
        const auto holds = [&](std::int64_t row) {
            return holds_throughout(program, Probe(family, cases.row(row)), grid);
        };
        const bool chosen = holds(0);
        for (std::int64_t row = 1; row < cases.cases; ++row) {
            if (holds(row) != chosen) {
                throw InputError(fmt::format(
                    "this holds on side {}{} but not{}; it must pick the same sides in every case",
                    side.name(), for_case(parameters, cases.row(chosen ? 0 : row)),
                    for_case(parameters, cases.row(chosen ? row : 0))));
            }
        }
        if (chosen) {
            sides.push_back(side);
        }
    }
    return sides;
}

} // namespace iganet
