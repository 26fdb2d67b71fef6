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
