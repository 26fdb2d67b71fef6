#include "iganet/model/exact_radial_sums.h"
#include "iganet/model/radial_layer.h"
#include "iganet/model/series.h"
#include "support/host_gpu.h"
#include "support/support.h"

namespace iganet::test::pipeline_test {

TEST_CASE("pipeline: every back end computes each kind of layer as its definition says") {
    Random random(GENERATE(range(0U, 2U)));
    const int outputs = random.integer(1, 11);
    const at::Tensor x = random.tensor({77, 3});
    Series series{{{0, 0, 0}, {2, 0, 5}, {0, 1, 0}, {7, 3, 1}, {7, 3, 2}, {0, 0, 4}},
                  random.tensor({6, outputs})};
    const at::Tensor centres = random.tensor({9, outputs});
    const at::Tensor radial = random.tensor({9, 2});
    const at::Tensor dense = random.tensor({3, 5});

    Pipeline pipeline(3);
    std::vector<std::vector<Expr>> slopes;
    std::vector<Expr> y = series.add_to(pipeline, pipeline.inputs(), &slopes);
    const auto numbers = [](const at::Tensor& tensor) {
        return Pipeline::numbers(to_vector(tensor));
    };
    y = pipeline.add(Pipeline::Radial{numbers(centres), numbers(radial)}, y, 2);
    y = pipeline.add(Pipeline::Map{call(Op::tanh, Pipeline::slot(0))}, y, 2);
    y = pipeline.add(Pipeline::Dense{numbers(dense)}, y, 5);
    y.push_back(slopes[2][0]);
    pipeline.finish(y);

    const auto by_cosines = [&](const at::Tensor& at) {
        at::Tensor sum = at::zeros({at.size(0), outputs}, at::kDouble);
        for (int row = 0; const Degrees& term : series.terms) {
            sum += (at.acos() * to_tensor(term, {3}, at::kDouble)).cos().prod(1, true) *
                   series.weights[row++];
        }
        return sum;
    };
    const at::Tensor expected =
        radial_kernel(by_cosines(x), centres).mm(radial).tanh().mm(dense.slice(0, 0, 2)) + dense[2];
    const at::Tensor step = to_tensor<double>({0, 0, 1e-6}, {3}, at::kDouble);
    const at::Tensor slope = (by_cosines(x + step) - by_cosines(x - step)).select(1, 0) / 2e-6;
    for (const auto& backend : {best_backend(), make_host_gpu_backend(64)}) {
        CAPTURE(backend->name());
        const at::Tensor found = backend->compile_pipeline(pipeline)(x);
        CHECK(mismatch(found.slice(0, 0, 5).t(), expected) < 1e-12);
        CHECK(mismatch(found[5], slope) < 1e-8);
    }
}

TEST_CASE("pipeline: exact radial sums keep the digits that cancel") {
    // A fourth difference of the kernel, whose derivative at the centre is 24 * 3/16.
    const double step = 0x1p-12;
    const at::Tensor centres = step * to_tensor<double>({-2, -1, 0, 1, 2}, {5, 1}, at::kDouble);
    const at::Tensor weights =
        to_tensor<double>({1, -4, 6, -4, 1}, {5, 1}, at::kDouble) / std::pow(step, 4);
    const at::Tensor point = at::full({1, 1}, 1e-5, at::kDouble);
    CHECK_THAT(ExactRadialSums(centres, weights)(point).item<double>(), WithinRel(4.5, 1e-6));
}

} // namespace iganet::test::pipeline_test
