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

/// Points go through the stages in blocks. All that one point needs is a single long chain of
/// dependent instructions, and the processor overlaps short chains much better.
inline constexpr int scattered_block = 32;

/// Finds the elements of a block of points. Gathers would be slower than these scalar loads.
template <class T> class ElementFinder {
public:
    explicit ElementFinder(const ScatteredSpline<T>& spline) : spline_(&spline) {
        for (int i = 0; i < count(low_); ++i) {
            const ScatteredAxis<T>& axis = spline.axes[i % spline.axis_count];
            low_[i] = axis.low;
            buckets_per_unit_[i] = axis.buckets_per_unit;
            last_bucket_[i] = axis.last_bucket;
        }
    }

    /// Both are [point, axis].
    template <int axes>
    HWY_NOINLINE void find(const T* HWY_RESTRICT points, int* HWY_RESTRICT found) const {
        find_buckets<axes>(points, found);
        for (int axis = 0; axis < axes; ++axis) {
            const ElementSearch search = spline_->axes[axis].search;
            const int* buckets = spline_->axes[axis].buckets;
            const ScatteredElement<T>* elements = spline_->axes[axis].elements;
            if (search != ElementSearch::bucket_is_element) {
                HWY_UNROLL(4)
                for (int point = 0; point < scattered_block; ++point) {
                    const int i = point * axes + axis;
                    const int element = buckets[found[i]];
                    found[i] = element + (points[i] >= elements[element].right_end ? 1 : 0);
                }
            }
            if (search == ElementSearch::many_steps) {
                for (int i = axis; i < scattered_block * axes; i += axes) {
                    while (HWY_UNLIKELY(points[i] >= elements[found[i]].right_end)) {
                        ++found[i];
                    }
                }
            }
        }
    }

private:
    using Tag = hn::CappedTag<T, 8>;
    /// A number for each axis, over and over, as the coordinates lie in a vector.
    using ByLane = std::array<T, 8 + max_axes>;

    template <int axes> HWY_INLINE void find_buckets(const T* points, int* found) const {
        const Tag tag;
        const hn::Rebind<int, Tag> integers;
        for (std::size_t i = 0; i < scattered_block * axes; i += hn::Lanes(tag)) {
            const auto of_axis = [&](const ByLane& numbers)
                                     HWY_ATTR { return hn::LoadU(tag, &numbers[i % axes]); };
            const auto part = hn::Mul(hn::Sub(hn::LoadU(tag, points + i), of_axis(low_)),
                                      of_axis(buckets_per_unit_));
            // The comparison also catches a NaN.
            const auto bucket = hn::IfThenElseZero(hn::Gt(part, hn::Zero(tag)),
                                                   hn::Min(part, of_axis(last_bucket_)));
            if constexpr (sizeof(T) == sizeof(int)) {
                hn::StoreU(hn::ConvertInRangeTo(integers, bucket), integers, found + i);
            } else {
                hn::StoreU(hn::DemoteInRangeTo(integers, bucket), integers, found + i);
            }
        }
    }

    const ScatteredSpline<T>* spline_;
    ByLane low_;
    ByLane buckets_per_unit_;
    ByLane last_bucket_;
};

/// Evaluates a block of points in known elements. The lanes hold the functions of the first axis:
/// their coefficients are neighbours, so nothing is gathered. `fixed_degree` is that of every axis,
/// or 0 for any.
template <class T, int axes, int fixed_degree> class BlockEvaluator {
public:
    explicit BlockEvaluator(const ScatteredSpline<T>& spline) : spline_(spline) {}

    HWY_NOINLINE void run(const T* HWY_RESTRICT points, const int* HWY_RESTRICT elements,
                          T* HWY_RESTRICT values) const {
        alignas(64) std::array<T, scattered_block * group> terms;
        for (int point = 0; point < scattered_block; ++point) {
            alignas(64) Factors factors;
            const T* corner = spline_.coefficients;
            HWY_UNROLL(4)
            for (int axis = axes - 1; axis >= 0; --axis) {
                const int i = point * axes + axis;
                corner += functions_at(axis, elements[i], points[i], factors[axis].data());
            }
            contract(factors, corner, &terms[point * group]);
        }
        add_terms(terms.data(), values);
    }

private:
    static constexpr int group = 4; ///< as PiecewiseBasis::group

    static constexpr int width_of(int degree) { return (degree / group + 1) * group; }

    using Tag = hn::CappedTag<T, group>;
    using Factors =
        std::array<std::array<T, width_of(fixed_degree > 0 ? fixed_degree : limits::degree)>, axes>;

    static HWY_INLINE int lanes() { return static_cast<int>(hn::Lanes(Tag())); }

    [[nodiscard]] HWY_INLINE int degree(int axis) const {
        return fixed_degree > 0 ? fixed_degree : spline_.axes[axis].degree;
    }

    /// Writes the functions that are nonzero at t, and returns the offset of the first.
    HWY_INLINE std::int64_t functions_at(int axis, std::int64_t index, T t,
                                         T* HWY_RESTRICT factors) const {
        const Tag tag;
        const ScatteredElement<T>& element = spline_.axes[axis].elements[index];
        const auto s = hn::Mul(hn::Sub(hn::Set(tag, t), hn::Set(tag, element.middle)),
                               hn::Set(tag, element.reciprocal));
        const int p = degree(axis);
        const int width = width_of(p);
        const T* polynomials = spline_.axes[axis].polynomials + index * (p + 1) * width;
        for (int k = 0; k < width; k += lanes()) {
            auto value = hn::LoadU(tag, polynomials + p * width + k);
            for (int power = p - 1; power >= 0; --power) {
                value = hn::MulAdd(value, s, hn::LoadU(tag, polynomials + power * width + k));
            }
            hn::StoreU(value, tag, factors + k);
        }
        return element.offset;
    }

    /// Writes `group` terms whose sum is the value.
    HWY_INLINE void contract(const Factors& factors, const T* corner, T* terms) const {
        const Tag tag;
        const int functions = degree(0) + 1;
        for (int lane = 0; lane < group; lane += lanes()) {
            auto total = hn::Zero(tag);
            int k = lane;
            for (; k + lanes() <= functions; k += group) {
                total = hn::MulAdd(hn::LoadU(tag, &factors[0][k]),
                                   sum<axes - 1>(factors, corner + k, lanes()), total);
            }
            if (k < functions) {
                total = hn::MulAdd(hn::LoadU(tag, &factors[0][k]),
                                   sum<axes - 1>(factors, corner + k, functions - k), total);
            }
            hn::StoreU(total, tag, terms + lane);
        }
    }

    /// Sums `live` neighbouring coefficients over the axes from 1 to `axis`.
    template <int axis>
    HWY_INLINE hn::Vec<Tag> sum(const Factors& factors, const T* corner, int live) const {
        const Tag tag;
        if constexpr (axis == 0) {
            return hn::LoadN(tag, corner, live);
        } else {
            auto total = hn::Zero(tag);
            for (int k = 0; k <= degree(axis); ++k) {
                total = hn::MulAdd(
                    hn::Set(tag, factors[axis][k]),
                    sum<axis - 1>(factors, corner + k * spline_.axes[axis].stride, live), total);
            }
            return total;
        }
    }

    /// Transposing the terms of several points takes fewer shuffles than a sum across each vector.
    static HWY_INLINE void add_terms(const T* terms, T* values) {
        const hn::CappedTag<T, 8> tag;
        for (std::size_t i = 0; i < scattered_block; i += hn::Lanes(tag)) {
            auto a = hn::Zero(tag);
            auto b = a;
            auto c = a;
            auto d = a;
            hn::LoadInterleaved4(tag, terms + i * group, a, b, c, d);
            hn::StoreU(hn::Add(hn::Add(a, b), hn::Add(c, d)), tag, values + i);
        }
    }

    ScatteredSpline<T> spline_;
};

template <class T, int axes, int fixed_degree>
void evaluate_blocks(const ScatteredSpline<T>& spline, const T* points, T* values,
                     std::int64_t count) {
    const ElementFinder<T> finder(spline);
    const BlockEvaluator<T, axes, fixed_degree> evaluator(spline);
    std::array<int, scattered_block * axes> elements;
    std::int64_t done = 0;
    for (; done + scattered_block <= count; done += scattered_block) {
        finder.template find<axes>(points + done * axes, elements.data());
        evaluator.run(points + done * axes, elements.data(), values + done);
    }
    if (done < count) {
        std::array<T, scattered_block * axes> last_points{};
        std::array<T, scattered_block> last_values;
        std::copy(points + done * axes, points + count * axes, last_points.begin());
        finder.template find<axes>(last_points.data(), elements.data());
        evaluator.run(last_points.data(), elements.data(), last_values.data());
        std::copy_n(last_values.begin(), count - done, values + done);
    }
}

template <class T, int axes>
void scattered_in(const ScatteredSpline<T>& spline, const T* points, T* values,
                  std::int64_t count) {
    const auto all_of_degree = [&](int degree) {
        return std::all_of(spline.axes.begin(), spline.axes.begin() + axes,
                           [=](const auto& axis) { return axis.degree == degree; });
    };
    if (all_of_degree(2)) {
        evaluate_blocks<T, axes, 2>(spline, points, values, count);
    } else if (all_of_degree(3)) {
        evaluate_blocks<T, axes, 3>(spline, points, values, count);
    } else {
        evaluate_blocks<T, axes, 0>(spline, points, values, count);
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
