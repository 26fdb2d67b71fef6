#include "iganet/physics/upwinding.h"

#include <algorithm>

#include "iganet/formula/calculus.h"
#include "iganet/formula/cylindrical.h"

namespace iganet {
namespace {

Expr coefficient_of(const Form& form, const Symbol& test) {
    Expr sum;
    for (const Term& term : form) {
        sum = sum + (term.test == test ? term.coefficient : 0);
    }
    return sum;
}

bool is_zero(const Value& value) {
    return std::ranges::all_of(value.entries, [](const Expr& entry) { return entry.is(0); });
}

/// The equation source - div(flux) = 0 of one component u, read as
///     inertia dt(u) + velocity . grad(u) - div(diffusion grad(u)) + ... = 0.
struct Transport {
    Transport(const Form& form, const Symbol& u, int dimension)
        : source(coefficient_of(form, u)), flux{{dimension}, {}}, velocity{{dimension}, {}},
          diffusion{{dimension, dimension}, {}},
          inertia(partial_derivative(source, along(u, physical_time))) {
        // What goes with the field's own gradient, as from k(u) grad(u), carries nothing along.
        const auto when_level = [&](const Expr& value) {
            return substitute(value, [&](const Symbol& symbol) {
                const bool is_slope = symbol.kind == Symbol::Kind::field &&
                                      symbol.index == u.index && order_in_space(symbol.orders) > 0;
                return is_slope ? Expr(0) : Expr(symbol);
            });
        };
        for (int i = 0; i < dimension; ++i) {
            const Expr& part = flux.entries.emplace_back(coefficient_of(form, along(u, i)));
            const Expr in_flux = when_level(partial_derivative(part, u));
            is_conservative = is_conservative || !in_flux.is(0);
            velocity.entries.push_back(when_level(partial_derivative(source, along(u, i))) -
                                       in_flux);
            for (int j = 0; j < dimension; ++j) {
                diffusion.entries.push_back(partial_derivative(part, along(u, j)));
            }
        }
    }

    [[nodiscard]] Expr strong_residual(bool is_axisymmetric) const {
        Expr sum = is_axisymmetric ? source - flux.entries[0] * inverse_radius() : source;
        for (int i = 0; i < count(flux.entries); ++i) {
            sum = sum - physical_derivative(flux.entries[i], i);
        }
        return sum;
    }

    [[nodiscard]] Expr diffusion_along_flow() const {
        const int size = count(velocity.entries);
        bool is_isotropic = true;
        for (int i = 0; i < size * size; ++i) {
            is_isotropic = is_isotropic && diffusion.entries[i].same_as(
                                               i % (size + 1) == 0 ? diffusion.entries[0] : 0);
        }
        return is_isotropic ? diffusion.entries[0]
                            : dot(velocity, diffusion * velocity).scalar() /
                                  dot(velocity, velocity).scalar();
    }

    Expr source;
    Value flux;
    Value velocity;
    Value diffusion;
    Expr inertia;
    bool is_conservative = false; ///< whether the flux holds a part of the velocity
};

/// The square of the speed over the spacing of the functions in the direction of the flow.
Expr squared_rate(const Value& velocity, const Problem& problem) {
    Expr sum;
    for (int axis = 0; axis < problem.geometry.axes(); ++axis) {
        const Symbol coordinate{Symbol::Kind::mesh, count(problem.fields), axis};
        Expr rate;
        for (int i = 0; i < count(velocity.entries); ++i) {
            rate = rate + velocity.entries[i] * Expr(along(coordinate, i));
        }
        sum = sum + rate * rate;
    }
    return sum;
}

void add_upwinding(const Problem& problem, const Symbol& u, Form& terms) {
    const Form& form = problem.forms.front().second;
    const Transport equation(form, u, problem.geometry.dimension());

    // A steady equation of the first order does not say which way is upwind. On a surface, the
    // divergence of a flux that the config gives is not the tangential one.
    if (is_zero(equation.velocity) || (is_zero(equation.diffusion) && equation.inertia.is(0)) ||
        (problem.geometry.is_embedded() && equation.is_conservative)) {
        return;
    }
    const Expr diffusion = equation.diffusion_along_flow();
    const Expr rate = squared_rate(equation.velocity, problem);
    const Expr inverse_peclet = 2 * call(Op::abs, diffusion) * call(Op::sqrt, rate) /
                                dot(equation.velocity, equation.velocity).scalar();

    // A flow that crosses no element in all the time needs no upwinding, and tau stays finite.
    const Expr slowest =
        equation.inertia / problem.geometry.time.value_or(TimeSpan{0, 1}).duration();
    // The square lets it set in without a kink, which would hinder Newton's method and training.
    const Expr excess = 1 - inverse_peclet;
    const Expr tau = excess * excess / (2 * call(Op::sqrt, rate + slowest * slowest));
    const Expr weighted = sign(equation.inertia.is(0) ? diffusion : equation.inertia) * tau *
                          equation.strong_residual(problem.geometry.is_axisymmetric);
    for (int i = 0; i < count(equation.velocity.entries); ++i) {
        terms.push_back({along(u, i), select(call(Op::less, inverse_peclet, 1),
                                             equation.velocity.entries[i] * weighted, 0)});
    }
}

} // namespace

Form streamline_upwinding(const Problem& problem) {
    Form terms;
    const bool has_fourth_order = std::ranges::any_of(problem.fields, &Field::needs_c1);
    for (int field = 0; field < count(problem.fields) && !has_fourth_order; ++field) {
        for (int component = 0; component < problem.fields[field].components; ++component) {
            add_upwinding(problem, {Symbol::Kind::field, field, component}, terms);
        }
    }
    std::erase_if(terms, [](const Term& term) { return term.coefficient.is(0); });
    return terms;
}

TensorBasis mesh_coordinate_basis(const TensorBasis& mesh) {
    TensorBasis basis;
    for (const KnotVector& axis : mesh) {
        basis.push_back(axis.with_degree(1));
    }
    return basis;
}

std::vector<double> mesh_coordinates(const TensorBasis& mesh) {
    const std::vector<int> shape = shape_of(mesh_coordinate_basis(mesh));
    std::vector<double> coefficients;
    for (int axis = 0; axis < count(mesh); ++axis) {
        // An element has as many functions as its inner knots repeat, in the mean.
        const std::vector<double> ends = mesh[axis].breakpoints();
        const int last = count(ends) - 1;
        const auto repeats = [&](int knot) {
            return last == 1 ? mesh[axis].degree()
                             : mesh[axis].multiplicity(ends[std::clamp(knot, 1, last - 1)]);
        };
        std::vector<double> line = {0};
        for (int element = 0; element < last; ++element) {
            line.push_back(line.back() + 0.5 * (repeats(element) + repeats(element + 1)));
        }
        for (std::int64_t i = 0; i < product(shape); ++i) {
            coefficients.push_back(line[unflatten(i, shape)[axis]]);
        }
    }
    return coefficients;
}

} // namespace iganet
