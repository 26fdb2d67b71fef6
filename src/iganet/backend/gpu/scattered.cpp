#include "iganet/backend/gpu/scattered.h"

#include <cmath>

#include <fmt/format.h>

#include "iganet/formula/codegen.h"
#include "iganet/spline/piecewise.h"

namespace iganet {
namespace {

constexpr int threads = 512;
constexpr int group = PiecewiseBasis::group;

// Random points make shared memory's banks collide, so what counts is the number of loads. Each
// coefficient is therefore kept with its next three, and tables are read four numbers at a time.
constexpr std::string_view frame = R"(
typedef {real} real;
struct alignas(16) Four {{ real v[4]; }};
constexpr bool staged = {staged};
extern __shared__ __attribute__((aligned(16))) unsigned char shared_memory[];

template <int degree> __device__ inline void horner(const Four* table, int stride, real s, real* values) {{
#pragma unroll
    for (int g = 0; g <= degree / 4; ++g) {{
        Four sum = table[(degree * (degree / 4 + 1) + g) * stride];
#pragma unroll
        for (int power = degree - 1; power >= 0; --power) {{
            const Four next = table[(power * (degree / 4 + 1) + g) * stride];
#pragma unroll
            for (int k = 0; k < 4; ++k) sum.v[k] = sum.v[k] * s + next.v[k];
        }}
#pragma unroll
        for (int k = 0; k < 4; ++k) values[4 * g + k] = sum.v[k];
    }}
}}

__device__ inline int clamped(real x, int last) {{ return x > real(0) ? (x < real(last) ? int(x) : last) : 0; }}

extern "C" __global__ void __launch_bounds__({threads}) points_kernel(
        long long count, const real* __restrict__ points, const real* __restrict__ coefficients,
        const Four* __restrict__ given, const int* __restrict__ buckets, real* __restrict__ values) {{
    Four* shared = reinterpret_cast<Four*>(shared_memory);
    const Four* tables = staged ? shared : given;
    const Four* quads = shared + {table_size};
    if (staged) {{
        for (int i = threadIdx.x; i < {table_size}; i += {threads}) shared[i] = given[i];
        for (int i = threadIdx.x; i < 4 * {staged_functions}; i += {threads}) {{
            const int from = i / 4 + i % 4;
            shared[{table_size} + i / 4].v[i % 4] = from < {staged_functions} ? coefficients[from] : real(0);
        }}
        __syncthreads();
    }}
    const long long step = gridDim.x * {threads}LL;
    long long i = blockIdx.x * {threads}LL + threadIdx.x;
    struct {{ real t[{axes}]; }} now, next = {{}};
    if (i < count) for (int a = 0; a < {axes}; ++a) next.t[a] = points[i * {axes} + a];
    for (; i < count; i += step) {{
        now = next;
        if (i + step < count) for (int a = 0; a < {axes}; ++a) next.t[a] = points[(i + step) * {axes} + a];
        int corner = 0;
{locate}
        real total = 0;
{loops}
        {{
            real line = 0;
#pragma unroll
            for (int g = 0; g <= {degree} / 4; ++g) {{
                const int at = corner + {offset} + 4 * g;
                Four c = {{}};
                if (staged) c = quads[at];
#pragma unroll
                for (int k = 0; k < 4; ++k)
                    if (4 * g + k <= {degree}) line += b0[4 * g + k] * (staged ? c.v[k] : coefficients[at + k]);
            }}
            total += line * {weight};
        }}
        values[i] = total;
    }}
}}
)";

// Only the elements near the ends differ, so all others read one address and do not collide.
constexpr std::string_view locate_uniform = R"(
        real b{axis}[{width}];
        {{
            const real x = (now.t[{axis}] - {low}) * {scale};
            const int e = clamped(x, {last});
            const int shape = e < {degree} ? e : (e + {degree} > {last} ? e - {skipped} : {degree});
            horner<{degree}>(tables + {polynomials} + shape, {shapes}, x - real(e) - real(0.5f), b{axis});
            corner += e * {stride};
        }})";

constexpr std::string_view locate_general = R"(
        real b{axis}[{width}];
        {{
            const real t = now.t[{axis}];
            int e = buckets[{buckets} + clamped((t - {low}) * {scale}, {last})];
            Four span = tables[{spans} + e];
            while (t >= span.v[0]) span = tables[{spans} + ++e];
            horner<{degree}>(tables + {polynomials} + e, {shapes}, (t - span.v[1]) * span.v[2], b{axis});
            corner += int(span.v[3]) * {stride};
        }})";

/// The tables of all axes, and the code that reads them.
struct Axes {
    std::vector<double> tables; ///< in fours
    std::vector<int> buckets = {0};
    std::string locate;
    std::string loops;
    std::string offset = "0";
    std::string weight = "real(1)";

    [[nodiscard]] int fours() const { return count(tables) / group; }

    void add(int axis, const PiecewiseBasis& pieces, std::int64_t stride, bool single) {
        const int spans = fours();
        const int skipped =
            pieces.uniform ? std::max(0, pieces.elements() - 2 * pieces.degree - 1) : 0;
        for (int e = 0; !pieces.uniform && e < pieces.elements(); ++e) {
            // No point compares as past the last element.
            tables.insert(tables.end(),
                          {e + 1 == pieces.elements() ? NAN : pieces.ends[e + 1],
                           (pieces.ends[e] + pieces.ends[e + 1]) / 2, pieces.reciprocal[e],
                           static_cast<double>(pieces.first[e])});
        }
        const int polynomials = fours();
        const int size = (pieces.degree + 1) * pieces.width;
        for (int entry = 0; entry < size; entry += group) {
            for (int shape = 0; shape < pieces.elements() - skipped; ++shape) {
                const auto from = pieces.polynomials.begin() +
                                  (shape <= pieces.degree ? shape : shape + skipped) * size + entry;
                tables.insert(tables.end(), from, from + group);
            }
        }
        const int parts = pieces.uniform ? pieces.elements() : count(pieces.buckets);
        locate += fmt::format(
            fmt::runtime(pieces.uniform ? locate_uniform : locate_general), fmt::arg("axis", axis),
            fmt::arg("width", pieces.width), fmt::arg("degree", pieces.degree),
            fmt::arg("low", literal(pieces.ends.front(), single)),
            fmt::arg("scale", literal(parts / (pieces.ends.back() - pieces.ends.front()), single)),
            fmt::arg("last", parts - 1), fmt::arg("skipped", skipped),
            fmt::arg("shapes", pieces.elements() - skipped), fmt::arg("polynomials", polynomials),
            fmt::arg("spans", spans), fmt::arg("buckets", buckets.size()),
            fmt::arg("stride", stride));
        buckets.insert(buckets.end(), pieces.buckets.begin(), pieces.buckets.end());
        if (axis > 0) {
            loops.insert(0, fmt::format("#pragma unroll\nfor (int k{0} = 0; k{0} <= {1}; ++k{0})\n",
                                        axis, pieces.degree));
            offset += fmt::format(" + k{} * {}", axis, stride);
            weight += fmt::format(" * b{0}[k{0}]", axis);
        }
    }
};

} // namespace

ScatteredKernel gpu_scattered_kernel(const TensorBasis& basis, const Orders& orders,
                                     const at::TensorOptions& options, const Launcher& launcher) {
    const bool single = options.dtype() == at::kFloat;
    Axes axes;
    for (int axis = 0; axis < count(basis); ++axis) {
        const std::vector<int> shape = shape_of(basis);
        axes.add(axis, PiecewiseBasis(basis[axis], orders[axis]),
                 product(std::span(shape).first(axis)), single);
    }
    const Launcher::Limits limits = launcher.limits();
    const std::int64_t bytes = (axes.fours() + size_of(basis)) * group * (single ? 4 : 8);
    const bool staged = bytes <= limits.shared_bytes;
    const Launcher::Launch launch = launcher.load(
        fmt::format(frame, fmt::arg("real", single ? "float" : "double"),
                    fmt::arg("staged", staged), fmt::arg("threads", threads),
                    fmt::arg("table_size", axes.fours()),
                    fmt::arg("staged_functions", staged ? size_of(basis) : 0),
                    fmt::arg("axes", basis.size()), fmt::arg("degree", basis[0].degree()),
                    fmt::arg("locate", axes.locate), fmt::arg("loops", axes.loops),
                    fmt::arg("offset", axes.offset), fmt::arg("weight", axes.weight)),
        threads, staged ? static_cast<int>(bytes) : 0);
    // As many blocks as are resident at once, since each starts by filling its shared memory.
    const std::int64_t resident =
        limits.processors * (staged ? std::min<std::int64_t>(4, limits.shared_bytes / bytes) : 4);
    return [=, tables = to_tensor(axes.tables, {-1}, options),
            buckets = to_tensor(axes.buckets, {-1}, options.dtype(at::kInt))](
               const at::Tensor& coefficients, const at::Tensor& points) {
        std::int64_t size = points.size(0);
        at::Tensor values = at::empty({size}, options);
        auto data = std::to_array({points.data_ptr(), coefficients.data_ptr(), tables.data_ptr(),
                                   buckets.data_ptr(), values.data_ptr()});
        auto arguments =
            std::to_array<void*>({&size, data.data(), &data[1], &data[2], &data[3], &data[4]});
        launch(static_cast<unsigned>(std::clamp<std::int64_t>(size / threads, 1, resident)),
               arguments.data());
        return values;
    };
}

} // namespace iganet
