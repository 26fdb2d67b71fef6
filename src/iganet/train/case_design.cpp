#include "iganet/train/case_design.h"

#include <ATen/Parallel.h>

#include "iganet/base/axes.h"
#include <cmath>
#include <numbers>

namespace iganet {
namespace {

/// The share of Chebyshev's spacing in that of the cases. More lowers the worst error, and raises
/// the mean.
constexpr double chebyshev_share = 0.65;
/// With more parameters, the first cases of a Kronecker sequence lie on a few lines in some pairs
/// of them.
constexpr int max_lattice_parameters = 10;
constexpr int root_iterations = 60;
/// The grain size of the threads that draw cases, in numbers drawn.
constexpr int draw_grain_size = 8192;

} // namespace

CaseTable design_cases(const Parameters& parameters, std::uint64_t seed, std::int64_t first,
                       std::int64_t cases) {
    const Draws draws(seed, Purpose::design);
    CaseTable table = draw_cases(parameters, draws, first, cases);
    const auto varying = static_cast<int>(std::ranges::count_if(parameters, &Parameter::varies));
    // The powers of this root of x^(d + 1) = x + 1 generalise the golden ratio.
    double root = 2;
    for (int i = 0; i < root_iterations; ++i) {
        root = std::pow(1 + root, 1.0 / (varying + 1));
    }
    double stride = 1;
    for (int i = 0; i < count(parameters); ++i) {
        if (!parameters[i].varies()) {
            continue;
        }
        stride /= root;
        for (std::int64_t row = 0; row < cases; ++row) {
            const double even =
                varying > max_lattice_parameters
                    ? draws.uniform(first + row, i)
                    : std::fmod(draws.uniform(0, i) + static_cast<double>(first + row) * stride, 1);
            table.values[row * table.parameters + i] = parameters[i].at(
                std::lerp(even, (1 - std::cos(std::numbers::pi * even)) / 2, chebyshev_share));
        }
    }
    return table;
}

CaseTable draw_on_threads(const Parameters& parameters, const Draws& draws, std::int64_t first,
                          std::int64_t cases, int outer_every) {
    const int columns = coefficient_column(parameters, count(parameters));
    CaseTable table{cases, columns, std::vector<double>(cases * columns)};
    at::parallel_for(
        0, cases, 1 + draw_grain_size / (columns + 1), [&](std::int64_t begin, std::int64_t end) {
            std::ranges::copy(
                draw_cases(parameters, draws, first + begin, end - begin, outer_every).values,
                table.values.begin() + begin * columns);
        });
    return table;
}

} // namespace iganet
