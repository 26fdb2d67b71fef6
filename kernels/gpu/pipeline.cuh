// One case in each thread goes through run(). It needs `inputs` and `outputs` too.

/// `rows` is [case, input], and `results` [output, case]. All threads of a warp read the same
/// weight, which one load serves.
extern "C" __global__ void __launch_bounds__(threads)
    kernel(Offset cases, const real* __restrict__ rows, real* __restrict__ results) {
    const Offset own = Offset(blockIdx.x) * threads + threadIdx.x;
    if (own >= cases) {
        return;
    }
    real y[outputs];
    run(rows + own * inputs, y);
#pragma unroll
    for (int i = 0; i < outputs; ++i) {
        results[i * cases + own] = y[i];
    }
}
