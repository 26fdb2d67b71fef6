#include "iganet/train/radial_fit.h"

#include "iganet/base/error.h"
#include "iganet/linear/krylov.h"
#include <ATen/ops/cholesky_inverse.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_solve_triangular.h>
#include <cmath>

namespace iganet {
namespace {

/// Added to the kernel's diagonal, for each point, against rounding. It grows by the second number
/// until there is a factor.
constexpr double jitter_per_point = 4e-16;
constexpr double min_jitter = 3e-14;
constexpr double jitter_growth = 30;
/// Adam's rates: of the logarithm of each coordinate's scale, of the linear and the quadratic terms
/// before that, and of the bends.
constexpr double scale_rate = 0.2;
constexpr double mixing_rate = 0.07;
constexpr double quadratic_rate = 0.016;
constexpr double bend_rate = 0.15;
constexpr std::array tuning_decays = {0.7, 0.95};
/// A kind of term is tuned from so many cases for each of them on.
constexpr double cases_per_term = 2.5;
/// The bounds of a bend's size, and the step of its difference quotient.
constexpr double min_bend = 1e-3;
constexpr double max_bend = 40;
constexpr double bend_difference = 1e-4;

double jitter_for(std::int64_t points) {
    return std::max(min_jitter, jitter_per_point * static_cast<double>(points));
}

/// It overwrites the diagonal of `kernel`.
at::Tensor cholesky_factor(const at::Tensor& kernel) {
    double jitter = jitter_for(kernel.size(0));
    while (jitter < 1) {
        kernel.diagonal().add_(jitter);
        if (const auto [factor, fault] = at::linalg_cholesky_ex(kernel); fault.item<int>() == 0) {
            return factor;
        }
        jitter *= jitter_growth;
    }
    throw RunError("the stored cases cannot be interpolated: a parameter is not finite");
}

/// [term, coordinate]: the rate of each entry of ParameterMap::mixing, for so many cases.
at::Tensor mixing_rates(std::int64_t size, std::int64_t cases) {
    const auto if_ample = [&](std::int64_t terms, double rate) {
        return static_cast<double>(cases) >= cases_per_term * static_cast<double>(terms) ? rate : 0;
    };
    const at::Tensor same = at::eye(size, at::kDouble);
    // Each mixed product stands twice.
    const at::Tensor products = same * if_ample(3 * size, quadratic_rate) +
                                (1 - same) * if_ample(size * (size + 3) / 2, quadratic_rate / 2);
    return at::cat(
        {(1 - same) * if_ample(2 * size, mixing_rate), products.view({-1, 1}).expand({-1, size})});
}

struct LeaveOneOut {
    double error = HUGE_VAL;
    int candidate = 0;
    at::Tensor gradient; ///< [case, coordinate]: of the logarithm of the error
};

/// With A the kernel's inverse, case i is missed by (A y)_i / A_ii.
LeaveOneOut leave_one_out(const at::Tensor& points, std::span<const Targets> candidates) {
    const at::Tensor kernel = radial_kernel(points, points);
    const at::Tensor inverse = at::cholesky_inverse(cholesky_factor(kernel));
    const at::Tensor diagonal = inverse.diagonal().unsqueeze(1);
    LeaveOneOut best;
    at::Tensor loads;
    at::Tensor errors;
    for (int i = 0; i < count(candidates); ++i) {
        const auto& [values, weights] = candidates[i];
        const at::Tensor own = inverse.mm(values - values.mean(0));
        const at::Tensor misses = weights * length(own) / diagonal;
        if (const auto error = misses.sum().item<double>(); i == 0 || error < best.error) {
            best = {error, i};
            loads = own;
            errors = misses / (error + tiny_divisor);
        }
    }
    const at::Tensor pulls = inverse.mm(loads * quotient(errors, length(loads).square()));
    const at::Tensor of_kernel =
        (inverse * (errors / diagonal).t()).mm(inverse).addmm_(pulls, loads.t(), 1, -1);
    // The kernel k has the slope -k^1.5 / 2 in the squared distance.
    const at::Tensor pairs = (of_kernel + of_kernel.t()).mul_(kernel).mul_(kernel.sqrt());
    best.gradient = pairs.mm(points) - pairs.sum(1, true) * points;
    return best;
}

/// A tensor that Adam changes.
struct Tuned {
    at::Tensor value;
    at::Tensor mean = at::zeros_like(value);
    at::Tensor square = at::zeros_like(value);

    void step(const at::Tensor& gradient, const at::Tensor& rate, int number) {
        const auto [first, second] = tuning_decays;
        mean.lerp_(gradient, 1 - first);
        square.lerp_(gradient.square(), 1 - second);
        value = value - rate * mean / (1 - std::pow(first, number + 1)) /
                            ((square / (1 - std::pow(second, number + 1))).sqrt() + 1e-9);
    }
};

} // namespace

int tune_map(ParameterMap& map, const at::Tensor& parameters, std::span<const Targets> candidates,
             int steps) {
    const std::int64_t size = map.size();
    const at::Tensor shares = map.shares(parameters);
    const at::Tensor rates = mixing_rates(size, parameters.size(0));
    Tuned scales{map.mixing.diagonal().abs().log()};
    Tuned mixing{map.mixing / scales.value.exp()};
    Tuned bends{map.bends};
    LeaveOneOut best;
    for (int step = 0; step < steps; ++step) {
        const at::Tensor x = ParameterMap::bent(shares, bends.value);
        const at::Tensor terms = ParameterMap::terms(x);
        const at::Tensor whole = mixing.value * scales.value.exp();
        const at::Tensor points = terms.mm(whole);
        const LeaveOneOut found = leave_one_out(points, candidates);
        if (found.error < best.error) {
            best = found;
            map.mixing = whole;
            map.bends = bends.value;
        }
        if (!(found.error > 0) || !all_of(found.gradient.isfinite())) {
            break;
        }
        const at::Tensor of_terms = found.gradient.mm(whole.t());
        const at::Tensor of_products = of_terms.slice(1, size).unflatten(1, {size, size});
        const at::Tensor of_x = of_terms.narrow(1, 0, size) +
                                ((of_products + of_products.mT()) * x.unsqueeze(1)).sum(2);
        const at::Tensor slopes =
            (ParameterMap::bent(shares, bends.value + bend_difference) - x) / bend_difference;
        const at::Tensor fading = at::full({1}, 1 - static_cast<double>(step) / steps, at::kDouble);
        mixing.step(terms.t().mm(found.gradient) * scales.value.exp(), fading * rates, step);
        scales.step((found.gradient * points).sum(0), fading * scale_rate, step);
        bends.step((of_x * slopes).sum(0), fading * bend_rate, step);
        bends.value = bends.value.abs().clamp(min_bend, max_bend).copysign(bends.value);
    }
    return best.candidate;
}

Interpolation::Interpolation(const at::Tensor& kernel) : factor_(cholesky_factor(kernel)) {}

Interpolation::Result Interpolation::operator()(const at::Tensor& values) const {
    const at::Tensor mean = values.mean(0, true);
    const at::Tensor innovations = at::linalg_solve_triangular(factor_, values - mean, false);
    return {at::cat({at::linalg_solve_triangular(factor_.t(), innovations, true), mean}),
            length(innovations).squeeze(1) * factor_.diagonal()};
}

} // namespace iganet
