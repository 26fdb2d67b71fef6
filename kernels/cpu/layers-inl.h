// Highway includes this file once for each instruction set.
#if defined(IGANET_CPU_LAYERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef IGANET_CPU_LAYERS_INL_H
#undef IGANET_CPU_LAYERS_INL_H
#else
#define IGANET_CPU_LAYERS_INL_H
#endif

#include <hwy/highway.h>

#include "cpu/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace iganet::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// So many outputs from `first` on, for the vector of cases at `lane`. They stay in registers.
template <int Outputs, class Term>
HWY_INLINE void sum_into(const LayerCall& call, int first, std::ptrdiff_t lane, const Term& term) {
    const hn::ScalableTag<double> d;
    auto a = hn::Zero(d);
    auto b = a;
    auto c = a;
    auto e = a;
    const double* w = call.weights + first;
    const std::ptrdiff_t outputs = call.outputs;
    const std::ptrdiff_t terms = call.terms;
    for (std::ptrdiff_t i = 0; i < terms; ++i, w += outputs) {
        const auto t = term(i, lane);
        a = hn::MulAdd(hn::Set(d, w[0]), t, a);
        b = Outputs > 1 ? hn::MulAdd(hn::Set(d, w[1]), t, b) : b;
        c = Outputs > 2 ? hn::MulAdd(hn::Set(d, w[2]), t, c) : c;
        e = Outputs > 3 ? hn::MulAdd(hn::Set(d, w[3]), t, e) : e;
    }
    double* out = call.out + first * call.stride + lane;
    hn::Store(a, d, out);
    if constexpr (Outputs > 1) {
        hn::Store(b, d, out + call.stride);
    }
    if constexpr (Outputs > 2) {
        hn::Store(c, d, out + 2 * call.stride);
    }
    if constexpr (Outputs > 3) {
        hn::Store(e, d, out + 3 * call.stride);
    }
}

template <class Term> HWY_INLINE void weighted_sums(const LayerCall& call, const Term& term) {
    const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(hn::ScalableTag<double>()));
    for (std::ptrdiff_t lane = 0; lane < call.cases; lane += lanes) {
        for (int first = 0; first < call.outputs; first += 4) {
            switch (call.outputs - first) {
            case 1: sum_into<1>(call, first, lane, term); break;
            case 2: sum_into<2>(call, first, lane, term); break;
            case 3: sum_into<3>(call, first, lane, term); break;
            default: sum_into<4>(call, first, lane, term);
            }
        }
    }
}

inline void dense_layer(const LayerCall& call) {
    const hn::ScalableTag<double> d;
    weighted_sums(call, [&](std::ptrdiff_t i, std::ptrdiff_t lane) HWY_ATTR {
        return i < call.inputs ? hn::Load(d, call.in + i * call.stride + lane) : hn::Set(d, 1);
    });
}

inline void radial_layer(const LayerCall& call, const double* centres) {
    const hn::ScalableTag<double> d;
    weighted_sums(call, [&](std::ptrdiff_t i, std::ptrdiff_t lane) HWY_ATTR {
        auto sum = hn::Set(d, 4);
        for (int j = 0; j < call.inputs; ++j) {
            const auto gap = hn::Sub(hn::Load(d, call.in + j * call.stride + lane),
                                     hn::Set(d, centres[i * call.inputs + j]));
            sum = hn::MulAdd(gap, gap, sum);
        }
        return hn::Div(hn::Set(d, 16), hn::Mul(sum, sum));
    });
}

inline void products_layer(const LayerCall& call, const ProductOffsets* offsets, double* stack) {
    const hn::ScalableTag<double> d;
    const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
    hn::Store(hn::Set(d, 1), d, stack);
    weighted_sums(call, [=, in = call.in](std::ptrdiff_t i, std::ptrdiff_t lane) HWY_ATTR {
        double* parent = stack + offsets[i].parent;
        const auto term = hn::Mul(hn::Load(d, parent), hn::Load(d, in + offsets[i].factor + lane));
        hn::Store(term, d, parent + lanes);
        return term;
    });
}

} // namespace iganet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
