#include <ATen/ops/eye.h>

#include "iganet/config/config.h"
#include "iganet/linear/krylov.h"
#include "iganet/model/error_bounds.h"
#include "iganet/model/reduced_basis.h"
#include "iganet/train/radial_fit.h"
#include "support/support.h"

namespace iganet::test::reduced_test {
namespace {

Parameters unit_square() { return {{"a", 0, 1}, {"b", 0, 1}}; }

at::Tensor cases_in_square(std::uint64_t seed, std::int64_t cases) {
    return to_tensor(draw_cases(unit_square(), Draws(seed, Purpose::sample), 0, cases), at::kCPU);
}

TEST_CASE("reduced basis: it grows to the rank of what it is given, and stays orthonormal") {
    const int seed = GENERATE(range(1, 5));
    Random random(seed);
    const Discretisation discretisation(
        read_config(
            parse_config(R"({"geometry": {"box": [[0, 1], [0, 1]]}, "space": {"elements": 4},
        "pde": {"type": "stokes"}, "boundary": [{"sides": "west", "dirichlet": 0}]})"))
            .problem,
        best_backend());
    const auto same = [](const at::Tensor& tensor) { return tensor; };
    const int rank = random.integer(2, 9);
    // Its directions fall over eight decades, more than one Gram matrix resolves.
    const at::Tensor sizes = (at::ones({rank, 1}, at::kDouble).cumsum(0) * (-18.0 / rank)).exp();
    const at::Tensor directions =
        (sizes * random.tensor({rank, discretisation.space().size()})).to(discretisation.options());
    const auto draw = [&] {
        return random.tensor({20, rank}).to(directions.options()).mm(directions);
    };

    ReducedBasis basis(discretisation);
    const at::Tensor known = basis.extend(draw(), directions.new_full({20, 2}, 1e-12), 100, same);
    CHECK(basis.size() == 2 * (rank + 1));
    basis.compress(1e11 * known, 100, same);
    CHECK(basis.size() == 2 * rank);
    CHECK(mismatch(basis.modes().mm(basis.modes().t()), at::eye(basis.size(), at::kDouble)) <
          1e-12);
    const at::Tensor unseen = draw();
    CHECK(mismatch(basis.expand(basis.coordinates(unseen)), unseen) < 1e-11);
}

TEST_CASE("radial layer: tuning finds the one curved coordinate that a function depends on") {
    const auto function = [](const at::Tensor& x) {
        return (9 * (x.narrow(1, 0, 1) - x.narrow(1, 1, 1).square())).sin();
    };
    const at::Tensor known = cases_in_square(1, 60);
    const at::Tensor unseen = cases_in_square(2, 200);
    const auto error_with = [&](const ParameterMap& map) {
        const at::Tensor centres = map(known);
        const RadialLayer layer{
            map, centres, Interpolation(radial_kernel(centres, centres))(function(known)).weights};
        return (layer(unseen) - function(unseen)).abs().mean().item<double>();
    };
    ParameterMap map(unit_square(), at::kCPU);
    const double before = error_with(map);
    const std::array candidates = {
        Targets{Random(1).tensor({60, 1}), at::ones({60, 1}, at::kDouble)},
        Targets{function(known), at::ones({60, 1}, at::kDouble)}};
    CHECK(tune_map(map, known, candidates, 60) == 1);
    CHECK(error_with(map) < before / 10);
}

TEST_CASE("error bounds: they follow errors over decades, and cover 99% of further ones") {
    double coverage = 0;
    constexpr int runs = 8;
    for (int seed = 0; seed < runs; ++seed) {
        Random random(seed);
        const auto errors_at = [&](const at::Tensor& x) {
            const at::Tensor own =
                (9 * x.narrow(1, 0, 1).square() - 14).exp() * length(random.tensor({x.size(0), 6}));
            return at::cat({own, at::full(own.sizes(), NAN, at::kDouble)}, 1);
        };
        const at::Tensor known = cases_in_square(seed, 800);
        const at::Tensor unseen = cases_in_square(100 + seed, 4000);
        const ErrorBounds bounds(unit_square(), known, errors_at(known),
                                 at::zeros({2}, at::kDouble));
        const at::Tensor ratios = bounds(unseen) / errors_at(unseen);
        coverage += (ratios.select(1, 0) >= 1).to(at::kDouble).mean().item<double>() / runs;
        CHECK(ratios.select(1, 0).median().item<double>() < 2);
        CHECK(all_of(bounds(unseen).select(1, 1).isnan()));
    }
    CHECK(coverage > 0.988);
    CHECK(coverage < 0.999);
}

} // namespace
} // namespace iganet::test::reduced_test
