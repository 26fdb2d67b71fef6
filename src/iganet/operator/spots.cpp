#include "iganet/operator/spots.h"

#include <bit>
#include <cmath>

#include <ATen/Parallel.h>

#include "iganet/formula/calculus.h"
#include "iganet/geometry/conditions.h"
#include "iganet/geometry/domain_locator.h"
#include "iganet/operator/gradient_points.h"

namespace iganet {
namespace {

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

    /// What `look` finds in each row.
    [[nodiscard]] std::vector<Spot> each(const std::function<Spot(std::int64_t)>& look) const {
        std::vector<Spot> results(cases_.cases);
        at::parallel_for(0, cases_.cases, 1, [&](std::int64_t first, std::int64_t last) {
            for (std::int64_t row = first; row < last; ++row) {
                results[row] = look(row);
            }
        });
        return results;
    }

private:
    const Discretisation* discretisation_;
    CaseTable cases_;
    at::Tensor coefficients_;
};

/// The one with the greater value, where NaN is the least.
Spot higher(const Spot& a, const Spot& b) {
    return b.value > a.value || std::isnan(a.value) ? b : a;
}

/// Compass search from a point of a grid, with steps that start at the grid's spacing there. It
/// stays just inside the axes of `inner`.
Spot climb(const Probe& probe, const Program& formula, const Grid& grid, std::int64_t start,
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
    return {.value = best, .at = best_point};
}

/// `least_jacobian` as for away_from_singular_corners().
SpotFinder compile_maximum(const Discretisation& discretisation, const GroupPtr& group,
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
            Spot most;
            for (std::int64_t i = row * tried; i < (row + 1) * tried; ++i) {
                const auto member = static_cast<int>(members[i]);
                const Probe probe = probes.probe(row, group->patches[member], (*families)[member]);
                Spot top = climb(probe, program, grid, static_cast<std::int64_t>(starts[i]), inner,
                                 is_wide);
                top.region = group->region.on(group->patches[member]);
                most = higher(most, top);
            }
            return most;
        });
    };
}

SpotFinder compile_extreme(const Discretisation& discretisation, const Quantity& quantity) {
    const double sign = quantity.kind == Quantity::Kind::max ? 1 : -1;
    const std::vector<double> least =
        has_gradients({quantity.formula})
            ? least_regular_jacobians(discretisation.problem(), quantity.regions)
            : std::vector<double>(quantity.regions.size());
    std::vector<SpotFinder> maxima;
    for (const GroupPtr& group : discretisation.groups(quantity.regions, [&](int member) {
             return std::bit_cast<std::int64_t>(least[member]);
         })) {
        maxima.push_back(compile_maximum(discretisation, group, sign * quantity.formula,
                                         least[group->members.front()]));
    }
    return [=](const Batch& batch, const at::Tensor& coefficients) {
        std::vector<Spot> best(batch.size());
        for (const SpotFinder& maximum : maxima) {
            std::ranges::transform(best, maximum(batch, coefficients), best.begin(), higher);
        }
        for (Spot& spot : best) {
            spot.value *= sign;
        }
        return best;
    };
}

/// A formula at a physical point, on the first of its patches that holds it and gives a number.
class PointValue {
public:
    PointValue(Discretisation discretisation, const Quantity& quantity)
        : discretisation_(std::move(discretisation)),
          has_gradients_(has_gradients({quantity.formula})),
          is_wide_(needs_wide_margin(geometry(), {quantity.formula})),
          domain_(geometry(), std::bind_front(&Space::mesh, &discretisation_.space())),
          is_wanted_(geometry().patches.size()) {
        std::vector<Expr> place = quantity.at;
        if (geometry().time) {
            place.back() = geometry().time->parametric(place.back());
        }
        target_ = Program(place);
        for (const Region& region : quantity.regions) {
            is_wanted_[region.patch] = true;
            if (const auto kind = chart_kind(geometry().patches[region.patch]);
                !programs_.contains(kind)) {
                programs_[kind] =
                    Program({discretisation_.chart(region).pull_back(quantity.formula)});
            }
        }
        if (target_.inputs.empty() && !geometry().has_parameters()) {
            fixed_ = locate({});
        }
    }

    std::vector<Spot> operator()(const Batch& batch, const at::Tensor& coefficients) const {
        const CaseProbes probes(discretisation_, batch, coefficients);
        return probes.each([&](std::int64_t row) {
            for (const auto& found : fixed_ ? *fixed_ : locate(probes.parameters(row))) {
                const Patch& patch = geometry().patches[found.patch];
                const Point at =
                    has_gradients_
                        ? just_inside(found.at, discretisation_.space().mesh_in_space(found.patch),
                                      is_wide_)
                        : found.at;
                const double value =
                    probes.probe(row, found.patch, domain_.patches[found.patch].probes)
                        .evaluate(programs_.at(chart_kind(patch)), at)
                        .front();
                if (!std::isnan(value)) {
                    return Spot{value, {found.patch}, at};
                }
            }
            return Spot();
        });
    }

private:
    using Locations = std::vector<DomainLocator::Location>;

    [[nodiscard]] const Geometry& geometry() const { return discretisation_.problem().geometry; }

    [[nodiscard]] Locations locate(const std::vector<double>& parameters) const {
        const std::vector<double> point = in_case(target_, parameters);
        const int dimension = geometry().dimension();
        if (count(point) > dimension && !TimeSpan::holds(point.back())) {
            return {};
        }
        Locations found =
            dimension == 0
                ? Locations(1)
                : DomainLocator(domain_, parameters).locate(std::span(point).first(dimension));
        std::erase_if(found,
                      [&](const DomainLocator::Location& one) { return !is_wanted_[one.patch]; });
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
    std::vector<bool> is_wanted_; ///< [patch]
    Program target_;
    std::map<std::pair<bool, int>, Program> programs_; ///< by chart_kind()
    std::optional<Locations> fixed_;                   ///< if all cases have the same
};

/// The derivatives of a formula in the splines of the fields.
struct Partials {
    std::vector<Symbol> symbols;
    Program program;
};

/// Adds to the gradient of one case what a spline's derivative at a spot gives, times `factor`.
void add_at_spot(const Space& space, const Spot& spot, const Symbol& symbol, double factor,
                 double* gradient) {
    const int field = symbol.index - field_slot(0);
    const TensorBasis& basis = space.basis(spot.region.patch, field);
    std::vector<std::pair<std::int64_t, double>> entries = {
        {space.offset(spot.region.patch, field) + symbol.component * size_of(basis), factor}};
    for (std::int64_t stride = 1, axis = 0; const KnotVector& knots : basis) {
        std::vector<double> values(knots.degree() + 1);
        const int first = knots.evaluate(spot.at[axis], symbol.orders[axis], values);
        std::vector<std::pair<std::int64_t, double>> next;
        for (const auto& [position, value] : entries) {
            for (int i = 0; i < count(values); ++i) {
                next.emplace_back(position + (first + i) * stride, value * values[i]);
            }
        }
        entries = std::move(next);
        stride *= knots.size();
        ++axis;
    }
    for (const auto& [position, value] : entries) {
        gradient[position] += value;
    }
}

} // namespace

SpotFinder compile_spots(const Discretisation& discretisation, const Quantity& quantity) {
    if (quantity.kind == Quantity::Kind::value) {
        return PointValue(discretisation, quantity);
    }
    return compile_extreme(discretisation, quantity);
}

std::vector<Term> partials_in_fields(const Problem& problem, const Expr& pulled) {
    std::vector<Term> terms;
    for (const Symbol& symbol : symbols_in({pulled}, Symbol::Kind::spline)) {
        if (symbol.index >= field_slot(0) && symbol.index < field_slot(count(problem.fields))) {
            terms.push_back({symbol, partial_derivative(pulled, symbol)});
        }
    }
    return terms;
}

FunctionalGradient compile_spot_gradient(const Discretisation& discretisation,
                                         const Quantity& quantity) {
    return [discretisation, formula = quantity.formula,
            find = compile_spots(discretisation, quantity)](const Batch& batch,
                                                            const at::Tensor& coefficients) {
        const Problem& problem = discretisation.problem();
        ByChart<Partials> partials(problem.geometry, [&](const Chart& chart) {
            Partials made;
            std::vector<Expr> roots;
            for (const auto& [symbol, partial] :
                 partials_in_fields(problem, chart.pull_back(formula))) {
                made.symbols.push_back(symbol);
                roots.push_back(partial);
            }
            made.program = Program(roots);
            return made;
        });
        const CaseProbes probes(discretisation, batch, coefficients);
        const at::Tensor gradients = at::zeros(coefficients.sizes(), at::kDouble);
        for (std::int64_t row = 0; const Spot& spot : find(batch, coefficients)) {
            if (!std::isnan(spot.value)) {
                const Partials& own = partials(spot.region.patch, spot.region.side);
                const Probe::Family family(problem.geometry, spot.region.patch);
                const std::vector<double> factors =
                    probes.probe(row, spot.region.patch, family).evaluate(own.program, spot.at);
                for (int i = 0; i < count(factors); ++i) {
                    add_at_spot(discretisation.space(), spot, own.symbols[i], factors[i],
                                gradients[row].data_ptr<double>());
                }
            }
            ++row;
        }
        return gradients.to(coefficients.options());
    };
}

} // namespace iganet
