#include "cpu/kernels.h"

// clang-format off: Highway needs its headers in this order.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

#include "cpu/interpreter-inl.h"
#include "cpu/layers-inl.h"
#include "cpu/products-inl.h"
#include "cpu/scattered-inl.h"

HWY_BEFORE_NAMESPACE();
namespace iganet::cpu::HWY_NAMESPACE {
namespace {

template <class T> Kernels<T> table() {
    return {static_cast<int>(hn::Lanes(hn::ScalableTag<T>())), along_lines<T>, across_slices<T>,
            run<T>, scattered<T>};
}

Kernels<float> single_table() { return table<float>(); }

Kernels<double> double_table() { return table<double>(); }
LayerKernels layer_table() { return {dense_layer, radial_layer, products_layer}; }

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

} // namespace
} // namespace iganet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace iganet::cpu {

HWY_EXPORT(single_table);
HWY_EXPORT(double_table);
HWY_EXPORT(layer_table);
HWY_EXPORT(target_name);

template <> Kernels<float> kernels() { return HWY_DYNAMIC_DISPATCH(single_table)(); }

template <> Kernels<double> kernels() { return HWY_DYNAMIC_DISPATCH(double_table)(); }

LayerKernels layer_kernels() { return HWY_DYNAMIC_DISPATCH(layer_table)(); }
const char* instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

} // namespace iganet::cpu
#endif
