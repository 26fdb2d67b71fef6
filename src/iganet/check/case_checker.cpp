#include "iganet/check/case_checker.h"

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/operator/lift.h"

namespace iganet {
namespace {

/// About so many samples along each axis of a patch look for folds, unless its mesh needs more.
constexpr int fold_samples_3d = 20;
constexpr int fold_samples = 64;
/// At a singular corner the determinant is zero only up to the file's rounding, so its values of
/// the other sign may add up to this share of its mean.
constexpr double fold_tolerance = 1e-3;
/// A family is screened on as many cases as have this many quadrature points, within two bounds.
constexpr std::int64_t screening_points = 20'000'000;
constexpr std::int64_t min_screening_cases = 16;
constexpr std::int64_t max_screening_cases = 1024;

Expr is_finite(const std::vector<Expr>& entries) {
    Expr result = 1;
    for (const Expr& entry : entries) {
        result = result * call(Op::less, call(Op::abs, entry), HUGE_VAL);
    }
    return result;
}

/// A NaN counts as neither.
std::vector<Expr> signed_parts(const Expr& value) {
    return {select(call(Op::less, 0, value), value, 0),
            select(call(Op::less, value, 0), -value, 0)};
}

} // namespace

CaseChecker::CaseChecker(Discretisation discretisation)
    : discretisation_(std::move(discretisation)), well_posedness_(discretisation_),
      interface_gaps_(discretisation_) {
    const Problem& problem = discretisation_.problem();
    for (int patch = 0; patch < count(problem.geometry.patches) && !problem.is_ode(); ++patch) {
        add_geometry_checks({patch});
    }
    add_data_checks();
}

CaseChecker::Sums CaseChecker::make_sums(const Region& region, const Grid& grid,
                                         const std::vector<Expr>& expressions) const {
    Grid unweighted;
    for (const Rule& rule : grid) {
        unweighted.push_back(Rule::at(rule.points));
    }
    const TensorBasis& basis = discretisation_.space().mesh(region.patch);
    return {
        region, grid, expressions,
        discretisation_.compile(region.patch, unweighted, {}, {Integral::of(expressions, basis)})};
}

void CaseChecker::add_check(std::vector<Check>& checks, const Region& region, const Grid& grid,
                            const Expr& is_fine, std::string fault) {
    if (!is_fine.is(1)) {
        checks.push_back(
            {make_sums(region, grid, {1 - discretisation_.chart(region).pull_back(is_fine)}),
             std::move(fault)});
    }
}

void CaseChecker::add_geometry_checks(const Region& region) {
    const Chart chart = discretisation_.chart(region);
    // Folds start at corners and knots, which Gauss points avoid; a coarse mesh also has few.
    const TensorBasis& shape = discretisation_.problem().geometry.patches[region.patch].basis;
    const int least = count(shape) == 3 ? fold_samples_3d : fold_samples;
    Grid samples;
    for (const KnotVector& axis : shape) {
        samples.push_back(
            element_samples(axis, std::max(2 * axis.degree(), least / axis.elements())));
    }
    Grid gauss = discretisation_.space().quadrature(region);
    gauss.resize(shape.size());
    determinants_.push_back(make_sums(region, samples, signed_parts(chart.determinant())));
    determinants_.push_back(make_sums(region, gauss, signed_parts(chart.determinant())));
    std::vector<Expr> needed = chart.position();
    needed.insert(needed.end(), {chart.determinant(), 1 / chart.determinant()});
    add_check(geometry_checks_, region, gauss, is_finite(needed),
              fmt::format("geometry: {} collapses, or its map is undefined,",
                          discretisation_.problem().geometry.name_of(region.patch)));
}

void CaseChecker::add_data_checks() {
    const Space& space = discretisation_.space();
    for (const auto& [region, entries, place, condition, rule] : discretisation_.problem().data) {
        add_check(data_checks_, region, space.quadrature(region), is_finite(entries),
                  place + ": the formula is not a finite number");
        add_check(data_checks_, region, space.quadrature(region), condition,
                  fmt::format("{}: this must {}", place, rule));
    }
    for (const Constraint& constraint : discretisation_.problem().constraints) {
        add_check(data_checks_, Region::of(constraint.side), constraint_points(space, constraint),
                  is_finite({constraint.value, constraint.slope.value_or(0)}),
                  constraint.place + ": the formula is not a finite number");
    }
}

at::Tensor CaseChecker::run(const Sums& sums, const Batch& batch) const {
    return on_host(sums.kernel(discretisation_.arguments(sums.region.patch, batch)).integrals[0]);
}

std::string CaseChecker::for_row(const Batch& batch, std::int64_t row) const {
    return for_case(discretisation_.problem().parameters, to_vector(batch.parameters[row]));
}

std::string CaseChecker::worst_point(const Sums& sums, int expression, const Batch& batch,
                                     std::int64_t row) const {
    const Chart chart = discretisation_.chart(sums.region);
    std::vector<Expr> stored = chart.position();
    const int dimension = count(stored);
    const int axes = discretisation_.problem().geometry.axes();
    const bool timed = count(sums.grid) > axes;
    stored.push_back(sums.expressions[expression]);
    stored.push_back(timed ? chart.pull_back(Expr(Symbol{Symbol::Kind::coordinate, physical_time}))
                           : 0);
    const at::Tensor values =
        discretisation_
            .compile(sums.region.patch, sums.grid,
                     stored)(discretisation_.arguments(sums.region.patch, batch.slice(row, 1)))
            .stored[0];
    const auto worst = values[dimension].argmax().item<std::int64_t>();
    const auto tuple = [&](std::string_view names, std::span<const double> numbers) {
        return fmt::format("({}) = ({:.6g})", fmt::join(names, ", "),
                           fmt::join(numbers.first(names.size()), ", "));
    };
    const std::vector<double> point = to_vector(values.select(1, worst));
    std::vector<std::string> parts;
    if (dimension > 0) {
        parts = {tuple({"xyz", static_cast<std::size_t>(dimension)}, point),
                 "parametric " +
                     tuple({"uvw", static_cast<std::size_t>(axes)}, point_of(sums.grid, worst))};
    }
    if (timed) {
        parts.push_back(fmt::format("t = {:.6g}", point.back()));
    }
    return fmt::format(" at {}{}{}", fmt::join(parts, ", "),
                       batch.parameters.size(1) == 0 ? "" : ",", for_row(batch, row));
}

void CaseChecker::check_points(const Batch& batch) const {
    const std::vector<Patch>& patches = discretisation_.problem().geometry.patches;
    for (int index = 0; index < count(patches); ++index) {
        const std::int64_t size = size_of(patches[index].basis);
        const auto require = [&](const at::Tensor& fine, const char* key, const char* fault) {
            if (const auto row = first_row(fine.all(1).logical_not())) {
                const auto point = fine[*row].to(at::kInt).argmin().item<std::int64_t>() % size;
                throw InputError(
                    fmt::format("geometry.{}{}[{}]: {}{}",
                                patches.size() == 1 ? "" : fmt::format("patches[{}].", index), key,
                                point, fault, for_row(batch, *row)));
            }
        };
        if (patches[index].is_rational()) {
            require(batch.points[index].narrow(1, -size, size) > 0, "weights",
                    "the weight is not positive");
        }
        require(batch.points[index].abs() < HUGE_VAL, "points", "the point is not finite");
    }
}

void CaseChecker::check_folds(const Batch& batch, Report& report) const {
    for (const Sums& sums : determinants_) {
        const at::Tensor parts = run(sums, batch);
        const at::Tensor positive = parts.select(1, 0) > parts.select(1, 1);
        const at::Tensor slack =
            parts.amax(1) * (fold_tolerance / static_cast<double>(size_of(sums.grid)));
        const at::Tensor tolerated =
            parts.amax(1) * discretisation_.problem().geometry.tolerated_fold;
        const std::string patch = discretisation_.problem().geometry.name_of(sums.region.patch);
        const auto place = [&](std::int64_t row) {
            return worst_point(sums, positive[row].item<bool>() ? 1 : 0, batch, row);
        };
        if (const auto row = first_row(parts.amin(1) > slack.maximum(tolerated))) {
            throw InputError(fmt::format(
                "geometry: {} is folded: its Jacobian changes sign{}; check the order of "
                "the points (the first direction runs fastest){}",
                patch, place(*row), batch.parameters.size(1) == 0 ? "" : ", or narrow the ranges"));
        }
        if (const auto row = first_row(parts.amin(1) > slack); row && report.sliver.empty()) {
            report.sliver = fmt::format("a sliver of {} is folded{}", patch, place(*row));
        }
        if (const auto row = first_row(positive)) {
            report.positive[sums.region.patch] = to_vector(batch.parameters[*row]);
        }
        if (const auto row = first_row(parts.select(1, 0) < parts.select(1, 1))) {
            report.negative[sums.region.patch] = to_vector(batch.parameters[*row]);
        }
    }
}

void CaseChecker::run_checks(const std::vector<Check>& checks, const Batch& batch) const {
    for (const auto& [sums, fault] : checks) {
        if (const auto row = first_row(run(sums, batch).squeeze(1) != 0)) {
            throw InputError(fault + worst_point(sums, 0, batch, *row));
        }
    }
}

void CaseChecker::in_batches(const CaseTable& cases,
                             const std::function<void(const Batch&)>& check) const {
    for (const at::Tensor& chunk : to_tensor(cases, discretisation_.backend().device())
                                       .split(discretisation_.cases_at_once())) {
        check(discretisation_.batch(chunk));
    }
}

void CaseChecker::check_geometry(const Batch& batch, Report& report) const {
    // Where all cases have one shape, the first stands for them.
    const bool varies = discretisation_.problem().geometry.has_parameters();
    if (!varies && !(report.positive.empty() && report.negative.empty())) {
        return;
    }
    const Batch distinct = varies ? batch : batch.slice(0, 1);
    check_points(distinct);
    check_folds(distinct, report);
    run_checks(geometry_checks_, distinct);
    interface_gaps_.check(distinct);
}

CaseChecker::Report CaseChecker::check_geometry_only(const CaseTable& cases) const {
    Report report;
    in_batches(cases, [&](const Batch& batch) { check_geometry(batch, report); });
    return report;
}

void CaseChecker::check_data(const CaseTable& cases) const {
    in_batches(cases, [&](const Batch& batch) { run_checks(data_checks_, batch); });
}

CaseChecker::Report CaseChecker::check(const CaseTable& cases) const {
    Report report;
    in_batches(cases, [&](const Batch& batch) {
        check_geometry(batch, report);
        run_checks(data_checks_, batch);
        report.may_be_indefinite = !well_posedness_.check(batch) || report.may_be_indefinite;
    });
    // The files of a family have been named when they were read.
    if (!report.sliver.empty() && shapes_of(discretisation_.problem().parameters) == nullptr &&
        !std::exchange(warned_, true)) {
        spdlog::warn("{}; it is too small to matter elsewhere", report.sliver);
    }
    return report;
}

CaseChecker::Report CaseChecker::check_family() const {
    const Parameters& parameters = discretisation_.problem().parameters;
    const std::int64_t points = discretisation_.space().quadrature_points();
    Report report = check(screening_cases(
        parameters, std::clamp<std::int64_t>(screening_points / points, min_screening_cases,
                                             max_screening_cases)));
    for (const auto& [patch, positive] : report.positive) {
        // The files of a family are discrete, so their orientations may differ without a fold.
        if (report.negative.contains(patch) && shapes_of(parameters) == nullptr) {
            throw InputError(fmt::format(
                "geometry: {} folds through itself within the ranges: its Jacobian is positive{} "
                "and negative{}; narrow the ranges",
                discretisation_.problem().geometry.name_of(patch), for_case(parameters, positive),
                for_case(parameters, report.negative.at(patch))));
        }
    }
    return report;
}

} // namespace iganet
