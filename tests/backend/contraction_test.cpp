#include <ATen/ops/kron.h>

#include "support/host_gpu.h"
#include "support/support.h"

namespace iganet::test::contraction_test {
namespace {

at::Tensor kronecker(const std::vector<at::Tensor>& matrices) {
    at::Tensor whole = at::ones({1, 1}, at::kDouble);
    for (const at::Tensor& matrix : matrices) {
        whole = at::kron(matrix, whole);
    }
    return whole;
}

/// The error of a back end's products, against those with the assembled matrices.
double contraction_error(const Backend& backend, Precision precision, unsigned seed) {
    Random random(seed);
    const int axes = 1 + static_cast<int>(seed % 4);
    const int most = std::array{90, 44, 12, 6}[axes - 1];
    ContractionSpec spec;
    for (int axis = 0; axis < axes; ++axis) {
        spec.before.push_back(random.tensor({random.integer(2, most), random.integer(1, most)}));
        if (seed % 3 != 0) {
            spec.after.push_back(
                random.tensor({random.integer(1, most), spec.before.back().size(0)}));
        }
    }
    const at::Tensor first = kronecker(spec.before);
    const int cases = random.integer(1, 5);
    const at::Tensor wider = random.tensor({cases, first.size(1) + 3});
    const at::Tensor divisors = random.tensor({cases, first.size(0)}, 1, 2);
    at::Tensor expected = wider.slice(1, 3).mm(first.t());
    if (!spec.after.empty()) {
        expected = (expected / divisors).mm(kronecker(spec.after).t());
    }
    const auto options = at::device(backend.device()).dtype(storage_type(precision));
    const at::Tensor actual = backend.compile_contraction(spec, precision)(
        wider.to(options).slice(1, 3), divisors.to(options));
    CHECK(actual.scalar_type() == storage_type(precision));
    return mismatch(actual, expected);
}

} // namespace

TEST_CASE("contraction: every back end and precision equals the Kronecker product") {
    const std::map<Precision, double> rounding = {{Precision::float64, 1e-13},
                                                  {Precision::float32, 1e-5},
                                                  {Precision::tf32, 4e-3},
                                                  {Precision::bf16, 3e-2}};
    const unsigned seed = GENERATE(range(0U, 12U));
    for (const auto& backend : {best_backend(), make_host_gpu_backend(seed < 6 ? 32 : 64)}) {
        // Any processor can multiply in bf16, if slowly.
        std::vector<Precision> precisions = backend->precisions();
        precisions.push_back(Precision::bf16);
        for (const Precision precision : precisions) {
            CAPTURE(seed, backend->name(), name_of(precision));
            const double error = contraction_error(*backend, precision, seed);
            CHECK(error < rounding.at(precision));
            if (precision == Precision::bf16) {
                CHECK(error > 1e-5);
            }
        }
    }
}

} // namespace iganet::test::contraction_test
