// Dense products along each axis of one case in turn, in the shared memory of one block. A stage
// takes [line, column] to [row, line], so the next axis becomes the fastest.
//
// Given before: matrix_units (0 for none, 1 for tf32, 2 for bf16), and warp.

/// The distance between lines in shared memory that keeps a warp's reads in separate banks.
__device__ constexpr int padded(int length) {
    return matrix_units > 0 ? (length + 3) / 8 * 8 + 4 : length | 1;
}

__device__ constexpr int padded_position(unsigned i, unsigned length) {
    return i / length * padded(length) + i % length;
}

template <int size, int columns> __device__ void load_case(const real* from, real* to) {
#pragma unroll 8
    for (int i = threadIdx.x; i < size; i += threads) {
        to[padded_position(i, columns)] = from[i];
    }
}

/// Where a stage's results go: to lines of `columns` in shared memory, or if that is 0, to the
/// device's memory.
template <int columns, bool divided> struct Target {
    real* data;
    const real* divisors;

    __device__ void put(int i, real value) const {
        data[columns > 0 ? padded_position(i, columns) : i] =
            divided ? divide(value, divisors[i]) : value;
    }
};

/// `matrix` is [column, row], filled with zeros to a multiple of 8 columns and of 16 rows.
template <int rows, int columns, int lines, class Results>
__device__ void multiply_in_threads(const real* matrix, const real* x, const Results& results) {
    // Loads, not products, are the limit, so a thread takes a tile near to a square.
    constexpr int height = parts_of(lines, 4) * parts_of(rows, 8) >= threads ? 8 : 4;
    constexpr int share = 4;
    constexpr int groups = parts_of(lines, share);
    for (unsigned i = threadIdx.x; i < groups * parts_of(rows, height); i += threads) {
        const int row = i / groups * height;
        const int line = i % groups;
        real sums[share][height] = {};
#pragma unroll 4
        for (int k = 0; k < columns; ++k) {
            const Numbers<height> factors(
                reinterpret_cast<const Pack*>(matrix + k * parts_of(rows, 16) * 16 + row));
#pragma unroll
            for (int s = 0; s < share; ++s) {
                const real value = x[smaller(line + s * groups, lines - 1) * padded(columns) + k];
#pragma unroll
                for (int r = 0; r < height; ++r) {
                    sums[s][r] += factors[r] * value;
                }
            }
        }
#pragma unroll
        for (int s = 0; s < share; ++s) {
#pragma unroll
            for (int r = 0; r < height; ++r) {
                if (row + r < rows && line + s * groups < lines) {
                    results.put((row + r) * lines + line + s * groups, sums[s][r]);
                }
            }
        }
    }
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

__device__ inline unsigned as_tf32(float x) {
    unsigned bits;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
    return bits;
}

__device__ inline unsigned as_bf16(float low, float high) {
    unsigned bits;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
}

/// c += a b for 16 rows, 8 columns and 8 lines. Lane 4 g + t has the rows g and g + 8 of a and c,
/// the columns t and t + 4 of a and b, line g of b, and the lines 2 t and 2 t + 1 of c.
__device__ inline void multiply_tiles(const float (&a)[4], const float (&b)[2], float (&c)[4]) {
    if (matrix_units == 1) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
            : "r"(as_tf32(a[0])), "r"(as_tf32(a[1])), "r"(as_tf32(a[2])), "r"(as_tf32(a[3])),
              "r"(as_tf32(b[0])), "r"(as_tf32(b[1])));
    } else {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 "
            "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
            : "r"(as_bf16(a[0], a[2])), "r"(as_bf16(a[1], a[3])), "r"(as_bf16(b[0], b[1])));
    }
}

template <int rows, int columns, int lines, class Results>
__device__ void multiply_in_warps(const real* matrix, const real* x, const Results& results) {
    constexpr int stride = parts_of(rows, 16) * 16;
    constexpr int share = lines * stride >= 16 * threads ? 4 : 2;
    constexpr int groups = parts_of(lines, 8 * share);
    const int g = threadIdx.x % warp / 4;
    const int t = threadIdx.x % 4;
    for (unsigned i = threadIdx.x / warp; i < groups * (stride / 16); i += threads / warp) {
        const int row = i / groups * 16 + g;
        const int first_line = i % groups * 8 * share;
        float sums[share][4] = {};
#pragma unroll 4
        for (int step = 0; step < columns; step += 8) {
            const int k = step + t;
            const real* m = matrix + k * stride + row;
            const float a[4] = {float(m[0]), float(m[8]), float(m[4 * stride]),
                                float(m[4 * stride + 8])};
#pragma unroll
            for (int s = 0; s < share; ++s) {
                const real* line = x + smaller(first_line + 8 * s + g, lines - 1) * padded(columns);
                const float b[2] = {k < columns ? float(line[k]) : 0.0f,
                                    k + 4 < columns ? float(line[k + 4]) : 0.0f};
                multiply_tiles(a, b, sums[s]);
            }
        }
#pragma unroll
        for (int j = 0; j < 4 * share; ++j) {
            const int r = row + j % 4 / 2 * 8;
            const int line = first_line + j / 4 * 8 + 2 * t + j % 2;
            if (r < rows && line < lines) {
                results.put(r * lines + line, sums[j / 4][j % 4]);
            }
        }
    }
}

#else

/// Only NVIDIA's matrix units are programmed here; others are reached through LibTorch.
template <int rows, int columns, int lines, class Results>
__device__ void multiply_in_warps(const real* matrix, const real* x, const Results& results);

#endif

template <int rows, int columns, int lines, class Results>
__device__ void stage(const real* matrix, const real* x, const Results& results) {
    __syncthreads();
    if constexpr (matrix_units > 0) {
        multiply_in_warps<rows, columns, lines>(matrix, x, results);
    } else {
        multiply_in_threads<rows, columns, lines>(matrix, x, results);
    }
}
