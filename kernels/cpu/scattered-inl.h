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

    void run(const T* points, T* values, std::int64_t count) const {
        for (std::int64_t first = 0; first < count; first += block) {
            run_block(points + first * axes, values + first,
                      static_cast<int>(std::min<std::int64_t>(block, count - first)));
        }
    }

private:
    static constexpr int block = 64;
    using Tag = hn::CappedTag<T, 4>;
    using Factors =
        std::array<std::array<T, (fixed_degree > 0 ? fixed_degree : limits::degree) / 4 * 4 + 4>,
                   axes>;

    [[nodiscard]] HWY_INLINE int degree(int axis) const {
        return fixed_degree > 0 ? fixed_degree : spline_.axes[axis].degree;
    }

    /// Each stage is a short loop of its own, so that the processor overlaps many points'
    /// latencies.
    void run_block(const T* HWY_RESTRICT points, T* HWY_RESTRICT values, int count) const {
        std::array<Factors, block> factors;
        std::array<int, block> elements;
        std::array<std::int64_t, block> corners{};
        for (int axis = 0; axis < axes; ++axis) {
            const ScatteredAxis<T> table = spline_.axes[axis];
            for (int i = 0; i < count; ++i) {
                elements[i] = locate(table, points[i * axes + axis]);
            }
            for (int i = 0; i < count; ++i) {
                corners[i] += table.stride * table.first[elements[i]];
                basis(table, degree(axis), elements[i], points[i * axes + axis],
                      factors[i][axis].data());
            }
        }
        for (int i = 0; i < count; ++i) {
            auto total = hn::Zero(Tag());
            for (int k = 0; k <= degree(0); k += static_cast<int>(hn::Lanes(Tag()))) {
                total = hn::MulAdd(hn::LoadU(Tag(), &factors[i][0][k]),
                                   sum<axes - 1>(factors[i], spline_.coefficients + corners[i] + k),
                                   total);
            }
            values[i] = hn::ReduceSum(Tag(), total);
        }
    }

    static HWY_INLINE int locate(const ScatteredAxis<T>& table, T t) {
        // In this order the bounds also catch a NaN.
        const T part =
            std::min(std::max(T{0}, (t - table.low) * table.buckets_per_unit), table.last_bucket);
        int element = table.buckets[static_cast<int>(part)];
        element += static_cast<int>(t >= table.right_ends[element]);
        while (HWY_UNLIKELY(t >= table.right_ends[element])) {
            ++element;
        }
        return element;
    }

    static HWY_INLINE void basis(const ScatteredAxis<T>& table, int p, int element, T t,
                                 T* HWY_RESTRICT factors) {
        const auto s = hn::Set(Tag(), (t - table.middles[element]) * table.reciprocal[element]);
        const int width = p / 4 * 4 + 4;
        const T* polynomial = table.polynomials + element * (p + 1) * width;
        for (int k = 0; k < width; k += static_cast<int>(hn::Lanes(Tag()))) {
            auto value = hn::LoadU(Tag(), polynomial + p * width + k);
            for (int power = p - 1; power >= 0; --power) {
                value = hn::MulAdd(value, s, hn::LoadU(Tag(), polynomial + power * width + k));
            }
            hn::StoreU(value, Tag(), factors + k);
        }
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
