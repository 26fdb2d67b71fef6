// Highway includes this file once for each instruction set.
#if defined(IGANET_CPU_INTERPRETER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef IGANET_CPU_INTERPRETER_INL_H
#undef IGANET_CPU_INTERPRETER_INL_H
#else
#define IGANET_CPU_INTERPRETER_INL_H
#endif

#include <limits>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "cpu/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace iganet::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Applies a rule of three vectors; the loads of those that it ignores are compiled away.
template <class T, class Rule>
HWY_INLINE void arithmetic(const Instruction& in, T* registers, int points, const Rule& rule) {
    const hn::ScalableTag<T> d;
    const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
    const std::ptrdiff_t size = unroll * lanes;
    const T* a = registers + in.a.offset;
    const T* b = registers + in.b.offset;
    const T* c = registers + in.c.offset;
    const std::ptrdiff_t step_a = in.a.step * size;
    const std::ptrdiff_t step_b = in.b.step * size;
    const std::ptrdiff_t step_c = in.c.step * size;
    T* target = registers + in.target;
    for (const T* end = target + points; target < end; target += size) {
        HWY_UNROLL(4)
        for (std::ptrdiff_t i = 0; i < size; i += lanes) {
            hn::Store(rule(hn::Load(d, a + i), hn::Load(d, b + i), hn::Load(d, c + i)), d,
                      target + i);
        }
        a += step_a;
        b += step_b;
        c += step_c;
    }
}

template <class T>
HWY_NOINLINE void one_by_one(const Instruction& in, T* registers, int begin, int end) {
    for (int i = begin; i < end; ++i) {
        registers[in.target + i] = static_cast<T>(apply(
            in.op, registers[in.a.offset + i * in.a.step], registers[in.b.offset + i * in.b.step]));
    }
}

/// Highway's functions hold only while the first operand is within [low, high]. A vector that
/// leaves that range, or holds a NaN, goes through the standard library.
template <class T, class Rule>
HWY_NOINLINE void within(T low, T high, const Instruction& in, T* registers, int points,
                         const Rule& rule) {
    const hn::ScalableTag<T> d;
    const auto lanes = static_cast<int>(hn::Lanes(d));
    const Instruction local = in;
    for (int i = 0; i < points; i += lanes) {
        const auto a = hn::Load(d, registers + local.a.offset + i * local.a.step);
        if (HWY_LIKELY(
                hn::AllTrue(d, hn::And(hn::Ge(a, hn::Set(d, low)), hn::Le(a, hn::Set(d, high)))))) {
            const auto b = hn::Load(d, registers + local.b.offset + i * local.b.step);
            hn::Store(rule(a, b), d, registers + local.target + i);
        } else {
            one_by_one(in, registers, i, i + lanes);
        }
    }
}

template <class T> void run_function(const Instruction& in, T* registers, int points) {
    const hn::ScalableTag<T> d;
    using V = hn::Vec<decltype(d)>;
    constexpr T huge = std::numeric_limits<T>::max();
    constexpr T tiny = std::numeric_limits<T>::min();
    constexpr T exponent = sizeof(T) == 4 ? 87 : 700;
    constexpr T angle = 39000;
    const auto over = [&](T low, T high, const auto& rule)
                          HWY_ATTR { within(low, high, in, registers, points, rule); };
    switch (in.op) {
    case Op::exp: return over(-huge, exponent, [d](V a, V) HWY_ATTR { return hn::Exp(d, a); });
    case Op::log: return over(tiny, huge, [d](V a, V) HWY_ATTR { return hn::Log(d, a); });
    case Op::sin: return over(-angle, angle, [d](V a, V) HWY_ATTR { return hn::Sin(d, a); });
    case Op::cos: return over(-angle, angle, [d](V a, V) HWY_ATTR { return hn::Cos(d, a); });
    case Op::tan:
        return over(-angle, angle,
                    [d](V a, V) HWY_ATTR { return hn::Div(hn::Sin(d, a), hn::Cos(d, a)); });
    case Op::asin: return over(-1, 1, [d](V a, V) HWY_ATTR { return hn::Asin(d, a); });
    case Op::acos: return over(-1, 1, [d](V a, V) HWY_ATTR { return hn::Acos(d, a); });
    case Op::atan: return over(-huge, huge, [d](V a, V) HWY_ATTR { return hn::Atan(d, a); });
    case Op::sinh:
        return over(-exponent, exponent, [d](V a, V) HWY_ATTR { return hn::Sinh(d, a); });
    case Op::cosh:
        return over(-exponent, exponent, [d](V a, V) HWY_ATTR {
            const V half = hn::Set(d, T{0.5});
            const V growing = hn::Exp(d, hn::Abs(a));
            return hn::MulAdd(half, growing, hn::Div(half, growing));
        });
    case Op::tanh: return over(-huge, huge, [d](V a, V) HWY_ATTR { return hn::Tanh(d, a); });
    case Op::atan2: return over(-huge, huge, [d](V a, V b) HWY_ATTR { return hn::Atan2(d, a, b); });
    case Op::pow:
        return over(tiny, huge, [d](V a, V b) HWY_ATTR {
            const V power = hn::Mul(b, hn::Log(d, a));
            return hn::IfThenElse(hn::Le(power, hn::Set(d, exponent + 1)), hn::Exp(d, power),
                                  hn::Mul(power, hn::Inf(d)));
        });
    default: one_by_one(in, registers, 0, points);
    }
}

template <class T> HWY_INLINE void run_one(const Instruction& in, T* registers, int points) {
    const hn::ScalableTag<T> d;
    using V = hn::Vec<decltype(d)>;
    const auto each = [&](const auto& rule) HWY_ATTR { arithmetic(in, registers, points, rule); };
    const auto truth = [d](auto mask)
                           HWY_ATTR { return hn::IfThenElseZero(mask, hn::Set(d, T{1})); };
    switch (in.fused) {
    case Instruction::Fused::product_plus:
        return each([](V a, V b, V c) HWY_ATTR { return hn::MulAdd(a, b, c); });
    case Instruction::Fused::product_minus:
        return each([](V a, V b, V c) HWY_ATTR { return hn::MulSub(a, b, c); });
    case Instruction::Fused::minus_product:
        return each([](V a, V b, V c) HWY_ATTR { return hn::NegMulAdd(a, b, c); });
    case Instruction::Fused::none: break;
    }
    switch (in.op) {
    case Op::symbol: return each([](V a, V, V) HWY_ATTR { return a; });
    case Op::negate: return each([](V a, V, V) HWY_ATTR { return hn::Neg(a); });
    case Op::abs: return each([](V a, V, V) HWY_ATTR { return hn::Abs(a); });
    case Op::floor: return each([](V a, V, V) HWY_ATTR { return hn::Floor(a); });
    case Op::sqrt: return each([](V a, V, V) HWY_ATTR { return hn::Sqrt(a); });
    case Op::add: return each([](V a, V b, V) HWY_ATTR { return hn::Add(a, b); });
    case Op::subtract: return each([](V a, V b, V) HWY_ATTR { return hn::Sub(a, b); });
    case Op::multiply: return each([](V a, V b, V) HWY_ATTR { return hn::Mul(a, b); });
    case Op::divide: return each([](V a, V b, V) HWY_ATTR { return hn::Div(a, b); });
    case Op::min:
        return each([](V a, V b, V) HWY_ATTR {
            return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
        });
    case Op::max:
        return each([](V a, V b, V) HWY_ATTR {
            return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
        });
    case Op::less: return each([&](V a, V b, V) HWY_ATTR { return truth(hn::Lt(a, b)); });
    case Op::less_equal: return each([&](V a, V b, V) HWY_ATTR { return truth(hn::Le(a, b)); });
    case Op::equal: return each([&](V a, V b, V) HWY_ATTR { return truth(hn::Eq(a, b)); });
    case Op::select:
        return each([d](V a, V b, V c)
                        HWY_ATTR { return hn::IfThenElse(hn::Eq(a, hn::Zero(d)), c, b); });
    default: run_function(in, registers, points);
    }
}

template <class T> void run(std::span<const Instruction> code, T* registers, int points) {
    for (const Instruction& instruction : code) {
        run_one(instruction, registers, points);
    }
}

} // namespace iganet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
