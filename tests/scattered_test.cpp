#include "iganet/backend/spline_function.h"
#include "iganet/spline/spline.h"
#include "support/host_gpu.h"
#include "support/support.h"

namespace iganet::test {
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

} // namespace

TEST_CASE("scattered: every back end equals the Cox-de Boor recurrence") {
    const unsigned seed = GENERATE(range(0U, 16U));
    const Trial trial(seed);
    const Orders orders = seed < 8 ? Orders{} : raised({}, count(trial.basis) - 1);
    const at::Tensor expected = trial.on_the_host(orders);
    for (const auto& backend : {make_aten_backend(at::kCPU), make_simd_backend(),
                                make_host_gpu_backend(), best_backend()}) {
        for (const auto& [type, rounding] :
             {std::pair(at::kDouble, 1e-12), std::pair(at::kFloat, 5e-5)}) {
            CAPTURE(seed, backend->name(), type);
            const auto options = at::device(backend->device()).dtype(type);
            CHECK(mismatch(backend->compile_scattered(trial.basis, orders, type)(
                               trial.coefficients.to(options), trial.points.to(options)),
                           expected) < rounding);
        }
    }
}

TEST_CASE("scattered: a derivative at a repeated knot is from the right, and a NaN stays one") {
    for (const auto& backend : {make_simd_backend(), make_host_gpu_backend(), best_backend()}) {
        const auto options = at::device(backend->device()).dtype(at::kDouble);
        const at::Tensor slopes =
            backend->compile_scattered({KnotVector(2, {0, 0, 0, 1, 1, 2, 2, 2})}, {1}, at::kDouble)(
                to_tensor<double>({0, 0.5, 1, -0.5, -2}, {5}, options),
                to_tensor<double>({-9, 1, 2, 9, NAN}, {5, 1}, options));
        CHECK(mismatch(slopes.slice(0, 0, 4), to_tensor<double>({1, -3, -3, -3}, {4}, options)) <
              1e-13);
        CHECK(std::isnan(slopes[4].item<double>()));
    }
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
                   2 * (coefficients.grad() * dc).sum()) < 1e-5);
    CHECK(mismatch(total(coefficients, points + dx) - total(coefficients, points - dx),
                   2 * (points.grad() * dx).sum()) < 1e-5);
}

} // namespace iganet::test
