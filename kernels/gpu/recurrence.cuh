// One case in each thread repeats step(). It needs `variables` and `columns` too.

constexpr int row_packs = parts_of(columns, Pack::size);
constexpr int unrolled = variables < 8 ? 16 : 2;

/// `state` is [variable, case]. All threads read the same row of `table`, which one load serves.
extern "C" __global__ void __launch_bounds__(threads)
    kernel(Offset cases, Offset steps, real* __restrict__ state, const Pack* __restrict__ table) {
    const Offset own = Offset(blockIdx.x) * threads + threadIdx.x;
    if (own >= cases) {
        return;
    }
    real x[variables];
#pragma unroll
    for (int i = 0; i < variables; ++i) {
        x[i] = state[i * cases + own];
    }
    if constexpr (columns == 0) {
        for (Offset i = 0; i < steps && step(x, 0); ++i) {
        }
    } else {
#pragma unroll unrolled
        for (int i = 0; i < int(steps); ++i) {
            if (!step(x, Numbers<larger(columns, 1)>(table + Offset(i) * row_packs))) {
                break;
            }
        }
    }
#pragma unroll
    for (int i = 0; i < variables; ++i) {
        state[i * cases + own] = x[i];
    }
}
