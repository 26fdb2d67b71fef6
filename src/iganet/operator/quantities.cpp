#include "iganet/operator/quantities.h"

#include <bit>
#include <cmath>

#include <ATen/Parallel.h>

#include "iganet/geometry/domain_locator.h"
#include "iganet/mesh/fit.h"
#include "iganet/operator/flux.h"
#include "iganet/operator/gradient_points.h"

namespace iganet {
namespace {

/// The weak form's own Gauss points are superconvergent, so reports use others.
constexpr int extra_points = 2;
/// The search for an extreme starts from about so many samples along each axis, or from `degree`
/// in each element if that is more.
constexpr int extreme_samples = 24;
/// Of the patches of a group, it goes on in so many: those with the best samples.
constexpr int searched_patches = 32;
/// The first and the least step of the compass search, as shares of the samples' spacing.
constexpr double initial_compass_step = 0.5;
constexpr double min_compass_step = 1e-4;
/// The step shrinks by this factor after a round without a gain.
constexpr double compass_contraction = 0.25;
/// A round tries both directions along each axis.
constexpr int max_compass_rounds = 100;
/// A point is on a patch up to this share of its coordinates.
constexpr double location_rounding = 1e-13;

/// An exact field counts as zero if its best-fitting shift leaves at most this share of its norm.
constexpr double zero_field_tolerance = 1e-7;

/// The cases of a batch and their solutions, on the host.
class CaseProbes {
public:
    CaseProbes(const Discretisation& discretisation, const Batch& batch,
               const at::Tensor& coefficients)
        : discretisation_(&discretisation), cases_(to_table(batch.parameters)),
          coefficients_(on_host(coefficients)) {}

    [[nodiscard]] std::vector<double> parameters(std::int64_t row) const { return cases_.row(row); }

    [[nodiscard]] Probe probe(std::int64_t row, int patch, const Probe::Family& family) const {
        const Space& space = discretisation_->space();
        const Problem& problem = discretisation_->problem();
        Probe result(family, parameters(row));
        if (!problem.function_bases.empty()) {
            result.add_functions(problem.function_bases[patch], problem.function_columns(patch));
        }
        for (int field = 0; field < count(space.fields()); ++field) {
            result.add_field(
                space.basis(patch, field),
                span_of(coefficients_).subspan(row * space.size() + space.offset(patch, field)));
        }
        return result;
    }

    /// [case]: what `look` finds in each row.
    [[nodiscard]] at::Tensor each(const std::function<double(std::int64_t)>& look) const {
        std::vector<double> results(cases_.cases);
        at::parallel_for(0, cases_.cases, 1, [&](std::int64_t first, std::int64_t last) {
            for (std::int64_t row = first; row < last; ++row) {
                results[row] = look(row);
            }
        });
        return to_tensor(results, {cases_.cases}, at::kDouble);
    }

private:
    const Discretisation* discretisation_;
    CaseTable cases_;
    at::Tensor coefficients_;
};

/// Compass search from a point of a grid, with steps that start at the grid's spacing there. It
/// stays just inside the axes of `inner`.
double climb(const Probe& probe, const Program& formula, const Grid& grid, std::int64_t start,
             const TensorBasis& inner, bool is_wide) {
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
            trial = just_inside(probe.clamped(trial), inner, is_wide);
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

/// `least_jacobian` as for away_from_singular_corners().
Functional compile_maximum(const Discretisation& discretisation, const GroupPtr& group,
                           const Expr& formula, double least_jacobian) {
    const Region& region = group->region;
    const Geometry& geometry = discretisation.problem().geometry;
    Grid grid;
    for (const KnotVector& axis : discretisation.space().mesh(region.patch)) {
        const int samples = count(grid) == geometry.time_axis()
                                ? extreme_samples
                                : geometry.samples_per_axis(extreme_samples, 1);
        grid.push_back(element_samples(axis, std::max(axis.degree(), samples / axis.elements())));
    }
    const TensorBasis inner = has_gradients({formula})
                                  ? discretisation.space().mesh_in_space(region.patch)
                                  : TensorBasis();
    const bool is_wide = needs_wide_margin(geometry, {formula});
    grid = just_inside(discretisation.space().restricted(grid, region), inner, is_wide);
    const Chart chart = discretisation.chart(region);
    const Expr pulled = select(away_from_singular_corners(chart, least_jacobian),
                               chart.pull_back(formula), -HUGE_VAL);
    const Expr defined = select(call(Op::less, call(Op::abs, pulled), HUGE_VAL), pulled, -HUGE_VAL);
    const auto families = std::make_shared<std::vector<Probe::Family>>();
    for (const int patch : group->patches) {
        families->emplace_back(geometry, patch);
    }
    return [=, kernel = discretisation.compile(group, grid, {defined}),
            program = Program({pulled})](const Batch& batch, const at::Tensor& coefficients) {
        const auto [highest, places] =
            kernel(batch, coefficients).stored.view({batch.size(), group->size(), -1}).max(2);
        const int tried = std::min(searched_patches, group->size());
        const at::Tensor best = std::get<1>(highest.topk(tried, 1));
        const std::vector<double> members = to_vector(best);
        const std::vector<double> starts = to_vector(places.gather(1, best));
        const CaseProbes probes(discretisation, batch, coefficients);
        return probes.each([&](std::int64_t row) {
            double most = NAN;
            for (std::int64_t i = row * tried; i < (row + 1) * tried; ++i) {
                const auto member = static_cast<int>(members[i]);
                const Probe probe = probes.probe(row, group->patches[member], (*families)[member]);
                most = std::fmax(most, climb(probe, program, grid,
                                             static_cast<std::int64_t>(starts[i]), inner, is_wide));
            }
            return most;
        });
    };
}

Functional compile_extreme(const Discretisation& discretisation, const Quantity& quantity) {
    const double sign = quantity.kind == Quantity::Kind::max ? 1 : -1;
    const std::vector<double> least =
        has_gradients({quantity.formula})
            ? least_regular_jacobians(discretisation.problem(), quantity.regions)
            : std::vector<double>(quantity.regions.size());
    std::vector<Functional> maxima;
    for (const GroupPtr& group : discretisation.groups(quantity.regions, [&](int member) {
             return std::bit_cast<std::int64_t>(least[member]);
         })) {
        maxima.push_back(compile_maximum(discretisation, group, sign * quantity.formula,
                                         least[group->members.front()]));
    }
    return [=](const Batch& batch, const at::Tensor& coefficients) {
        at::Tensor best = at::full({batch.size()}, NAN, at::kDouble);
        for (const Functional& maximum : maxima) {
            best = best.fmax(maximum(batch, coefficients));
        }
        return sign * best;
    };
}

/// A formula at a physical point, on the first patch that holds it and gives a number.
class PointValue {
public:
    PointValue(Discretisation discretisation, const Quantity& quantity)
        : discretisation_(std::move(discretisation)),
          has_gradients_(has_gradients({quantity.formula})),
          is_wide_(needs_wide_margin(geometry(), {quantity.formula})),
          domain_(geometry(), std::bind_front(&Space::mesh, &discretisation_.space())) {
        std::vector<Expr> place = quantity.at;
        if (geometry().time) {
            place.back() = geometry().time->parametric(place.back());
        }
        target_ = Program(place);
        for (const Region& region : quantity.regions) {
            if (const bool kind = geometry().patches[region.patch].is_rational();
                !programs_.contains(kind)) {
                programs_[kind] =
                    Program({discretisation_.chart(region).pull_back(quantity.formula)});
            }
        }
        if (target_.inputs.empty() && !geometry().has_parameters()) {
            fixed_ = locate({});
        }
    }

    at::Tensor operator()(const Batch& batch, const at::Tensor& coefficients) const {
        const CaseProbes probes(discretisation_, batch, coefficients);
        return probes.each([&](std::int64_t row) {
            for (const auto& found : fixed_ ? *fixed_ : locate(probes.parameters(row))) {
                const Patch& patch = geometry().patches[found.patch];
                const double value =
                    probes.probe(row, found.patch, domain_.patches[found.patch].probes)
                        .evaluate(
                            programs_.at(patch.is_rational()),
                            has_gradients_
                                ? just_inside(found.at,
                                              discretisation_.space().mesh_in_space(found.patch),
                                              is_wide_)
                                : found.at)
                        .front();
                if (!std::isnan(value)) {
                    return value;
                }
            }
            return std::nan("");
        });
    }

private:
    using Locations = std::vector<DomainLocator::Location>;

    [[nodiscard]] const Geometry& geometry() const { return discretisation_.problem().geometry; }

    [[nodiscard]] Locations locate(const std::vector<double>& parameters) const {
        const std::vector<double> point =
            target_.run([&](const Symbol& symbol) { return parameters[symbol.index]; });
        const int dimension = geometry().dimension();
        if (count(point) > dimension && !TimeSpan::holds(point.back())) {
            return {};
        }
        Locations found =
            dimension == 0
                ? Locations(1)
                : DomainLocator(domain_, parameters).locate(std::span(point).first(dimension));
        // A thin patch lies within what its neighbours still count as inside.
        std::ranges::stable_sort(found, {}, [&](const DomainLocator::Location& one) {
            return one.gap > location_rounding * length(to_point(std::span(point).first(dimension)))
                       ? one.gap
                       : 0;
        });
        for (DomainLocator::Location& one : found) {
            std::copy(point.begin() + dimension, point.end(),
                      one.at.begin() + geometry().time_axis());
        }
        return found;
    }

    Discretisation discretisation_;
    bool has_gradients_;
    bool is_wide_;
    DomainLocator::Family domain_;
    Program target_;
    std::map<bool, Program> programs_; ///< by whether the patch has weights
    std::optional<Locations> fixed_;   ///< if all cases have the same
};

Functional compile_integral(const Discretisation& discretisation, const Quantity& quantity,
                            int extra) {
    return [integral = Integrals(discretisation, quantity.regions, {quantity.formula}, extra)](
               const Batch& batch, const at::Tensor& coefficients) {
        return on_host(integral(batch, coefficients).squeeze(1));
    };
}

Functional compile_on_regions(const Discretisation& discretisation, const Quantity& quantity) {
    switch (quantity.kind) {
    case Quantity::Kind::integral:
        return compile_integral(for_integrand(discretisation, quantity), quantity, extra_points);
    case Quantity::Kind::value: return PointValue(discretisation, quantity);
    case Quantity::Kind::flux: return compile_flux(discretisation, quantity);
    default: return compile_extreme(discretisation, quantity);
    }
}

/// With anchors in time, an instant has another parametric time, and so other kernels, in each
/// case.
Functional compile_case_by_case(const Discretisation& discretisation, const Quantity& quantity) {
    return [quantity, host = discretisation.on_host(),
            clocks = Clocks(discretisation.problem().geometry.time)](
               const Batch& batch, const at::Tensor& coefficients) {
        const at::Tensor parameters = on_host(batch.parameters);
        const at::Tensor solutions = on_host(coefficients);
        std::vector<at::Tensor> values;
        for (std::int64_t row = 0; row < batch.size(); ++row) {
            const Clock clock = clocks(span_of(parameters[row]));
            Quantity own = quantity;
            for (Region& region : own.regions) {
                region.instant = clock.parametric(
                    std::lerp(clock.times.front(), clock.times.back(), region.instant.value_or(0)));
            }
            values.push_back(compile_on_regions(host, own)(host.batch(parameters.narrow(0, row, 1)),
                                                           solutions.narrow(0, row, 1)));
        }
        return at::cat(values);
    };
}

} // namespace

Discretisation for_integrand(const Discretisation& discretisation, const Quantity& quantity) {
    std::optional<Problem> problem = with_cuts_for(discretisation.problem(), quantity);
    if (!problem) {
        return discretisation;
    }
    problem->forms.clear();
    return discretisation.for_problem(*problem);
}

bool has_moving_instant(const Problem& problem, const Quantity& quantity) {
    const double instant =
        quantity.regions.empty() ? 0 : quantity.regions.front().instant.value_or(0);
    return instant > 0 && instant < 1 && problem.geometry.time &&
           !problem.geometry.time->anchors.empty();
}

Functional compile_quantity(const Discretisation& discretisation, const Quantity& quantity) {
    if (quantity.kind != Quantity::Kind::formula) {
        return has_moving_instant(discretisation.problem(), quantity)
                   ? compile_case_by_case(discretisation, quantity)
                   : compile_on_regions(discretisation, quantity);
    }
    std::map<int, Functional> parts;
    for (const Symbol& symbol : symbols_in({quantity.formula}, Symbol::Kind::stored)) {
        parts[symbol.index] =
            compile_quantity(discretisation, discretisation.problem().quantities[symbol.index]);
    }
    return [parts, program = Program({quantity.formula})](const Batch& batch,
                                                          const at::Tensor& coefficients) {
        return combine_quantities(program, batch.parameters,
                                  [&](int index) { return parts.at(index)(batch, coefficients); });
    };
}

at::Tensor combine_quantities(const Program& formula, const at::Tensor& parameters,
                              const std::function<at::Tensor(int)>& quantity) {
    const auto values = formula.run(parameters.size(0), [&](const Symbol& symbol) {
        return to_vector(symbol.kind == Symbol::Kind::stored ? quantity(symbol.index)
                                                             : parameters.select(1, symbol.index));
    });
    return to_tensor(values.front(), {parameters.size(0)}, at::kDouble);
}

Functional compile_with_reduced_quadrature(const Discretisation& discretisation,
                                           const Quantity& quantity, const Batch& batch,
                                           const at::Tensor& coefficients, double share) {
    Functional thorough = compile_quantity(discretisation, quantity);
    if (quantity.kind != Quantity::Kind::integral ||
        has_moving_instant(discretisation.problem(), quantity)) {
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
