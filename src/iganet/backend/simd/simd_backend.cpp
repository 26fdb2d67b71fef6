#include <numeric>

#include <ATen/Parallel.h>

#include "iganet/backend/backend.h"
#include "iganet/backend/simd/bands.h"
#include "iganet/backend/simd/dynamic_schedule.h"
#include "iganet/backend/simd/recurrence.h"
#include "iganet/backend/simd/scattered.h"
#include "iganet/backend/simd/sparse.h"
#include "iganet/backend/simd/tile_kernel.h"

namespace iganet {
namespace {

template <class T> T* case_pointer(const at::Tensor& tensor, std::int64_t index) {
    return tensor.defined() && tensor.numel() > 0 ? tensor.data_ptr<T>() + index * tensor.stride(0)
                                                  : nullptr;
}

/// Shares the cases among the threads. Where they are too few, each is cut into slabs along the
/// last axis; a slab then sums into memory of its own, and those sums are added in a fixed order.
template <class T> class ThreadedKernel {
public:
    explicit ThreadedKernel(const GridSpec& spec) : kernel_(spec) {}

    GridResults operator()(const GridArguments& arguments) const {
        const GridPlan& plan = kernel_.plan();
        const std::int64_t cases = arguments.parameters.size(0);
        const auto options = arguments.parameters.options();
        GridResults results;
        if (plan.stored > 0) {
            results.stored = at::empty({cases, plan.stored, product(plan.points)}, options);
        }
        for (const std::int64_t size : plan.integral_sizes) {
            results.integrals.push_back(at::zeros({cases, size}, options));
        }
        const int slabs = slabs_for(cases);
        std::vector<std::vector<Partial>> partials(slabs > 1 ? cases * slabs : 0);
        dynamic_parallel_for(cases * slabs, 1, [&](std::int64_t first, std::int64_t last) {
            for (std::int64_t task = first; task < last; ++task) {
                const std::int64_t slab = task % slabs;
                const auto begin = static_cast<int>(plan.points.back() * slab / slabs);
                const auto end = static_cast<int>(plan.points.back() * (slab + 1) / slabs);
                CaseArrays<T> arrays = locate(arguments, results, task / slabs);
                if (slab > 0) {
                    partials[task] = divert(arrays, begin, end);
                }
                kernel_.run(arrays, begin, end);
            }
        });
        for (const auto& task : partials) {
            for (const auto& [target, values] : task) {
                std::transform(values.begin(), values.end(), target, target, std::plus<T>());
            }
        }
        return results;
    }

private:
    struct Partial {
        T* target;
        std::vector<T> values;
    };

    [[nodiscard]] int slabs_for(std::int64_t cases) const {
        const std::vector<int>& points = kernel_.plan().points;
        const std::int64_t threads = at::get_num_threads();
        const std::int64_t even = cases < 4 * threads ? threads / std::gcd(cases, threads) : 1;
        const std::int64_t worthwhile =
            std::min<std::int64_t>(points.back() / 8, product(points) / 4096);
        return static_cast<int>(std::max<std::int64_t>(1, std::min(even, worthwhile)));
    }

    [[nodiscard]] CaseArrays<T> locate(const GridArguments& arguments, const GridResults& results,
                                       std::int64_t index) const {
        CaseArrays<T> arrays{.parameters = case_pointer<T>(arguments.parameters, index),
                             .stored_in = case_pointer<T>(arguments.stored, index),
                             .stored_out = case_pointer<T>(results.stored, index)};
        for (const Forest::Root& root : kernel_.plan().evaluation.roots) {
            arrays.splines.push_back(case_pointer<T>(arguments.splines[root.tensor], index) +
                                     root.offset);
        }
        for (const Forest::Root& root : kernel_.plan().integration.roots) {
            arrays.sums.push_back(case_pointer<T>(results.integrals[root.tensor], index) +
                                  root.offset);
            arrays.sums_from.push_back(0);
        }
        return arrays;
    }

    /// Points the sums at fresh memory for the functions that the points [begin, end) meet.
    [[nodiscard]] std::vector<Partial> divert(CaseArrays<T>& arrays, int begin, int end) const {
        const Forest& forest = kernel_.plan().integration;
        std::vector<Partial> partials;
        for (int i = 0; i < count(forest.roots); ++i) {
            const Forest::Root& root = forest.roots[i];
            const BandMatrix& table = forest.tables[root.tables.back()];
            const std::int64_t plane = product(root.shape) / root.shape.back();
            const int first = table.first[begin];
            partials.push_back({arrays.sums[i] + first * plane,
                                std::vector<T>((table.last[end - 1] - first) * plane)});
            arrays.sums[i] = partials.back().values.data();
            arrays.sums_from[i] = first;
        }
        return partials;
    }

    TileKernel<T> kernel_;
};

class SimdBackend final : public Backend {
public:
    SimdBackend() : Backend(at::kCPU) {}

    [[nodiscard]] std::string name() const override { return "simd"; }

    [[nodiscard]] std::string hardware() const override {
        return Backend::hardware() + ", " + cpu::instruction_set();
    }

    [[nodiscard]] GridKernel compile(const GridSpec& spec, at::ScalarType type) const override {
        if (type == at::kFloat) {
            return ThreadedKernel<float>(spec);
        }
        return ThreadedKernel<double>(spec);
    }

    [[nodiscard]] ScatteredKernel compile_scattered(const TensorBasis& basis, const Orders& orders,
                                                    at::ScalarType type) const override {
        return simd_scattered_kernel(basis, orders, type);
    }

    [[nodiscard]] BandSolver compile_band_solver(const BandShape& shape,
                                                 at::ScalarType type) const override {
        return simd_band_solver(shape, type);
    }

    [[nodiscard]] SparseKernel compile_sparse(const SparseMatrix& matrix,
                                              at::ScalarType type) const override {
        return simd_sparse_product(matrix.to(at::kCPU, type));
    }

    [[nodiscard]] RecurrenceKernel compile_recurrence(const RecurrenceSpec& spec,
                                                      at::ScalarType type) const override {
        return simd_recurrence(spec, type);
    }
};

} // namespace

std::shared_ptr<Backend> make_simd_backend() { return std::make_shared<SimdBackend>(); }

} // namespace iganet
