// The product with a matrix of short compressed rows: one row of one case in each thread.

extern "C" __global__ void __launch_bounds__(threads)
    kernel(Offset cases, Offset rows, const int* __restrict__ starts,
           const int* __restrict__ columns, const real* __restrict__ values,
           const real* __restrict__ x, Offset stride, real* __restrict__ y) {
    const Offset thread = Offset(blockIdx.x) * threads + threadIdx.x;
    if (thread >= cases * rows) {
        return;
    }
    const Offset row = thread % rows;
    x += thread / rows * stride;
    real sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) {
        sum += values[k] * x[columns[k]];
    }
    y[thread] = sum;
}
