#include "iganet/study/uncertainty.h"

#include <cmath>
#include <numbers>

#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_svd.h>

#include "iganet/backend/tensor.h"

namespace iganet::study {
namespace {

/// An unknown is not determined if a change that no measurement sees moves it by this share.
constexpr double blind_share = 0.01;
/// With more degrees of freedom, Student's t is as good as normal.
constexpr double max_student_degrees = 1000;
/// The bisection for its quantile ends at an interval of this angle.
constexpr double quantile_tolerance = 1e-9;
/// A standard normal number exceeds this once in a thousand draws.
constexpr double chance_quantile = 3.1;
/// Singular values of the Jacobian below this share of the largest count as zero.
constexpr double jacobian_rank_tolerance = 1e-6;
/// Another fit is as credible if its sum of squares is greater by so many variances of the noise,
/// plus the square of so many times the rounding.
constexpr int leeway_variances = 6;
constexpr double leeway_roundings = 1e3;

/// Half the bound that Student's t keeps as often as a normal number keeps 2.
double widening(double freedom) {
    const int degrees = static_cast<int>(std::clamp(freedom + 0.5, 1.0, max_student_degrees));
    // In the angle atan(t / sqrt(degrees)), the density is a power of the cosine.
    const auto mass = [&](double angle) {
        const double cosine = std::cos(angle);
        double sum = degrees % 2 == 1 ? angle : std::sin(angle);
        for (int power = 3 - degrees % 2; power < degrees; power += 2) {
            sum = (std::pow(cosine, power - 1) * std::sin(angle) + (power - 1) * sum) / power;
        }
        return sum;
    };
    double low = 0;
    double high = std::numbers::pi / 2;
    const double wanted = std::erf(std::numbers::sqrt2) * mass(high);
    while (high - low > quantile_tolerance) {
        const double middle = (low + high) / 2;
        (mass(middle) < wanted ? low : high) = middle;
    }
    return std::sqrt(degrees) * std::tan(low) / 2;
}

/// Whether noise of the stated size gives a sum of squares this large once in a thousand draws or
/// less, by Wilson and Hilferty's normal approximation.
bool is_beyond_chance(double squares, int freedom) {
    const double variance = 2.0 / (9 * freedom);
    return std::cbrt(squares / freedom) > 1 - variance + chance_quantile * std::sqrt(variance);
}

/// [unknown]: the standard errors, where each column's noise is judged by its own residuals.
/// `gains` [unknown, column, point] turn noise into errors; `freedoms` and `squares` are [column].
std::vector<double> errors_from_residuals(at::Tensor gains, at::Tensor freedoms,
                                          at::Tensor squares) {
    gains = gains.square().sum(2);
    if (freedoms.min().item<double>() < 2) {
        gains = gains.sum(1, true);
        freedoms = freedoms.sum(0, true);
        squares = squares.sum(0, true);
    }
    const at::Tensor parts = gains * squares / freedoms;
    std::vector<double> errors = to_vector(parts.sum(1).sqrt());
    // Welch and Satterthwaite's degrees of freedom, for a sum of estimated variances.
    const std::vector<double> degrees =
        to_vector(quotient(parts.sum(1).square(), (parts.square() / freedoms).sum(1)));
    for (int i = 0; i < count(errors); ++i) {
        errors[i] *= widening(degrees[i]);
    }
    return errors;
}

/// The length of the measurements, in their units.
double magnitude_of(const Measurements& measurements) {
    double magnitude = 0;
    for (const Measurements::Column& column : measurements.columns) {
        for (int point = 0; point < count(column.values); ++point) {
            magnitude = std::hypot(magnitude, column.values[point] / column.unit(point));
        }
    }
    return magnitude;
}

} // namespace

Uncertainty assess(const LocalModel& fit, const Measurements& measurements, double noise,
                   double step) {
    const int size = count(fit.at);
    const int values = measurements.size();
    const int columns = count(measurements.columns);
    const auto measured = [&](const Vector& row) {
        return to_tensor(std::vector(row.begin(), row.begin() + values), {-1}, at::kDouble);
    };
    std::vector<at::Tensor> slopes;
    for (int i = 0; i < size; ++i) {
        slopes.push_back(measured(fit.jacobian.col(i)));
    }
    const at::Tensor residuals = measured(fit.values);
    const double rounding = noise * (magnitude_of(measurements) + residuals.norm().item<double>());

    const auto [all_left, strengths, all_right] = at::linalg_svd(at::stack(slopes, 1), false);
    const double weakest =
        std::max(rounding / step, jacobian_rank_tolerance * strengths[0].item<double>());
    const auto rank = (strengths > weakest).sum().item<std::int64_t>();
    const at::Tensor left = all_left.narrow(1, 0, rank);
    const at::Tensor right = all_right.narrow(0, 0, rank);
    const at::Tensor gains = (right.t() / strengths.narrow(0, 0, rank)).mm(left.t());
    const at::Tensor unseen = at::eye(size, at::kDouble) - right.t().mm(right);

    Uncertainty result{.freedom = values - static_cast<int>(rank)};
    const auto squares = residuals.square().sum().item<double>();
    std::vector<double> errors(size, NAN);
    if (measurements.has_deviations()) {
        if (result.freedom > 0 && is_beyond_chance(squares, result.freedom)) {
            result.surplus = std::sqrt(squares / result.freedom);
        }
        const double factor = result.surplus ? *result.surplus * widening(result.freedom) : 1;
        errors = to_vector(factor * gains.square().sum(1).sqrt());
        result.leeway = leeway_variances * factor * factor;
    } else if (result.freedom > 0) {
        const at::Tensor scatter = residuals - left.mv(left.t().mv(residuals));
        errors = errors_from_residuals(gains.view({size, columns, -1}),
                                       (1 - left.square().sum(1)).view({columns, -1}).sum(1),
                                       scatter.square().view({columns, -1}).sum(1));
        result.leeway =
            leeway_variances * std::pow(widening(result.freedom), 2) * squares / result.freedom;
    }
    result.leeway += std::pow(leeway_roundings * rounding, 2);

    // One more step would go this far: to the solver's own best fit, or beyond the end of a range.
    const std::vector<double> remaining = to_vector(gains.mv(residuals));
    const std::vector<double> rounded =
        to_vector(gains.square().sum(1).sqrt() * rounding / std::sqrt(values));
    for (int i = 0; i < size; ++i) {
        const std::vector<double> drift = to_vector(unseen[i]);
        const double blindness = vector_of(drift).norm();
        Uncertainty::Unknown& unknown = result.unknowns.emplace_back();
        unknown.error = blindness > blind_share ? HUGE_VAL
                                                : std::hypot(std::hypot(errors[i], remaining[i]),
                                                             std::hypot(rounded[i], blindness / 2));
        for (int other = 0; other < size && blindness > blind_share; ++other) {
            if (other != i && std::abs(drift[other]) > blind_share * blindness) {
                unknown.confounded.push_back(other);
            }
        }
    }
    return result;
}

} // namespace iganet::study
