// Highway includes this file once for each instruction set.
#if defined(IGANET_CPU_SCATTERED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef IGANET_CPU_SCATTERED_INL_H
#undef IGANET_CPU_SCATTERED_INL_H
#else
#define IGANET_CPU_SCATTERED_INL_H
#endif

#include <algorithm>

#include <hwy/highway.h>

#include "cpu/kernels.h"
#include "iganet/base/limits.h"

HWY_BEFORE_NAMESPACE();
namespace iganet::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// One point at a time, with the functions of the first axis in the lanes: their coefficients are
/// neighbours, so nothing is gathered. `fixed_degree` is that of every axis, or 0 for any.
template <class T, int axes, int fixed_degree> class ScatteredEvaluator {
public:
    explicit ScatteredEvaluator(const ScatteredSpline<T>& spline) : spline_(spline) {}

    HWY_INLINE void run(const T* HWY_RESTRICT points, T* HWY_RESTRICT values,
                        std::int64_t count) const {
        const auto lanes = static_cast<int>(hn::Lanes(Tag()));
        for (std::int64_t i = 0; i < count; ++i) {
            Factors factors;
            const T* corner = spline_.coefficients;
            HWY_UNROLL(4)
            for (int axis = 0; axis < axes; ++axis) {
                corner += spline_.axes[axis].stride *
                          prepare(axis, points[i * axes + axis], factors[axis].data());
            }
            auto total = hn::Zero(Tag());
            for (int k = 0; k <= degree(0); k += lanes) {
                total = hn::MulAdd(hn::LoadU(Tag(), &factors[0][k]),
                                   sum<axes - 1>(factors, corner + k), total);
            }
            values[i] = hn::ReduceSum(Tag(), total);
        }
    }

private:
    using Tag = hn::CappedTag<T, 4>;
    using Factors =
        std::array<std::array<T, (fixed_degree > 0 ? fixed_degree : limits::degree) / 4 * 4 + 4>,
                   axes>;

    [[nodiscard]] HWY_INLINE int degree(int axis) const {
        return fixed_degree > 0 ? fixed_degree : spline_.axes[axis].degree;
    }

    /// Writes the functions that live at t, and returns the first of them.
    HWY_INLINE int prepare(int axis, T t, T* HWY_RESTRICT factors) const {
        const ScatteredAxis<T>& table = spline_.axes[axis];
        const T part = (t - table.low) * table.buckets_per_unit;
        // In this order the bounds also catch a NaN.
        int element =
            table.buckets[static_cast<int>(std::min(std::max(T{0}, part), table.last_bucket))];
        element += t >= table.right_ends[element] ? 1 : 0;
        while (HWY_UNLIKELY(t >= table.right_ends[element])) {
            ++element;
        }
        const auto s = hn::Set(Tag(), (t - table.middles[element]) * table.reciprocal[element]);
        const int p = degree(axis);
        const int width = p / 4 * 4 + 4;
        const T* polynomial = table.polynomials + element * (p + 1) * width;
        for (int k = 0; k < width; k += static_cast<int>(hn::Lanes(Tag()))) {
            auto value = hn::LoadU(Tag(), polynomial + p * width + k);
            for (int power = p - 1; power >= 0; --power) {
                value = hn::MulAdd(value, s, hn::LoadU(Tag(), polynomial + power * width + k));
            }
            hn::StoreU(value, Tag(), factors + k);
        }
        return table.first[element];
    }

    template <int axis> HWY_INLINE hn::Vec<Tag> sum(const Factors& factors, const T* corner) const {
        if constexpr (axis == 0) {
            return hn::LoadU(Tag(), corner);
        } else {
            auto total = hn::Zero(Tag());
            for (int k = 0; k <= degree(axis); ++k) {
                total = hn::MulAdd(hn::Set(Tag(), factors[axis][k]),
                                   sum<axis - 1>(factors, corner + k * spline_.axes[axis].stride),
                                   total);
            }
            return total;
        }
    }

    ScatteredSpline<T> spline_;
};

template <class T, int axes>
void scattered_in(const ScatteredSpline<T>& spline, const T* points, T* values,
                  std::int64_t count) {
    const auto all_of_degree = [&](int degree) {
        return std::all_of(spline.axes.begin(), spline.axes.begin() + axes,
                           [=](const auto& axis) { return axis.degree == degree; });
    };
    if (all_of_degree(2)) {
        ScatteredEvaluator<T, axes, 2>(spline).run(points, values, count);
    } else if (all_of_degree(3)) {
        ScatteredEvaluator<T, axes, 3>(spline).run(points, values, count);
    } else {
        ScatteredEvaluator<T, axes, 0>(spline).run(points, values, count);
    }
}

template <class T>
void scattered(const ScatteredSpline<T>& spline, const T* points, T* values, std::int64_t count) {
    constexpr std::array by_axes = {scattered_in<T, 1>, scattered_in<T, 2>, scattered_in<T, 3>,
                                    scattered_in<T, 4>};
    by_axes[spline.axis_count - 1](spline, points, values, count);
}

} // namespace iganet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
