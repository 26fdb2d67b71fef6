#include "iganet/backend/simd/scattered.h"

#include <sys/mman.h>

#include <cmath>
#include <numeric>

#include "cpu/kernels.h"
#include "iganet/backend/simd/dynamic_schedule.h"
#include "iganet/spline/piecewise.h"

namespace iganet {
namespace {

/// A large array is fresh from the system, and faulting it in by small pages takes about as long as
/// computing its values. This is only advice, so a refusal does no harm.
void ask_for_huge_pages([[maybe_unused]] const at::Tensor& tensor) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t page = std::size_t{2} << 20;
    void* start = tensor.data_ptr();
    std::size_t bytes = tensor.nbytes();
    if (bytes >= 16 * page && std::align(page, page, start, bytes) != nullptr) {
        madvise(start, bytes / page * page, MADV_HUGEPAGE);
    }
#endif
}

/// Whether a point can lie two or more elements past the one that its bucket names.
bool has_crowded_bucket(const PiecewiseBasis& pieces) {
    const double length = (pieces.ends.back() - pieces.ends.front()) / count(pieces.buckets);
    for (int bucket = 0; bucket < count(pieces.buckets); ++bucket) {
        // A little late, as single precision may put a point into the bucket before.
        const double end = pieces.ends.front() + (bucket + 1.1) * length;
        const int second = pieces.buckets[bucket] + 2;
        if (second < pieces.elements() && pieces.ends[second] <= end) {
            return true;
        }
    }
    return false;
}

/// Owns what a cpu::ScatteredAxis points to.
template <class T> class AxisTables {
public:
    AxisTables(PiecewiseBasis pieces, std::int64_t stride)
        : pieces_(std::move(pieces)), stride_(stride),
          polynomials_(to_tensor(pieces_.polynomials, {-1}, c10::CppTypeToScalarType<T>::value)) {
        for (int i = 0; i < pieces_.elements(); ++i) {
            elements_.push_back(
                {.right_end = static_cast<T>(pieces_.ends[i + 1]),
                 .middle = static_cast<T>(std::midpoint(pieces_.ends[i], pieces_.ends[i + 1])),
                 .reciprocal = static_cast<T>(pieces_.reciprocal[i]),
                 .offset = pieces_.first[i] * stride});
        }
        elements_.back().right_end = NAN;
    }

    [[nodiscard]] cpu::ScatteredAxis<T> view() const {
        using enum cpu::ElementSearch;
        const int buckets = pieces_.uniform ? pieces_.elements() : count(pieces_.buckets);
        return {.degree = pieces_.degree,
                .stride = stride_,
                .search = pieces_.uniform ? bucket_is_element
                                          : (has_crowded_bucket(pieces_) ? many_steps : one_step),
                .low = static_cast<T>(pieces_.ends.front()),
                .buckets_per_unit =
                    static_cast<T>(buckets / (pieces_.ends.back() - pieces_.ends.front())),
                .last_bucket = static_cast<T>(buckets - 1),
                .buckets = pieces_.buckets.data(),
                .elements = elements_.data(),
                .polynomials = polynomials_.const_data_ptr<T>()};
    }

private:
    PiecewiseBasis pieces_;
    std::int64_t stride_;
    at::Tensor polynomials_; ///< a tensor, as that starts on a cache line
    std::vector<cpu::ScatteredElement<T>> elements_;
};

template <class T> class SimdScattered {
public:
    SimdScattered(const TensorBasis& basis, const Orders& orders)
        : spline_{.axis_count = count(basis)} {
        std::int64_t stride = 1;
        for (int axis = 0; axis < count(basis); ++axis) {
            tables_.push_back(
                std::make_shared<AxisTables<T>>(PiecewiseBasis(basis[axis], orders[axis]), stride));
            spline_.axes[axis] = tables_.back()->view();
            stride *= basis[axis].size();
        }
    }

    at::Tensor operator()(const at::Tensor& coefficients, const at::Tensor& points) const {
        at::Tensor values = at::empty(points.sizes().slice(0, points.dim() - 1), points.options());
        ask_for_huge_pages(values);
        const std::int64_t each = points.size(-2);
        T* out = values.data_ptr<T>();
        // Threads share the points of all splines, so that one spline keeps them as busy as many.
        dynamic_parallel_for(values.numel(), 2048, [&](std::int64_t first, std::int64_t last) {
            cpu::ScatteredSpline<T> spline = spline_;
            while (first < last) {
                const std::int64_t index = first / each;
                const std::int64_t point = first % each;
                const std::int64_t size = std::min(last - first, each - point);
                spline.coefficients =
                    coefficients.const_data_ptr<T>() + index * coefficients.stride(0);
                kernels_.scattered(spline,
                                   points.const_data_ptr<T>() + index * points.stride(0) +
                                       point * spline.axis_count,
                                   out + first, size);
                first += size;
            }
        });
        return values;
    }

private:
    cpu::Kernels<T> kernels_ = cpu::kernels<T>();
    std::vector<std::shared_ptr<const AxisTables<T>>> tables_;
    cpu::ScatteredSpline<T> spline_;
};

} // namespace

ScatteredKernel simd_scattered_kernel(const TensorBasis& basis, const Orders& orders,
                                      at::ScalarType type) {
    if (type == at::kFloat) {
        return SimdScattered<float>(basis, orders);
    }
    return SimdScattered<double>(basis, orders);
}

} // namespace iganet
