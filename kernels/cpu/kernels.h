#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "iganet/base/axes.h"
#include "iganet/formula/op.h"

/// The innermost loops of the CPU back end, compiled for every instruction set that Highway knows
/// and chosen when the program runs. They allocate nothing and start no thread.
namespace iganet::cpu {

/// Arithmetic runs over this many vectors at a time.
inline constexpr int unroll = 4;

/// As BandMatrix.
template <class T> struct Band {
    const int* first;
    const int* last;
    const T* values;
    int width;
};

/// Part of a product with a band matrix: target[row] = sum over column of m[row, column] *
/// source[column], both pointers standing at the start of their range.
template <class T> struct Product {
    Band<T> matrix;
    int row_begin;
    int row_end;
    int column_begin;
    int column_end;
    const T* source;
    std::int64_t source_stride;
    T* target;
    std::int64_t target_stride;
    int count; ///< of lines, or of numbers in a slice
    bool accumulate;
};

/// One operation on registers, each a block of points.
struct Instruction {
    /// How a product of the first two operands meets the third; `op` counts only for `none`.
    enum class Fused : std::uint8_t { none, product_plus, product_minus, minus_product };

    struct Operand {
        int offset = 0;
        /// 0 for a number that is the same at all points, held in `unroll` vectors; else 1.
        int step = 0;
    };

    Op op{}; ///< Op::symbol copies
    Fused fused{};
    int target = 0;
    Operand a;
    Operand b;
    Operand c;
};

template <class T> struct ScatteredElement {
    T right_end; ///< NaN for the last, so that no point compares as past it
    T middle;
    T reciprocal;        ///< of its length
    std::int64_t offset; ///< of its first function among the coefficients
};

/// How far the element of a point can be from the one that its bucket names.
enum class ElementSearch : std::uint8_t { bucket_is_element, one_step, many_steps };

/// As PiecewiseBasis.
template <class T> struct ScatteredAxis {
    int degree;
    std::int64_t stride; ///< between coefficients
    ElementSearch search;
    T low;
    T buckets_per_unit;
    T last_bucket;
    const int* buckets;
    const ScatteredElement<T>* elements;
    const T* polynomials;
};

template <class T> struct ScatteredSpline {
    int axis_count;
    std::array<ScatteredAxis<T>, max_axes> axes;
    const T* coefficients;
};

template <class T> struct Kernels {
    int lanes;

    /// The product along the fastest axis, for `count` lines a stride apart. Here a row of the
    /// matrix stands for `lanes` rows, and an entry is a vector; row_begin is a multiple of
    /// `lanes`. Unless it accumulates, it writes whole vectors.
    void (*along_lines)(const Product<T>&);

    /// The product along a slower axis, whose slices lie a stride apart and hold whole vectors.
    void (*across_slices)(const Product<T>&);

    /// Runs code on `points` points. Each register has room for a multiple of `unroll` vectors.
    void (*run)(std::span<const Instruction> code, T* registers, int points);

    /// Evaluates a spline at `count` points [point, axis].
    void (*scattered)(const ScatteredSpline<T>&, const T* points, T* values, std::int64_t count);
};

template <class T> Kernels<T> kernels();
template <> Kernels<float> kernels();
template <> Kernels<double> kernels();

/// A layer of a Pipeline that sums terms, with a case in each lane. Slots lie `stride` apart.
struct LayerCall {
    const double* in;
    int inputs;
    double* out;
    int outputs;
    const double* weights; ///< [term, output]
    int terms;
    std::ptrdiff_t stride;
    int cases; ///< it writes whole vectors
};

/// Where the two parts of a term of Pipeline::Products lie: in a stack of vectors, and from `in`.
struct ProductOffsets {
    int parent;
    int factor;
};

struct LayerKernels {
    void (*dense)(const LayerCall&);
    void (*radial)(const LayerCall&, const double* centres);
    void (*products)(const LayerCall&, const ProductOffsets* offsets, double* stack);
};

LayerKernels layer_kernels();

/// The instruction set that kernels() picks, such as "AVX2".
const char* instruction_set();

} // namespace iganet::cpu
