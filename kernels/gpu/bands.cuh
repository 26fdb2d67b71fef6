// Gaussian elimination of one band system in each thread, laid out as BandShape says. It needs
// `rows` and `half_width`.

constexpr int width = 2 * half_width + 1;

__device__ inline void factor(real* bands, Offset stride) {
    for (int i = 0; i < rows; ++i) {
        real row[width];
        for (int j = 0; j < width; ++j) {
            row[j] = bands[(Offset(i) * width + j) * stride];
        }
        for (int k = 0; k < half_width; ++k) {
            if (i - half_width + k >= 0) {
                const real* pivot =
                    bands + (Offset(i - half_width + k) * width + half_width) * stride;
                row[k] *= pivot[0];
                for (int j = 1; j <= half_width; ++j) {
                    row[k + j] -= row[k] * pivot[j * stride];
                }
            }
        }
        row[half_width] = divide(real(1), row[half_width]);
        for (int j = 0; j < width; ++j) {
            bands[(Offset(i) * width + j) * stride] = row[j];
        }
    }
}

/// Down the rows for a `direction` of 1, and up for -1. The latest results stay in registers.
template <int direction>
__device__ inline void substitute(const real* __restrict__ bands, real* __restrict__ x,
                                  Offset stride) {
    real latest[half_width + 1] = {};
    for (int done = 0; done < rows; ++done) {
        const Offset i = direction > 0 ? done : rows - 1 - done;
        const real* diagonal = bands + (i * width + half_width) * stride;
        real sum = x[i * stride];
        for (int k = half_width; k > 0; --k) {
            latest[k] = latest[k - 1];
            sum -= diagonal[-direction * k * stride] * latest[k];
        }
        x[i * stride] = latest[0] = direction > 0 ? sum : sum * diagonal[0];
    }
}

/// Solves for `x` or, if there is none, factors.
extern "C" __global__ void __launch_bounds__(threads)
    kernel(Offset cases, Offset systems, real* bands, real* x) {
    const Offset thread = Offset(blockIdx.x) * threads + threadIdx.x;
    if (thread >= cases * systems) {
        return;
    }
    const Offset before = thread / systems * rows * systems;
    bands += before * width + thread % systems;
    if (x == nullptr) {
        factor(bands, systems);
    } else {
        substitute<1>(bands, x + before + thread % systems, systems);
        substitute<-1>(bands, x + before + thread % systems, systems);
    }
}
