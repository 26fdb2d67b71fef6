#include "iganet/model/error_bounds.h"

#include "iganet/model/radial_layer.h"
#include <ATen/ops/linalg_eigh.h>
#include <cmath>

namespace iganet {
namespace {

/// The fewest cases whose largest score is a bound with the coverage.
constexpr std::int64_t min_scores = 99;
/// With fewer scores than this, chance decides much, so the bounds are widened by the ratio to the
/// power of the second.
constexpr double ample_scores = 200;
constexpr double caution_power = 0.2;
/// The layer has a centre for so many of its cases, up to the second number.
constexpr std::int64_t cases_per_bound_centre = 4;
constexpr std::int64_t max_bound_centres = 96;
/// What is tried as the half width of the ranges in the kernel's lengths, and as the ridge.
constexpr std::array bound_scales = {0.5, 1.2, 3.0, 8.0, 24.0, 64.0};
constexpr std::array bound_ridges = {1e-6, 1e-4, 1e-2, 0.1, 1.0, 10.0, 1e3};
/// With fewer cases than this, a lesser ridge wins only by chance.
constexpr std::int64_t few_fitted_cases = 200;
constexpr double ridge_for_few_cases = 0.1;
/// An error passes through zero, which says nothing of its size nearby. So the fit is repeated so
/// often, with each error at least this share of the last fit.
constexpr int refits = 2;
constexpr double min_share_of_fit = 0.8;
/// The terms of each feature: its powers 1, 2, 7 and 8.
constexpr int powers_of_features = 4;
/// Stands for an error of zero.
constexpr double least_error = 1e-290;

at::Tensor ranges_tensor(const Parameters& family) {
    std::vector<double> ends;
    for (const Parameter& parameter : family) {
        const Interval range = accepted_range(parameter);
        ends.insert(ends.end(), {range.low, range.high});
    }
    return to_tensor(ends, {count(family), 2}, at::kDouble).t();
}

/// Ridge regression, with the ridge that has the least leave-one-out error in each column. Returns
/// the weights, and those errors.
std::pair<at::Tensor, at::Tensor> best_ridge(const at::Tensor& design, const at::Tensor& values) {
    const auto [strengths, directions] = at::linalg_eigh(design.t().mm(design));
    const at::Tensor turned = design.mm(directions);
    const at::Tensor loads = turned.t().mm(values);
    at::Tensor weights = at::zeros_like(loads);
    at::Tensor least = at::full({values.size(1)}, HUGE_VAL, at::kDouble);
    for (const double tried : bound_ridges) {
        const double ridge =
            std::max(tried, design.size(0) < few_fitted_cases ? ridge_for_few_cases : 0);
        const at::Tensor gains = (strengths.clamp_min(0) + ridge).reciprocal().unsqueeze(1);
        const at::Tensor own = gains * loads;
        const at::Tensor leverage =
            turned.square().mm(gains) + 1.0 / static_cast<double>(design.size(0));
        const at::Tensor miss =
            ((values - turned.mm(own)) / (1 - leverage).clamp_min(1e-9)).square().mean(0);
        weights = at::where(miss < least, own, weights);
        least = least.minimum(miss);
    }
    return {directions.mm(weights), least};
}

/// What to add to a fit, from its `misses` on other cases; none if they are too few.
std::optional<double> conformal_shift(const at::Tensor& misses) {
    const at::Tensor known = misses.masked_select(misses.isnan().logical_not());
    if (known.size(0) < min_scores) {
        return std::nullopt;
    }
    // Half a standard deviation more than the coverage asks, so that most runs have it.
    const auto scores = static_cast<double>(known.size(0));
    const double expected = (1 - bound_coverage) * (scores + 1);
    const auto above =
        static_cast<std::int64_t>(std::max(0.0, expected - std::sqrt(expected) / 2 - 1));
    const double shift = std::get<0>(known.sort(0, true))[above].item<double>() +
                         caution_power * std::log(std::max(1.0, ample_scores / scores));
    return std::isfinite(shift) ? std::optional(shift) : std::nullopt;
}

} // namespace

Interval accepted_range(const Parameter& parameter, double share) {
    const double slack = parameter.function
                             ? HUGE_VAL
                             : share * std::max(std::abs(parameter.low), std::abs(parameter.high));
    return {parameter.low - (parameter.logarithmic ? share * parameter.low : slack),
            parameter.high + slack};
}

ErrorBounds::ErrorBounds(const Parameters& family, const at::Tensor& parameters,
                         const at::Tensor& errors, const at::Tensor& floors)
    : family_(family), inputs_(family, at::kCPU), ranges_(ranges_tensor(family)),
      floors_(floors.clamp_min(least_error)), cases_(errors.size(0)) {
    const std::int64_t fitted = cases_ - std::max(min_scores + 1, cases_ / 2);
    const at::Tensor all = features(parameters);
    const at::Tensor logarithms = errors.maximum(floors_).log();
    const at::Tensor own = logarithms.narrow(0, 0, fitted);
    const at::Tensor usual =
        std::get<0>(own.masked_fill(own.isinf(), NAN).nanmedian(0)).nan_to_num(0);
    const at::Tensor filled = at::where(own.isfinite(), own, usual);
    const at::Tensor seen = all.narrow(0, 0, fitted);
    fit(seen, filled);
    for (int refit = 0; refit < refits; ++refit) {
        fit(seen, filled.maximum(terms(seen).mm(weights_) + std::log(min_share_of_fit)));
    }
    const at::Tensor misses = (logarithms - terms(all).mm(weights_)).slice(0, fitted);
    for (std::int64_t bound = 0; bound < errors.size(1); ++bound) {
        if (const auto shift = conformal_shift(misses.select(1, bound))) {
            weights_[-1][bound] += *shift;
        } else {
            floors_[bound].fill_(-1);
        }
    }
}

ErrorBounds::ErrorBounds(const Parameters& family, const State& state, std::int64_t bounds)
    : family_(family), inputs_(family, at::kCPU), ranges_(ranges_tensor(family)),
      scale_(taken(state, "bounds/scale", {1}, at::kDouble)),
      centres_(taken(state, "bounds/centres",
                     {any_size, inputs_.size() + (inputs_.function_numbers() > 0 ? 2 : 0)},
                     at::kDouble)),
      weights_(taken(state, "bounds/weights",
                     {powers_of_features * centres_.size(1) + centres_.size(0) + 1, bounds},
                     at::kDouble)),
      floors_(taken(state, "bounds/floors", {bounds}, at::kDouble)),
      cases_(std::llround(taken_number(state, "bounds/cases", 1, INT_MAX))) {}

at::Tensor ErrorBounds::features(const at::Tensor& parameters) const {
    at::Tensor plain = inputs_(parameters);
    if (inputs_.function_numbers() == 0) {
        return plain;
    }
    const at::Tensor functions = inputs_.functions(parameters);
    // Like the others, they lie within -1 and 1.
    return at::cat({plain, (functions.mean(1, true) / 2).tanh(),
                    (functions.square().mean(1, true).sqrt() - 1).tanh()},
                   1);
}

at::Tensor ErrorBounds::terms(const at::Tensor& features) const {
    // The high powers follow the steep rise of errors at the ends of the ranges.
    const at::Tensor squares = features.square();
    const at::Tensor steep = features * squares.pow(3);
    return at::cat({features, squares, steep, steep * features,
                    radial_kernel(scale_ * features, scale_ * centres_),
                    features.new_ones({features.size(0), 1})},
                   1);
}

void ErrorBounds::fit(const at::Tensor& features, const at::Tensor& logarithms) {
    centres_ =
        features.slice(0, 0, std::min(max_bound_centres, features.size(0) / cases_per_bound_centre))
            .clone();
    const at::Tensor level = logarithms.mean(0, true);
    double least = HUGE_VAL;
    at::Tensor best;
    for (const double scale : bound_scales) {
        scale_ = as_dataset(scale);
        const at::Tensor design = terms(features).slice(1, 0, -1);
        const at::Tensor centre = design.mean(0, true);
        const auto [weights, misses] = best_ridge(design - centre, logarithms - level);
        // The fields count as much as all quantities together.
        if (const auto miss = (misses[0] + misses.mean()).item<double>();
            miss < least || !best.defined()) {
            least = miss;
            best = scale_;
            weights_ = at::cat({weights, level - centre.mm(weights)});
        }
    }
    scale_ = best;
}

at::Tensor ErrorBounds::operator()(const at::Tensor& parameters) const {
    const at::Tensor values = parameters.narrow(1, 0, count(family_));
    const at::Tensor is_inside = ((values >= ranges_[0]) & (values <= ranges_[1])).all(1, true);
    return terms(features(parameters))
        .mm(weights_)
        .exp_()
        .maximum(floors_)
        .masked_fill_(is_inside.logical_not() | (floors_ < 0), NAN);
}

std::vector<Expr> ErrorBounds::add_to(Pipeline& pipeline,
                                      const std::function<Expr(const Expr&)>& in_slots,
                                      const std::vector<std::int64_t>& columns) const {
    std::vector<Expr> plain = inputs_.formulas();
    std::ranges::transform(plain, plain.begin(), in_slots);
    plain = pipeline.keep(plain);
    const int size = count(plain);
    const auto scale = scale_.item<double>();
    std::vector<Expr> powers(powers_of_features * plain.size());
    std::vector<Expr> scaled;
    for (int i = 0; i < size; ++i) {
        const Expr square = plain[i] * plain[i];
        powers[i] = plain[i];
        powers[size + i] = square;
        powers[2 * size + i] = plain[i] * square * square * square;
        powers[3 * size + i] = powers[2 * size + i] * plain[i];
        scaled.push_back(scale * plain[i]);
    }
    const at::Tensor chosen = to_indices(columns, at::kCPU);
    const at::Tensor weights = on_host(weights_).index_select(1, chosen);
    const auto numbers = [](const at::Tensor& tensor) {
        return Pipeline::numbers(to_vector(tensor));
    };
    std::vector<Expr> bounds =
        pipeline.add(Pipeline::Dense{numbers(
                         at::cat({weights.slice(0, 0, count(powers)), weights.slice(0, -1)}))},
                     powers, count(columns));
    const std::vector<Expr> radial = pipeline.add(
        Pipeline::Radial{numbers(scale * centres_), numbers(weights.slice(0, count(powers), -1))},
        scaled, count(columns));
    for (int i = 0; const double floor : to_vector(on_host(floors_).index_select(0, chosen))) {
        bounds[i] = floor < 0 ? NAN : call(Op::max, call(Op::exp, bounds[i] + radial[i]), floor);
        ++i;
    }
    return bounds;
}

State ErrorBounds::state() const {
    State result;
    nest(result, "bounds",
         {{"scale", scale_},
          {"centres", centres_},
          {"weights", weights_},
          {"floors", floors_},
          {"cases", as_dataset(cases_)}});
    return result;
}

ErrorBounds ErrorBounds::to(const at::Device& device) const {
    ErrorBounds moved = *this;
    moved.inputs_ = InputScaling(family_, device);
    for (at::Tensor* tensor :
         {&moved.ranges_, &moved.scale_, &moved.centres_, &moved.weights_, &moved.floors_}) {
        *tensor = tensor->to(device);
    }
    return moved;
}

} // namespace iganet
