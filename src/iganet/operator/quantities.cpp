#include "iganet/operator/quantities.h"

#include <cmath>

#include <ATen/Parallel.h>

#include "iganet/geometry/locator.h"
#include "iganet/operator/gradient_points.h"

namespace iganet {
namespace {

/// The weak form's own Gauss points are superconvergent, so reports use others.
constexpr int extra_points = 2;
/// The search for an extreme starts from about so many samples along each axis, or from `degree`
/// in each element if that is more.
constexpr int extreme_samples = 24;
/// The first and the least step of the compass search, as shares of the samples' spacing.
constexpr double initial_compass_step = 0.5;
constexpr double min_compass_step = 1e-4;
/// The step shrinks by this factor after a round without a gain.
constexpr double compass_contraction = 0.25;
/// A round tries both directions along each axis.
constexpr int max_compass_rounds = 100;
/// An exact field counts as zero if its best-fitting shift leaves at most this share of its norm.
constexpr double zero_field_tolerance = 1e-7;

/// [case]: what `look` finds with a probe of each case.
at::Tensor probe_cases(const Discretisation& discretisation, int patch, const Probe::Family& family,
                       const Batch& batch, const at::Tensor& coefficients,
                       const std::function<double(std::int64_t, const Probe&)>& look) {
    const Space& space = discretisation.space();
    const Problem& problem = discretisation.problem();
    const CaseTable cases = to_table(batch.parameters);
    std::vector<at::Tensor> fields;
    fields.reserve(space.fields().size());
    for (int field = 0; field < count(space.fields()); ++field) {
        fields.push_back(on_host(discretisation.block(patch, field).take(coefficients)));
    }
    const std::vector<std::int64_t> function_columns = problem.function_columns(patch);
    std::vector<double> results(batch.size());
    at::parallel_for(0, batch.size(), 1, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t row = first; row < last; ++row) {
            Probe probe(family, cases.row(row));
            if (!function_columns.empty()) {
                probe.add_functions(problem.function_bases[patch], function_columns);
            }
            for (int field = 0; field < count(fields); ++field) {
                const std::int64_t size = fields[field].size(1);
                probe.add_field(space.basis(patch, field),
                                span_of(fields[field]).subspan(row * size, size));
            }
            results[row] = look(row, probe);
        }
    });
    return to_tensor(results, {batch.size()}, at::kDouble);
}

/// Compass search from a point of a grid, with steps that start at the grid's spacing there. It
/// stays just inside the axes of `inner`.
double climb(const Probe& probe, const Program& formula, const Grid& grid, std::int64_t start,
             const TensorBasis& inner) {
    const auto index = unflatten(start, shape_of(grid));
    Point best_point = point_of(grid, start);
    double best = probe.evaluate(formula, best_point)[0];
    double scale = initial_compass_step;
    for (int round = 0; round < max_compass_rounds && scale > min_compass_step; ++round) {
        const double before = best;
        for (int move = 0; move < 2 * count(grid); ++move) {
            const int axis = move / 2;
            const std::vector<double>& points = grid[axis].points;
            const int neighbour = std::min(index[axis] + 1, count(points) - 1);
            const double spacing = points[neighbour] - points[std::max(neighbour - 1, 0)];
            Point trial = best_point;
            trial[axis] += (move % 2 == 0 ? scale : -scale) * spacing;
            trial = just_inside(probe.clamped(trial), inner);
            if (const double value = probe.evaluate(formula, trial)[0];
                value > best && std::isfinite(value)) {
                best = value;
                best_point = trial;
            }
        }
        scale *= best > before ? 1 : compass_contraction;
    }
    return best;
}

Functional compile_maximum(const Discretisation& discretisation, const Region& region,
                           const Expr& formula) {
    Grid grid;
    for (const KnotVector& axis : discretisation.space().mesh(region.patch)) {
        grid.push_back(
            element_samples(axis, std::max(axis.degree(), extreme_samples / axis.elements())));
    }
    const TensorBasis inner = has_gradients({formula})
                                  ? discretisation.space().mesh_in_space(region.patch)
                                  : TensorBasis();
    grid = just_inside(discretisation.space().restricted(grid, region), inner);
    const Expr pulled = select(
        inner.empty() ? 1 : away_from_singular_corners(discretisation.problem(), region.patch),
        discretisation.chart(region).pull_back(formula), -HUGE_VAL);

    const Expr defined = select(call(Op::less, call(Op::abs, pulled), HUGE_VAL), pulled, -HUGE_VAL);
    return [=, kernel = discretisation.compile(region.patch, grid, {defined}),
            program = Program({pulled}),
            family = Probe::Family(discretisation.problem().geometry, region.patch)](
               const Batch& batch, const at::Tensor& coefficients) {
        const at::Tensor samples =
            kernel(discretisation.arguments(region.patch, batch, coefficients)).stored;
        const std::vector<double> starts = to_vector(samples.flatten(1).argmax(1));
        return probe_cases(discretisation, region.patch, family, batch, coefficients,
                           [&](std::int64_t row, const Probe& probe) {
                               return climb(probe, program, grid,
                                            static_cast<std::int64_t>(starts[row]), inner);
                           });
    };
}

Functional compile_extreme(const Discretisation& discretisation, const Quantity& quantity) {
    const double sign = quantity.kind == Quantity::Kind::max ? 1 : -1;
    std::vector<Functional> maxima;
    maxima.reserve(quantity.regions.size());
    for (const Region& region : quantity.regions) {
        maxima.push_back(compile_maximum(discretisation, region, sign * quantity.formula));
    }
    return [=](const Batch& batch, const at::Tensor& coefficients) {
        at::Tensor best = at::full({batch.size()}, NAN, at::kDouble);
        for (const Functional& maximum : maxima) {
            best = best.fmax(maximum(batch, coefficients));
        }
        return sign * best;
    };
}

Functional compile_value_on(const Discretisation& discretisation, const Quantity& quantity,
                            const Region& region) {
    const Geometry& geometry = discretisation.problem().geometry;
    std::vector<Expr> place = quantity.at;
    if (geometry.time) {
        place.back() = geometry.time->share(place.back());
    }
    return [=, program = Program({discretisation.chart(region).pull_back(quantity.formula)}),
            inner = has_gradients({quantity.formula}) ? geometry.patches[region.patch].basis
                                                      : TensorBasis(),
            target = Program(place), dimension = geometry.dimension(),
            time_axis = geometry.time_axis(),
            family =
                Locator::Family(geometry, region.patch, discretisation.space().mesh(region.patch))](
               const Batch& batch, const at::Tensor& coefficients) {
        return probe_cases(
            discretisation, region.patch, family.probes, batch, coefficients,
            [&](std::int64_t, const Probe& probe) -> double {
                const std::vector<double> point = probe.evaluate(target, {});
                auto found = dimension == 0 ? Locator::Location()
                                            : Locator(family, probe.parameters())
                                                  .locate(std::span(point).first(dimension));
                if (!found || (count(point) > dimension && !TimeSpan::holds(point.back()))) {
                    return NAN;
                }
                std::copy(point.begin() + dimension, point.end(), found->at.begin() + time_axis);
                return probe.evaluate(program, just_inside(found->at, inner))[0];
            });
    };
}

/// On the first patch that holds the point.
Functional compile_value(const Discretisation& discretisation, const Quantity& quantity) {
    std::vector<Functional> patches;
    for (const Region& region : quantity.regions) {
        patches.push_back(compile_value_on(discretisation, quantity, region));
    }
    return [patches](const Batch& batch, const at::Tensor& coefficients) {
        at::Tensor values = at::full({batch.size()}, NAN, at::kDouble);
        for (int patch = 0; patch < count(patches) && any_of(values.isnan()); ++patch) {
            values = at::where(values.isnan(), patches[patch](batch, coefficients), values);
        }
        return values;
    };
}

Functional compile_integral(const Discretisation& discretisation, const Quantity& quantity,
                            int extra) {
    return [integral = Integrals(discretisation, quantity.regions, {quantity.formula}, extra)](
               const Batch& batch, const at::Tensor& coefficients) {
        return on_host(integral(batch, coefficients).squeeze(1));
    };
}

} // namespace

Functional compile_quantity(const Discretisation& discretisation, const Quantity& quantity) {
    switch (quantity.kind) {
    case Quantity::Kind::integral: return compile_integral(discretisation, quantity, extra_points);
    case Quantity::Kind::value: return compile_value(discretisation, quantity);
    default: return compile_extreme(discretisation, quantity);
    }
}

Functional compile_with_reduced_quadrature(const Discretisation& discretisation,
                                           const Quantity& quantity, const Batch& batch,
                                           const at::Tensor& coefficients, double share) {
    Functional thorough = compile_quantity(discretisation, quantity);
    if (quantity.kind != Quantity::Kind::integral) {
        return thorough;
    }
    const at::Tensor wanted = thorough(batch, coefficients);
    const int fewest = std::ranges::min(discretisation.problem().resolution.quadrature);
    for (int extra = 2 - fewest; extra < extra_points; ++extra) {
        Functional cheap = compile_integral(discretisation, quantity, extra);
        if (all_of((cheap(batch, coefficients) - wanted).abs() < share * wanted.abs().max())) {
            return cheap;
        }
    }
    return thorough;
}

Functional compile_true_error(const Discretisation& discretisation) {
    const Problem& problem = discretisation.problem();
    if (problem.exact.empty()) {
        return {};
    }
    // For each field: the squares of the difference and of the exact solution, and their means.
    std::vector<Expr> integrands;
    for (int field = 0; field < count(problem.exact); ++field) {
        Expr distance;
        Expr size;
        Expr difference;
        for (int component = 0; component < count(problem.exact[field]); ++component) {
            const Expr& exact = problem.exact[field][component];
            difference = Expr(Symbol{Symbol::Kind::field, field, component}) - exact;
            distance = distance + difference * difference;
            size = size + exact * exact;
        }
        const bool shifts =
            problem.fields[field].is_up_to_constant && !problem.exact[field].empty();
        integrands.insert(integrands.end(), {distance, size, shifts ? difference : 0, 1});
    }
    return [integrals = Integrals(discretisation, problem.interior(), integrands, extra_points)](
               const Batch& batch, const at::Tensor& coefficients) {
        const std::vector<at::Tensor> sums =
            integrals(batch, coefficients).view({batch.size(), -1, 4}).unbind(2);
        // A pressure that is determined up to a constant is compared after the best-fitting shift.
        const at::Tensor shift = sums[2].square() / sums[3];
        const at::Tensor distance = (sums[0] - shift).clamp_min(0).sqrt();
        const at::Tensor size = (sums[1] - shift).clamp_min(0).sqrt();
        // A field that is zero throughout has no norm to be relative to.
        return on_host(relative(distance, at::where(size > zero_field_tolerance * sums[1].sqrt(),
                                                    size, size.amax(1, true)))
                           .amax(1));
    };
}

} // namespace iganet
