#include "iganet/model/scaling.h"

#include <cmath>
#include <numeric>

#include <ATen/ops/linalg_lstsq.h>

#include "iganet/base/axes.h"

namespace iganet {
namespace {

/// The amplitude over the spread of the solutions. A last layer learns fastest if outputs of a
/// few tenths are all that is asked of it.
constexpr double headroom = 3;
/// Stands for an amplitude of zero, and is zero in single precision.
constexpr double negligible = 1e-200;
/// The fit of a trend ignores singular values below this share of the largest.
constexpr double trend_rank_tolerance = 1e-10;
/// This share of a solution's size is added to its variation, so a constant has a finite weight.
constexpr double variation_floor = 1e-9;
/// An offset is used only if it leaves less than this share of every solution.
constexpr double max_offset_remainder = 0.2;
/// An ambient value is linear in the features up to this share of every solution's rise.
constexpr double max_ambient_misfit = 0.05;
constexpr double max_rise_over_solution = 1.5;

/// A positive range whose ends have a larger ratio also gives the logarithm as a feature.
constexpr int max_linear_range_ratio = 3;
/// A logarithm's argument is kept above the low end of its range divided by this.
constexpr int logarithm_floor_divisor = 100;
/// Even where all solutions look alike, the network must be able to correct the trend, so their
/// spread counts as at least this share of their size.
constexpr double min_solution_spread = 1e-2;
/// Far outside the ranges, which span -1 to 1, the exponential of a trend would overflow.
constexpr int max_trend_feature = 3;

at::Tensor root_mean_square(const at::Tensor& x) { return x.square().mean(1, true).sqrt(); }

at::Tensor least_squares(const at::Tensor& design, const at::Tensor& values) {
    return std::get<0>(at::linalg_lstsq(design, values, trend_rank_tolerance, "gelsd"));
}

/// The coefficients of an ambient value that all solutions rise or fall from, if one of their
/// bounds is that.
std::optional<at::Tensor> fit_ambient(const at::Tensor& design, const at::Tensor& solutions,
                                      const std::array<at::Tensor, 2>& bounds) {
    if (!any_of(bounds[0] * bounds[1] > 0)) {
        return std::nullopt;
    }
    std::optional<at::Tensor> best;
    double least = max_ambient_misfit;
    for (const at::Tensor& bound : bounds) {
        const at::Tensor rise = root_mean_square(solutions - bound) +
                                variation_floor * root_mean_square(solutions) + negligible;
        // A solution that has fallen far from the bound would lose its digits.
        if (any_of(rise > max_rise_over_solution * root_mean_square(solutions) + negligible)) {
            continue;
        }
        const at::Tensor weights = rise.min() / rise;
        const at::Tensor fit = least_squares(design * weights, bound.mean(1, true) * weights);
        if (const auto misfit =
                (root_mean_square(bound - design.mm(fit)) / rise).max().item<double>();
            misfit < least) {
            least = misfit;
            best = fit;
        }
    }
    return best;
}

/// Else the offset's coefficients are zero, unless it takes away most of every solution.
at::Tensor fit_level(const at::Tensor& design, const at::Tensor& solutions) {
    const at::Tensor level = solutions.mean(1, true);
    const at::Tensor size = root_mean_square(solutions) + negligible;
    const at::Tensor variation = root_mean_square(solutions - level) + variation_floor * size;
    const at::Tensor weights = variation.min() / variation;
    const at::Tensor fit = least_squares(design * weights, level * weights);
    const at::Tensor left = root_mean_square(solutions - design.mm(fit)) + negligible;
    return all_of(left < max_offset_remainder * size) ? fit : at::zeros_like(fit);
}

} // namespace

at::Tensor trend_design(const at::Tensor& features) {
    return at::cat({on_host(features), at::ones({features.size(0), 1}, at::kDouble)}, 1);
}

at::Tensor fit_offset(const at::Tensor& design, const at::Tensor& solutions,
                      const std::array<at::Tensor, 2>& bounds) {
    const auto ambient = fit_ambient(design, solutions, bounds);
    return ambient ? *ambient : fit_level(design, solutions);
}

at::Tensor fit_log_size(const at::Tensor& design, const at::Tensor& sizes) {
    // Solutions that happen to vanish say nothing about the size of the others.
    const at::Tensor counts = (sizes > 0).to(at::kDouble);
    return least_squares(design * counts, (sizes + negligible).log() * counts);
}

at::Tensor trend_at(const at::Tensor& trend, const at::Tensor& features) {
    return trend[-1].addmm(features.clamp(-max_trend_feature, max_trend_feature),
                           trend.slice(0, 0, -1));
}

InputScaling::InputScaling(const Parameters& parameters, const at::Device& device) {
    std::vector<std::int64_t> linear;
    std::vector<std::int64_t> logarithmic;
    std::vector<double> floor;
    std::vector<double> shift;
    std::vector<double> factor;
    const auto add = [&](double low, double high) {
        shift.push_back(std::midpoint(low, high));
        factor.push_back(2 / (high - low));
    };
    for (int i = 0; i < count(parameters); ++i) {
        if (parameters[i].varies()) {
            linear.push_back(i);
            add(parameters[i].low, parameters[i].high);
        }
    }
    for (const std::int64_t i : linear) {
        if (const Parameter& p = parameters[i];
            p.logarithmic || (p.low > 0 && p.high > max_linear_range_ratio * p.low)) {
            logarithmic.push_back(i);
            floor.push_back(p.low / logarithm_floor_divisor);
            add(std::log(p.low), std::log(p.high));
        }
    }
    if (linear.empty()) {
        // A network needs an input even for a family of one.
        shift.push_back(0);
        factor.push_back(0);
    }
    const auto options = at::device(device).dtype(at::kDouble);
    linear_ = to_indices(linear, device);
    logarithmic_ = to_indices(logarithmic, device);
    floor_ = to_tensor(floor, {std::ssize(floor)}, options);
    shift_ = to_tensor(shift, {std::ssize(shift)}, options);
    factor_ = to_tensor(factor, {std::ssize(factor)}, options);

    std::vector<double> means;
    std::vector<double> deviations;
    for (const Parameter& parameter : parameters) {
        if (parameter.function) {
            means.insert(means.end(), parameter.function->size(), parameter.low);
            deviations.resize(means.size(), parameter.function->deviation());
        }
    }
    means_ = to_tensor(means, {std::ssize(means)}, options);
    deviations_ = to_tensor(deviations, {std::ssize(means)}, options);
}

at::Tensor InputScaling::operator()(const at::Tensor& parameters) const {
    if (linear_.numel() == 0) {
        return at::zeros({parameters.size(0), 1}, shift_.options());
    }
    at::Tensor values =
        linear_.size(0) == parameters.size(1) ? parameters : parameters.index_select(1, linear_);
    if (logarithmic_.numel() > 0) {
        values =
            at::cat({values, parameters.index_select(1, logarithmic_).maximum(floor_).log_()}, 1);
    }
    return (values - shift_).mul_(factor_);
}

std::vector<Expr> InputScaling::formulas() const {
    const std::vector<double> columns = to_vector(at::cat({linear_, logarithmic_}));
    const std::vector<double> floor = to_vector(floor_);
    const std::vector<double> shift = to_vector(shift_);
    const std::vector<double> factor = to_vector(factor_);
    std::vector<Expr> features(shift.size());
    for (int i = 0; i < count(columns); ++i) {
        Expr value(Symbol{Symbol::Kind::parameter, static_cast<int>(columns[i])});
        if (i >= linear_.size(0)) {
            value = call(Op::log, call(Op::max, value, floor[i - linear_.size(0)]));
        }
        features[i] = (value - shift[i]) * factor[i];
    }
    return features;
}

OutputScaling::OutputScaling(std::int64_t features, at::Tensor field_of, int fields)
    : field_of_(std::move(field_of)), fields_(fields),
      trend_(at::zeros({features + 1, 2 * fields_}, field_of_.options().dtype(at::kDouble))),
      shape_(at::zeros({field_of_.size(0)}, trend_.options())) {}

void OutputScaling::fit(const at::Tensor& features, const at::Tensor& solutions,
                        const std::array<at::Tensor, 2>& bounds) {
    const at::Tensor design = trend_design(features);
    for (int field = 0; field < fields_; ++field) {
        if (const at::Tensor own = field_of_ == field; any_of(own)) {
            const auto of_field = [&](const at::Tensor& all) {
                return on_host(all.masked_select(own)).view({design.size(0), -1});
            };
            const at::Tensor values = of_field(solutions);
            fit_field(field, design, values,
                      fit_offset(design, values, {of_field(bounds[0]), of_field(bounds[1])}));
        }
    }
}

void OutputScaling::fit_field(int field, const at::Tensor& design, const at::Tensor& solutions,
                              const at::Tensor& offset) {
    const at::Tensor rest = solutions - design.mm(offset);
    const at::Tensor logarithm = fit_log_size(design, root_mean_square(rest));
    const at::Tensor unit = rest / design.mm(logarithm).exp();
    const at::Tensor shape = unit.mean(0);
    const double spread =
        std::max(root_mean_square(unit - shape).mean().item<double>(),
                 min_solution_spread * root_mean_square(unit).mean().item<double>());
    const double amplitude = headroom * spread + negligible;
    logarithm[-1] += std::log(amplitude);
    trend_.slice(1, field, std::nullopt, fields_).copy_(at::cat({offset, logarithm}, 1));
    shape_.masked_scatter_(field_of_ == field, (shape / amplitude).to(shape_.device()));
}

std::pair<at::Tensor, at::Tensor> OutputScaling::operator()(const at::Tensor& features,
                                                            at::ScalarType type) const {
    const at::Tensor both = trend_at(trend_, features).to(type);
    const auto spread = [&](const at::Tensor& values) {
        return fields_ == 1 ? values : values.index_select(1, field_of_);
    };
    return {spread(both.narrow(1, 0, fields_)), spread(both.narrow(1, fields_, fields_).exp())};
}

} // namespace iganet
