#include <hwy/targets.h>

#include "iganet/backend/spline_function.h"
#include "iganet/spline/spline.h"
#include "support/host_gpu.h"
#include "support/support.h"

namespace iganet::test::scattered_test {
namespace {

struct Trial {
    explicit Trial(unsigned seed) {
        Random random(seed);
        const int axes = 1 + static_cast<int>(seed % 4);
        const int shared_degree = random.integer(0, 3);
        std::vector<at::Tensor> coordinates;
        for (int axis = 0; axis < axes; ++axis) {
            const int degree =
                shared_degree > 1 ? shared_degree : random.integer(1, axes < 3 ? 9 : 4);
            const int elements = random.integer(1, axes < 3 ? 40 : 10);
            basis.push_back(seed % 3 == 0 ? KnotVector::uniform(degree, elements, -1, 3)
                                          : random.knots(degree, elements, -1, 3));
            coordinates.push_back(at::cat(
                {to_tensor<double>({-1, 3}, {2}, at::kDouble), random.tensor({1500}, -1, 3)}));
        }
        // Points that single precision holds exactly lie in the same element in both precisions.
        points = at::stack(coordinates, 1).to(at::kFloat).to(at::kDouble);
        coefficients = random.tensor({size_of(basis)});
    }

    [[nodiscard]] at::Tensor on_the_host(const Orders& orders) const {
        std::vector<double> values;
        for (std::int64_t i = 0; i < points.size(0); ++i) {
            Point at{};
            std::ranges::copy(span_of(points).subspan(i * basis.size(), basis.size()), at.begin());
            values.push_back(evaluate(basis, span_of(coefficients), at, orders));
        }
        return to_tensor(values, {-1}, at::kDouble);
    }

    TensorBasis basis;
    at::Tensor points;
    at::Tensor coefficients;
};

/// Runs `check` with the simd back end of each instruction set that this processor has.
void for_every_instruction_set(const std::function<void(const Backend&)>& check) {
    for (const std::int64_t target : {HWY_AVX3, HWY_AVX2, HWY_SSE2, HWY_NEON}) {
        if ((hwy::SupportedTargets() & target) != 0) {
            CAPTURE(hwy::TargetName(target));
            hwy::SetSupportedTargetsForTest(target);
            check(*make_simd_backend());
            hwy::SetSupportedTargetsForTest(0);
        }
    }
}

void for_every_fused_backend(const std::function<void(const Backend&)>& check) {
    for_every_instruction_set(check);
    check(*make_host_gpu_backend());
    check(*best_backend());
}

void for_every_backend(const std::function<void(const Backend&)>& check) {
    for_every_fused_backend(check);
    check(*make_aten_backend(at::kCPU));
}

} // namespace

TEST_CASE("scattered: every back end equals the Cox-de Boor recurrence") {
    const unsigned seed = GENERATE(range(0U, 16U));
    const Trial trial(seed);
    const Orders orders = seed < 8 ? Orders{} : raised({}, count(trial.basis) - 1);
    const at::Tensor expected = trial.on_the_host(orders);
    for_every_backend([&](const Backend& backend) {
        for (const auto& [type, rounding] :
             {std::pair(at::kDouble, 1e-12), std::pair(at::kFloat, 5e-5)}) {
            CAPTURE(seed, backend.name(), type);
            const auto options = at::device(backend.device()).dtype(type);
            CHECK(mismatch(backend.compile_scattered(trial.basis, orders, type)(
                               trial.coefficients.to(options), trial.points.to(options)),
                           expected) < rounding);
        }
    });
}

TEST_CASE("scattered: a batch equals its splines one by one, whatever lies between them") {
    const unsigned seed = GENERATE(range(0U, 4U));
    const Trial trial(seed);
    const std::int64_t functions = size_of(trial.basis);
    Random random(seed);
    use_threads(3); // so that a thread's share ends within a spline
    for_every_backend([&](const Backend& backend) {
        const ScatteredKernel kernel = backend.compile_scattered(trial.basis, {}, at::kDouble);
        const at::Tensor spaced = random.tensor({5, functions + 3}).to(backend.device());
        spaced.slice(1, functions).fill_(NAN);
        const at::Tensor all_points =
            random.tensor({5, 1400, count(trial.basis)}, -1, 3).to(backend.device());
        all_points.select(1, 0).fill_(3); // where the last coefficient is read
        for (const std::int64_t size : {1, 1301}) {
            const at::Tensor own = spaced.slice(1, 0, functions);
            const at::Tensor own_points = all_points.slice(1, 0, size);
            for (const auto& [coefficients, points] :
                 {std::pair(own, own_points), std::pair(own[1].expand_as(own), own_points),
                  std::pair(own, own_points[1].expand_as(own_points))}) {
                CAPTURE(seed, backend.name(), size, coefficients.stride(0), points.stride(0));
                std::vector<at::Tensor> expected;
                for (int i = 0; i < 5; ++i) {
                    expected.push_back(kernel(coefficients[i].clone(), points[i].clone()));
                }
                const at::Tensor values = kernel(coefficients, points);
                REQUIRE(values.sizes() == at::IntArrayRef({5, size}));
                CHECK(mismatch(values, at::stack(expected)) < 1e-14);
            }
        }
    });
    use_threads(0);
}

TEST_CASE("scattered: each element of a graded mesh is found, from its first point on") {
    std::vector<double> knots = {0, 0};
    for (int power = -20; power <= 0; ++power) {
        knots.push_back(std::ldexp(1, power));
    }
    knots.push_back(1);
    // A zigzag between 0 and 1, whose slope tells the elements apart.
    std::vector<double> heights = {0};
    std::vector<double> starts;
    std::vector<double> slopes;
    for (int i = 1; i + 2 < count(knots); ++i) {
        heights.push_back(i % 2);
        starts.push_back(knots[i]);
        slopes.push_back((heights[i] - heights[i - 1]) / (knots[i + 1] - knots[i]));
    }
    for_every_backend([&](const Backend& backend) {
        for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
            CAPTURE(backend.name(), type);
            const auto options = at::device(backend.device()).dtype(type);
            const at::Tensor values = backend.compile_scattered({KnotVector(1, knots)}, {1}, type)(
                to_tensor(heights, {-1}, options), to_tensor(starts, {-1, 1}, options));
            CHECK(to_vector(values) == slopes);
        }
    });
}

TEST_CASE("scattered: a derivative at a repeated knot is from the right, and a NaN stays one") {
    for_every_fused_backend([](const Backend& backend) {
        const auto options = at::device(backend.device()).dtype(at::kDouble);
        const at::Tensor slopes =
            backend.compile_scattered({KnotVector(2, {0, 0, 0, 1, 1, 2, 2, 2})}, {1}, at::kDouble)(
                to_tensor<double>({0, 0.5, 1, -0.5, -2}, {5}, options),
                to_tensor<double>({-9, 1, 2, 9, NAN}, {5, 1}, options));
        CHECK(mismatch(slopes.slice(0, 0, 4), to_tensor<double>({1, -3, -3, -3}, {4}, options)) <
              1e-13);
        CHECK(std::isnan(slopes[4].item<double>()));
    });
}

TEST_CASE("scattered: autograd's gradients match finite differences") {
    const Trial trial(GENERATE(1U, 2U, 4U));
    const auto backend = best_backend();
    const SplineFunction spline(trial.basis, backend, at::kDouble);
    Random random(1);
    const auto like = [&](const at::Tensor& x) {
        return random.tensor(x.sizes()).to(backend->device());
    };
    const at::Tensor coefficients =
        trial.coefficients.to(backend->device()).clone().requires_grad_();
    const at::Tensor points = trial.points.to(backend->device()).clone().requires_grad_();
    const at::Tensor weights = like(points.select(1, 0));
    const auto total = [&](const at::Tensor& c, const at::Tensor& x) {
        return (spline(c, x) * weights).sum();
    };
    total(coefficients, points).backward();
    const at::Tensor dc = 1e-7 * like(coefficients);
    const at::Tensor dx = 1e-7 * like(points);
    CHECK(mismatch(total(coefficients + dc, points) - total(coefficients - dc, points),
                   2 * (coefficients.grad() * dc).sum()) < 5e-8);
    CHECK(mismatch(total(coefficients, points + dx) - total(coefficients, points - dx),
                   2 * (points.grad() * dx).sum()) < 2e-8);
}

} // namespace iganet::test::scattered_test
