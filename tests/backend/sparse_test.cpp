#include "support/host_gpu.h"
#include "support/support.h"

namespace iganet::test::sparse_test {

TEST_CASE("sparse: every back end multiplies as the dense matrix does") {
    Random random(GENERATE(range(0U, 2U)));
    const at::Tensor dense = at::zeros({300, 40}, at::kDouble);
    std::vector<SparseMatrix::Entry> entries;
    for (int i = 0; i < 500; ++i) {
        entries.push_back({random.integer(0, 299), random.integer(0, 39), random.real(-1, 1)});
        dense[entries.back().row][entries.back().column] += entries.back().value;
    }
    const at::Tensor x = random.tensor({3, 50});
    for (const auto& backend :
         {best_backend(), make_aten_backend(at::kCPU), make_host_gpu_backend(64)}) {
        for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
            CAPTURE(backend->name(), type);
            CHECK(mismatch(backend->compile_sparse({300, entries}, type)(
                               x.to(backend->device(), type).narrow(1, 5, 40)),
                           x.narrow(1, 5, 40).mm(dense.t())) < (type == at::kFloat ? 1e-6 : 1e-14));
        }
    }
}

} // namespace iganet::test::sparse_test
