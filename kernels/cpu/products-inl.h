// Highway includes this file once for each instruction set.
#if defined(IGANET_CPU_PRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef IGANET_CPU_PRODUCTS_INL_H
#undef IGANET_CPU_PRODUCTS_INL_H
#else
#define IGANET_CPU_PRODUCTS_INL_H
#endif

#include <algorithm>

#include <hwy/highway.h>

#include "cpu/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace iganet::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// One vector of rows for one line or four: four sums hide the latency of each other's additions.
template <bool four, class T> HWY_INLINE void line_block(const Product<T>& p, int row, int line) {
    const hn::ScalableTag<T> d;
    const auto lanes = static_cast<int>(hn::Lanes(d));
    const int block = row / lanes;
    const int first = p.matrix.first[block];
    const int begin = std::max(first, p.column_begin);
    const int end = std::min(p.matrix.last[block], p.column_end);
    const T* entry =
        p.matrix.values + (std::int64_t{block} * p.matrix.width + begin - first) * lanes;
    const std::int64_t stride = p.source_stride;
    const T* source = p.source + line * stride + (begin - p.column_begin);
    auto sum0 = hn::Zero(d);
    auto sum1 = sum0;
    auto sum2 = sum0;
    auto sum3 = sum0;
    for (int column = begin; column < end; ++column, entry += lanes, ++source) {
        const auto factor = hn::LoadU(d, entry);
        sum0 = hn::MulAdd(factor, hn::Set(d, source[0]), sum0);
        if constexpr (four) {
            sum1 = hn::MulAdd(factor, hn::Set(d, source[stride]), sum1);
            sum2 = hn::MulAdd(factor, hn::Set(d, source[2 * stride]), sum2);
            sum3 = hn::MulAdd(factor, hn::Set(d, source[3 * stride]), sum3);
        }
    }
    const int valid = p.row_end - row;
    const auto put = [&](auto sum, int offset) HWY_ATTR {
        T* target = p.target + (line + offset) * p.target_stride + (row - p.row_begin);
        if (!p.accumulate) {
            hn::StoreU(sum, d, target);
        } else if (valid >= lanes) {
            hn::StoreU(hn::Add(sum, hn::LoadU(d, target)), d, target);
        } else {
            hn::StoreN(hn::Add(sum, hn::LoadN(d, target, valid)), d, target, valid);
        }
    };
    put(sum0, 0);
    if constexpr (four) {
        put(sum1, 1);
        put(sum2, 2);
        put(sum3, 3);
    }
}

template <class T> void along_lines(const Product<T>& product) {
    const Product<T> p = product; // A local copy cannot alias the target.
    const auto lanes = static_cast<int>(hn::Lanes(hn::ScalableTag<T>()));
    for (int row = p.row_begin; row < p.row_end; row += lanes) {
        int line = 0;
        for (; line + 4 <= p.count; line += 4) {
            line_block<true>(p, row, line);
        }
        for (; line < p.count; ++line) {
            line_block<false>(p, row, line);
        }
    }
}

/// target (+)= a combination of up to six slices, whose factors stay in registers.
template <int terms, bool accumulate, class T>
HWY_INLINE void combine(const T* HWY_RESTRICT factors, const T* HWY_RESTRICT source,
                        std::int64_t stride, T* HWY_RESTRICT target, int size) {
    const hn::ScalableTag<T> d;
    const auto lanes = static_cast<int>(hn::Lanes(d));
    const auto f0 = hn::Set(d, factors[0]);
    const auto f1 = hn::Set(d, factors[std::min(1, terms - 1)]);
    const auto f2 = hn::Set(d, factors[std::min(2, terms - 1)]);
    const auto f3 = hn::Set(d, factors[std::min(3, terms - 1)]);
    const auto f4 = hn::Set(d, factors[std::min(4, terms - 1)]);
    const auto f5 = hn::Set(d, factors[std::min(5, terms - 1)]);
    for (int i = 0; i < size; i += lanes) {
        const T* from = source + i;
        auto sum = accumulate ? hn::MulAdd(f0, hn::LoadU(d, from), hn::LoadU(d, target + i))
                              : hn::Mul(f0, hn::LoadU(d, from));
        if constexpr (terms > 1) {
            sum = hn::MulAdd(f1, hn::LoadU(d, from + stride), sum);
        }
        if constexpr (terms > 2) {
            sum = hn::MulAdd(f2, hn::LoadU(d, from + 2 * stride), sum);
        }
        if constexpr (terms > 3) {
            sum = hn::MulAdd(f3, hn::LoadU(d, from + 3 * stride), sum);
        }
        if constexpr (terms > 4) {
            sum = hn::MulAdd(f4, hn::LoadU(d, from + 4 * stride), sum);
        }
        if constexpr (terms > 5) {
            sum = hn::MulAdd(f5, hn::LoadU(d, from + 5 * stride), sum);
        }
        hn::StoreU(sum, d, target + i);
    }
}

template <bool accumulate, class T>
HWY_INLINE void combine(int terms, const T* factors, const T* source, std::int64_t stride,
                        T* target, int size) {
    switch (terms) {
    case 1: combine<1, accumulate>(factors, source, stride, target, size); break;
    case 2: combine<2, accumulate>(factors, source, stride, target, size); break;
    case 3: combine<3, accumulate>(factors, source, stride, target, size); break;
    case 4: combine<4, accumulate>(factors, source, stride, target, size); break;
    case 5: combine<5, accumulate>(factors, source, stride, target, size); break;
    default: combine<6, accumulate>(factors, source, stride, target, size);
    }
}

template <class T> void across_slices(const Product<T>& product) {
    const Product<T> p = product;
    for (int row = p.row_begin; row < p.row_end; ++row) {
        const int first = p.matrix.first[row];
        const int begin = std::max(first, p.column_begin);
        const int end = std::min(p.matrix.last[row], p.column_end);
        T* target = p.target + (row - p.row_begin) * p.target_stride;
        if (begin >= end && !p.accumulate) {
            std::fill_n(target, p.count, T{0});
        }
        for (int column = begin; column < end; column += 6) {
            const T* factors =
                p.matrix.values + std::int64_t{row} * p.matrix.width + (column - first);
            const T* source = p.source + (column - p.column_begin) * p.source_stride;
            if (p.accumulate || column > begin) {
                combine<true>(end - column, factors, source, p.source_stride, target, p.count);
            } else {
                combine<false>(end - column, factors, source, p.source_stride, target, p.count);
            }
        }
    }
}

} // namespace iganet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
