#include "support/host_gpu.h"
#include "support/support.h"

namespace iganet::test::bands_test {

TEST_CASE("bands: every back end solves what the dense matrix does") {
    Random random(GENERATE(range(0U, 4U)));
    const BandShape shape{random.integer(1, 12), random.integer(0, 5), random.integer(1, 70)};
    const at::Tensor dense = random.tensor({2, shape.systems, shape.rows, shape.rows})
                                 .triu(-shape.half)
                                 .tril(shape.half);
    dense.diagonal(0, 2, 3).add_(2 * shape.width());
    const at::Tensor bands = at::zeros({2, shape.rows, shape.width(), shape.systems}, at::kDouble);
    for (int i = 0; i < shape.rows; ++i) {
        for (int j = std::max(0, i - shape.half); j < std::min(shape.rows, i + shape.half + 1);
             ++j) {
            bands.select(1, i).select(1, j - i + shape.half).copy_(dense.select(2, i).select(2, j));
        }
    }
    const at::Tensor expected = random.tensor({2, shape.systems, shape.rows, 1});
    for (const auto& backend :
         {best_backend(), make_aten_backend(at::kCPU), make_host_gpu_backend(64)}) {
        for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
            CAPTURE(backend->name(), type);
            const auto copied = [&](const at::Tensor& tensor) {
                return tensor.to(backend->device(), type).clone(at::MemoryFormat::Contiguous);
            };
            const at::Tensor factors = copied(bands.flatten(1, 2));
            const at::Tensor x = copied(dense.matmul(expected).squeeze(3).mT());
            const BandSolver solver = backend->compile_band_solver(shape, type);
            solver.factor(factors);
            solver.solve(factors, x);
            CHECK(mismatch(x, expected.squeeze(3).mT()) < (type == at::kFloat ? 1e-5 : 1e-13));
        }
    }
}

} // namespace iganet::test::bands_test
