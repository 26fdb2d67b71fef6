// Adds up what the tiles of a grid kernel have left for each function. A thread takes one, so
// there are no atomics and the sums have one order.

extern "C" __global__ void __launch_bounds__(threads)
    kernel(Offset count, iganet::gpu::Gather layout, const int* __restrict__ bounds,
           const real* __restrict__ partial, real* __restrict__ sums) {
    const Offset i = Offset(blockIdx.x) * threads + threadIdx.x;
    if (i >= count) {
        return;
    }
    int tiles[4];
    Offset steps[4];
    Offset rest = i;
    Offset stride = 1;
#pragma unroll
    for (int a = 0; a < 4; ++a) {
        const iganet::gpu::GatherAxis axis = layout.axes[a];
        tiles[a] = 1;
        steps[a] = stride * axis.width;
        if (axis.support >= 0) {
            const int function = rest % axis.functions;
            const unsigned first = bounds[axis.support + function];
            const unsigned end = bounds[axis.support + axis.functions + function];
            const int tile = first / axis.tile_points;
            tiles[a] = end > first ? (end - 1) / axis.tile_points + 1 - tile : 0;
            partial += function * stride + tile * steps[a];
            rest /= axis.functions;
            stride *= axis.slots;
        }
    }
    partial += rest * stride;
    real sum = 0;
    for (int d = 0; d < tiles[3]; ++d) {
        for (int c = 0; c < tiles[2]; ++c) {
            for (int b = 0; b < tiles[1]; ++b) {
#pragma unroll 1
                for (int a = 0; a < tiles[0]; ++a) {
                    sum += partial[a * steps[0] + b * steps[1] + c * steps[2] + d * steps[3]];
                }
            }
        }
    }
    sums[i] = sum;
}
