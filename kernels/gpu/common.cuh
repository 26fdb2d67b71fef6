// The start of every kernel, after its type `real` and its count of `threads`. The .cuh files are
// text for the run-time compiler, so they include nothing.

typedef long long Offset;

/// The most that a thread loads with one instruction.
struct alignas(16) Pack {
    static constexpr int size = 16 / sizeof(real);
    real v[size];
};

extern __shared__ Pack shared_packs[];

template <class T> __device__ constexpr T smaller(T a, T b) { return a < b ? a : b; }

template <class T> __device__ constexpr T larger(T a, T b) { return a > b ? a : b; }

__device__ constexpr int parts_of(int whole, int part) { return (whole + part - 1) / part; }

/// Numbers in registers, read from packs that lie `stride` apart.
template <int size> struct Numbers {
    Pack packs[parts_of(size, Pack::size)];

    __device__ explicit Numbers(const Pack* from, int stride = 1) {
#pragma unroll
        for (int i = 0; i < parts_of(size, Pack::size); ++i) {
            packs[i] = from[i * stride];
        }
    }

    __device__ real operator[](int i) const { return packs[i / Pack::size].v[i % Pack::size]; }
};

#ifdef __CUDA_ARCH__

__device__ inline void prefetch(const real* address) {
    asm volatile("prefetch.global.L1 [%0];" : : "l"(address));
}

// The compiler's own division branches to a routine for subnormal numbers, and no instruction can
// be moved across that branch. These take subnormal divisors for zero, and differ in little else.

__device__ inline float divide(float a, float b) {
    float rough;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(b));
    const float guess = a * rough;
    const float better = fmaf(fmaf(-b, guess, a), rough, guess);
    return better == better ? better : guess;
}

__device__ inline double divide(double a, double b) {
    double rough;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(b));
    const double miss = fma(-b, rough, 1.0);
    const double reciprocal = fma(rough, fma(miss, miss, miss), rough);
    const double guess = a * reciprocal;
    const double better = fma(fma(-b, guess, a), reciprocal, guess);
    return better == better ? better : a * rough;
}

#else

__device__ inline void prefetch(const real* /*address*/) {}

__device__ inline real divide(real a, real b) { return a / b; }

#endif
