#include "iganet/backend/simd/scattered.h"

#include <cmath>
#include <numeric>

#include <ATen/Parallel.h>

#include "cpu/kernels.h"
#include "iganet/spline/piecewise.h"

namespace iganet {
namespace {

template <class T> class SimdScattered {
public:
    SimdScattered(const TensorBasis& basis, const Orders& orders)
        : spline_{.axis_count = count(basis)} {
        std::int64_t stride = 1;
        for (int axis = 0; axis < count(basis); ++axis) {
            const PiecewiseBasis pieces(basis[axis], orders[axis]);
            std::vector<double> right_ends(pieces.ends.begin() + 1, pieces.ends.end());
            std::vector<double> middles(right_ends.size());
            std::ranges::transform(pieces.ends, right_ends, middles.begin(),
                                   [](double a, double b) { return std::midpoint(a, b); });
            right_ends.back() = NAN; // No point compares as past it.
            spline_.axes[axis] = {.degree = pieces.degree,
                                  .stride = stride,
                                  .low = static_cast<T>(pieces.ends.front()),
                                  .buckets_per_unit =
                                      static_cast<T>(count(pieces.buckets) /
                                                     (pieces.ends.back() - pieces.ends.front())),
                                  .last_bucket = static_cast<T>(count(pieces.buckets) - 1),
                                  .buckets = keep<int>(pieces.buckets),
                                  .first = keep<int>(pieces.first),
                                  .right_ends = keep<T>(right_ends),
                                  .middles = keep<T>(middles),
                                  .reciprocal = keep<T>(pieces.reciprocal),
                                  .polynomials = keep<T>(pieces.polynomials)};
            stride *= basis[axis].size();
        }
    }

    at::Tensor operator()(const at::Tensor& coefficients, const at::Tensor& points) const {
        // The last vector of a line reaches past it.
        const at::Tensor padded =
            at::cat({coefficients, at::zeros({PiecewiseBasis::group}, coefficients.options())});
        at::Tensor values = at::empty({points.size(0)}, points.options());
        cpu::ScatteredSpline<T> spline = spline_;
        spline.coefficients = padded.const_data_ptr<T>();
        const T* in = points.const_data_ptr<T>();
        T* out = values.data_ptr<T>();
        at::parallel_for(0, points.size(0), 2048, [&](std::int64_t first, std::int64_t last) {
            kernels_.scattered(spline, in + first * spline.axis_count, out + first, last - first);
        });
        return values;
    }

private:
    template <class Element, class Given> const Element* keep(const std::vector<Given>& values) {
        return tables_
            .emplace_back(to_tensor(values, {-1}, c10::CppTypeToScalarType<Element>::value))
            .template const_data_ptr<Element>();
    }

    cpu::Kernels<T> kernels_ = cpu::kernels<T>();
    std::vector<at::Tensor> tables_;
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
