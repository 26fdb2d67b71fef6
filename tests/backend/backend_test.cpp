#include <hwy/targets.h>

#include "iganet/formula/program.h"
#include "support/host_gpu.h"
#include "support/support.h"

namespace iganet::test::backend_test {
namespace {

/// Splines of two components, a stored array and a parameter, all of which reach every output.
GridSpec random_spec(Random& random, int axes) {
    GridSpec spec{.splines = {{}, {}}};
    const int most = std::array{150, 45, 9, 3}[axes - 1];
    for (int axis = 0; axis < axes; ++axis) {
        spec.splines[0].push_back(random.knots(random.integer(1, 3), random.integer(1, 3), 0, 2));
        const int degree = random.integer(1, axes < 3 ? 8 : 3);
        spec.splines[1].push_back(random.knots(degree, random.integer(1, most), 0, 2));
        const int kind = random.integer(0, 7);
        spec.grid.push_back(kind == 0   ? Rule::at({2})
                            : kind == 1 ? even_samples(spec.splines[1].back(), 5)
                                        : gauss_rule(spec.splines[1].back(), degree + 1));
    }
    const auto orders = [&] {
        return raised(raised({}, random.integer(0, axes - 1)), random.integer(0, axes - 1));
    };
    const auto spline = [&](int index, int component, const Orders& derivative) {
        return Expr(Symbol{Symbol::Kind::spline, index, component, derivative});
    };
    const Expr parameter(Symbol{Symbol::Kind::parameter, 1});
    const Expr stored(Symbol{Symbol::Kind::stored, 1});
    const Expr mixed =
        call(Op::sin, spline(0, 1, {})) * spline(1, 0, {1}) - stored * call(Op::exp, parameter);
    spec.stored = {mixed, parameter, spline(1, 1, orders()) - mixed * spline(0, 0, {1})};
    spec.integrals = {
        {spec.splines[1],
         3,
         {{0, {}, mixed}, {0, orders(), stored}, {2, {1}, spline(1, 0, {})}, {0, {}, 2}}},
        Integral::of({mixed * mixed, 1}, spec.splines[0])};
    return spec;
}

void compare_with_aten(const Backend& backend, unsigned seed) {
    Random random(seed);
    const GridSpec spec = random_spec(random, 1 + static_cast<int>(seed % 4));
    const int cases = random.integer(1, 9);
    const GridArguments arguments{random.tensor({cases, 2}),
                                  {random.tensor({1, 2 * size_of(spec.splines[0])}),
                                   random.tensor({cases, 2 * size_of(spec.splines[1])})},
                                  random.tensor({cases, 2, size_of(spec.grid)})};
    const auto run = [&](const Backend& on, at::ScalarType type) {
        const auto options = at::device(on.device()).dtype(type);
        return on.compile(spec, type)({arguments.parameters.to(options),
                                       {arguments.splines[0].to(options).expand({cases, -1}),
                                        arguments.splines[1].to(options)},
                                       arguments.stored.to(options)});
    };
    const GridResults expected = run(*make_aten_backend(at::kCPU), at::kDouble);
    for (const auto& [type, rounding] :
         {std::pair(at::kDouble, 1e-13), std::pair(at::kFloat, 3e-6)}) {
        CAPTURE(seed, type);
        const GridResults actual = run(backend, type);
        for (int array = 0; array < 3; ++array) {
            CHECK(mismatch(actual.stored.select(1, array), expected.stored.select(1, array)) <
                  rounding);
        }
        CHECK(mismatch(actual.integrals[0], expected.integrals[0]) < rounding);
        CHECK(mismatch(actual.integrals[1], expected.integrals[1]) < rounding);
    }
}

/// Every operation, on ordinary and on awkward operands, against the standard library.
void compare_operations(const Backend& backend) {
    std::vector<double> operands = {0,    1,   -1,    2,        -3,        0.5, 100,
                                    -100, 1e6, 1e-20, HUGE_VAL, -HUGE_VAL, NAN};
    Random random(1);
    for (const auto& [low, high] : {std::pair(0.1, 0.9), std::pair(-6.0, 6.0)}) {
        for (const double value : random.reals(32, low, high)) {
            operands.push_back(static_cast<float>(value));
        }
    }
    const std::int64_t n = count(operands);
    GridSpec spec{.grid = Grid(2, even_samples(KnotVector::uniform(1, 1), count(operands)))};
    const Expr a(Symbol{Symbol::Kind::stored, 0});
    const Expr b(Symbol{Symbol::Kind::stored, 1});
    for (int op = static_cast<int>(Op::negate); op <= static_cast<int>(Op::select); ++op) {
        std::vector<Expr> all = {a, b, 7};
        all.resize(arity(static_cast<Op>(op)));
        spec.stored.push_back(Expr::make(static_cast<Op>(op), all));
    }
    const at::Tensor line = to_tensor(operands, {n}, at::kDouble);
    const at::Tensor pairs = at::stack({line.repeat({n}), line.repeat_interleave(n)}).unsqueeze(0);
    const Program program(spec.stored);
    std::vector<double> values;
    for (std::int64_t i = 0; i < n * n; ++i) {
        const auto row = program.run(
            [&](const Symbol& symbol) { return operands[symbol.index == 0 ? i % n : i / n]; });
        values.insert(values.end(), row.begin(), row.end());
    }
    for (const auto& [type, rounding] :
         {std::pair(at::kDouble, 1e-13), std::pair(at::kFloat, 3e-5)}) {
        const auto options = at::device(backend.device()).dtype(type);
        const at::Tensor expected = to_tensor(values, {n * n, -1}, type).t();
        const at::Tensor actual =
            backend
                .compile(spec, type)(
                    {.parameters = at::zeros({1, 0}, options), .stored = pairs.to(options)})
                .stored[0]
                .cpu();
        for (int op = 0; op < count(spec.stored); ++op) {
            const at::Tensor wrong =
                actual[op].isclose(expected[op], rounding, 1e-30, true).logical_not();
            const auto first = wrong.to(at::kInt).argmax().item<std::int64_t>();
            CAPTURE(type, op, operands[first % n], operands[first / n],
                    actual[op][first].item<double>());
            CHECK_FALSE(wrong.any().item<bool>());
        }
    }
}

} // namespace

TEST_CASE("backend: simd equals aten, for every instruction set and any number of threads") {
    int tried = 0;
    for (const std::int64_t target : {HWY_AVX3, HWY_AVX2, HWY_SSE2, HWY_NEON}) {
        if ((hwy::SupportedTargets() & target) == 0) {
            continue;
        }
        CAPTURE(hwy::TargetName(target));
        hwy::SetSupportedTargetsForTest(target);
        for (unsigned seed = 0; seed < 40; ++seed) {
            use_threads(1 + static_cast<int>(seed % 3));
            compare_with_aten(*make_simd_backend(), seed);
        }
        compare_operations(*make_simd_backend());
        hwy::SetSupportedTargetsForTest(0);
        ++tried;
    }
    use_threads(0);
    CHECK(tried > 0);
}

TEST_CASE("backend: aten computes each operation as the standard library does") {
    compare_operations(*make_aten_backend(at::kCPU));
}

TEST_CASE("backend: the GPU kernels' source, run on the CPU in warps of 32 and 64, equals aten") {
    const int warp = GENERATE(32, 64);
    const auto backend = make_host_gpu_backend(warp);
    for (unsigned seed = 0; seed < 8; ++seed) {
        compare_with_aten(*backend, warp == 32 ? seed : seed + 8);
    }
    compare_operations(*backend);
}

TEST_CASE("backend: gpu equals aten") {
    const auto backend = best_backend();
    if (backend->name() != "gpu") {
        SKIP("there is no GPU");
    }
    for (unsigned seed = 0; seed < 24; ++seed) {
        compare_with_aten(*backend, seed);
    }
    compare_operations(*backend);
}

} // namespace iganet::test::backend_test
