// A spline at scattered points. Random points make the banks of shared memory collide, and that,
// not arithmetic, is the limit. Eight threads load a pack each at once if the packs' positions
// differ modulo 8. So tables are kept in several copies side by side, and neighbouring threads take
// the `ring` lines of their coefficients in different orders.
//
// Given before: axes, size(axis), Axis<axis>, ring, table_packs and bucket_count; table_copies and
// line_copies, each 0 for what stays in the device's memory; and the type Bucket.

constexpr int points_at_once = sizeof(real) * axes <= 8 ? 4 : (sizeof(real) * axes <= 16 ? 2 : 1);
constexpr int table_stride = table_copies > 0 ? table_copies : 1;

struct alignas(axes % 2 == 0 ? 2 * sizeof(real) : sizeof(real)) Point {
    real t[axes];
};

/// A NaN gives 0.
__device__ inline int clamped(real x, int last) { return int(fmin(fmax(x, real(0)), real(last))); }

/// The functions that live at a point along one axis.
template <int axis> struct Functions {
    typedef Axis<axis> A;
    real v[A::degree + 1];
    int first;

    __device__ Functions(real t, const Pack* tables, const Bucket* buckets) {
        if (axis >= axes) {
            v[0] = 1;
            first = 0;
            return;
        }
        const real x = (t - A::low) * A::scale;
        const int part = clamped(x, A::parts - 1);
        constexpr int stride = A::shapes * table_stride;
        const Pack* records = tables + A::records * table_stride;
        if constexpr (A::uniform) {
            first = part;
            const real r = real(part + 1) - x;
            // Only the elements near the ends differ from the others. A branch for them costs
            // instructions, and reading for all costs loads, so the axes take turns.
            if (axis % 2 == 0 || part < A::degree || part + A::degree >= A::parts) {
                const int shape = larger(smaller(part, A::degree), part - (A::parts - A::shapes));
                evaluate(Record(records + shape * table_stride, stride), 0, r);
            } else {
                evaluate(A(), 0, r);
            }
        } else {
            // A record starts with the right end and the reciprocal of the length.
            int element = buckets[A::buckets + part];
            Record record(records + element * table_stride, stride);
            while (t >= record[0] && element + 1 < A::shapes) {
                record = Record(records + ++element * table_stride, stride);
            }
            first = A::has_repeats ? int(record[A::numbers - 1]) : element;
            evaluate(record, 2, (record[0] - t) * record[1]);
        }
    }

    typedef Numbers<A::numbers> Record;

    /// From the numbers of shape_on() in scattered.cpp, which start at `from`.
    template <class Table> __device__ void evaluate(const Table& table, int from, real r) {
        constexpr int rest = A::degree < 2 ? A::degree : A::degree - 1;
        v[rest] = A::sum;
#pragma unroll
        for (int f = 0; f <= A::degree; ++f) {
            if (f == rest) {
                continue;
            }
            const bool is_end = f == 0 || f == A::degree;
            const int last = from + (is_end ? smaller(f, 1) : 1 + f * (A::power + 1));
            v[f] = table[last];
#pragma unroll
            for (int power = 1; power <= A::power; ++power) {
                v[f] = is_end ? v[f] * (f == 0 ? r : 1 - r)
                              : v[f] * (real(0.5f) - r) + table[last - power];
            }
            v[rest] -= v[f];
        }
    }

    /// Entry k takes what entry (k + by) % ring had.
    __device__ void rotate(int by) {
#pragma unroll
        for (int bit = 1; bit < ring; bit *= 2) {
            real turned[ring];
#pragma unroll
            for (int k = 0; k < ring; ++k) {
                turned[k] = by & bit ? v[(k + bit) % ring] : v[k];
            }
#pragma unroll
            for (int k = 0; k < ring; ++k) {
                v[k] = turned[k];
            }
        }
    }
};

/// The coefficients as lines along the first axis. In shared memory each is kept in a pack with
/// those that follow it, as [plane, function, line, copy].
struct Lines {
    static constexpr int count = parts_of(size(1), ring) * ring;
    static constexpr int copies = larger(line_copies, 1);
    static constexpr int packs = size(3) * size(2) * size(0) * count * line_copies;

    const real* given;
    Pack* staged;

    __device__ void stage() const {
#pragma unroll 4
        for (int i = threadIdx.x; i < packs; i += threads) {
            // In this order both the reads and the writes of a warp lie close together.
            const int x = i / (ring * copies) % size(0);
            const int rest = i / (ring * copies) / size(0) * ring + i / copies % ring;
            const int y = rest % count;
            const int plane = rest / count;
            Pack pack;
#pragma unroll
            for (int k = 0; k < Pack::size; ++k) {
                pack.v[k] = y < size(1) && x + k < size(0)
                                ? given[(plane * size(1) + y) * size(0) + x + k]
                                : real(0);
            }
            staged[((plane * size(0) + x) * count + y) * copies + i % copies] = pack;
        }
    }

    /// The sum along line y + k.
    __device__ real along(const Functions<0>& b, int y, int k, int plane) const {
        if (line_copies == 0) {
            return combine(b, given + (Offset(plane) * size(1) + y + k) * size(0) + b.first);
        }
        const Pack* corner =
            staged + (((plane * size(0) + b.first) * count + y) * copies + threadIdx.x % copies);
        return combine(
            b, Numbers<Axis<0>::degree + 1>(corner + k * copies, Pack::size * count * copies));
    }

    template <class Line> __device__ static real combine(const Functions<0>& b, const Line& line) {
        real sum = b.v[0] * line[0];
#pragma unroll
        for (int k = 1; k <= Axis<0>::degree; ++k) {
            sum += b.v[k] * line[k];
        }
        return sum;
    }
};

/// Axes that the spline lacks have one function of degree 0.
__device__ inline real evaluate(const Point& point, const Lines& lines, const Pack* tables,
                                const Bucket* buckets) {
    const auto t = [&](int axis) { return axis < axes ? point.t[axis % axes] : real(0); };
    const Functions<0> b0(t(0), tables, buckets);
    Functions<1> b1(t(1), tables, buckets);
    const Functions<2> b2(t(2), tables, buckets);
    const Functions<3> b3(t(3), tables, buckets);
    const unsigned turn = (threadIdx.x / Lines::copies - b1.first) % ring;
    b1.rotate(turn);
    real total = 0;
#pragma unroll
    for (int k3 = 0; k3 <= Axis<3>::degree; ++k3) {
#pragma unroll
        for (int k2 = 0; k2 <= Axis<2>::degree; ++k2) {
            const int plane = (b3.first + k3) * size(2) + b2.first + k2;
            real sum = 0;
#pragma unroll
            for (int k = 0; k <= Axis<1>::degree; ++k) {
                sum += b1.v[k] * lines.along(b0, b1.first, ring > 1 ? (turn + k) % ring : k, plane);
            }
            total = axes > 2 ? total + sum * (b2.v[k2] * b3.v[k3]) : sum;
        }
    }
    return total;
}

/// Each spline has `blocks` blocks, which stay until its points are done.
extern "C" __global__ void __launch_bounds__(threads)
    kernel(Offset count, int blocks, const Point* __restrict__ points, Offset point_stride,
           const real* __restrict__ coefficients, Offset coefficient_stride,
           const Pack* __restrict__ tables, const Bucket* __restrict__ buckets,
           real* __restrict__ values) {
    const Offset spline = blockIdx.x / blocks;
    const Lines lines{coefficients + spline * coefficient_stride, shared_packs};
    Pack* own_tables = shared_packs + Lines::packs;
    Bucket* own_buckets = reinterpret_cast<Bucket*>(own_tables + table_packs * table_copies);
    if (table_copies > 0) {
        lines.stage();
        for (int i = threadIdx.x; i < table_packs * table_copies; i += threads) {
            own_tables[i] = tables[i / table_stride];
        }
        for (int i = threadIdx.x; i < bucket_count; i += threads) {
            own_buckets[i] = buckets[i];
        }
        __syncthreads();
    }
    const auto value_at = [&](const Point& point) {
        return table_copies > 0
                   ? evaluate(point, lines, own_tables + threadIdx.x % table_stride, own_buckets)
                   : evaluate(point, lines, tables, buckets);
    };
    points += spline * point_stride;
    values += spline * count;

    // Whole rounds load their next points while they work, and check no bounds.
    constexpr int round = threads * points_at_once;
    const Offset whole = count / round * round;
    const Offset step = Offset(blocks) * round;
    Offset i = Offset(blockIdx.x % blocks) * round + threadIdx.x;
    Point next[points_at_once];
    const auto fetch = [&](Offset from) {
#pragma unroll
        for (int k = 0; k < points_at_once; ++k) {
            next[k] = from < whole ? points[from + k * threads] : Point{};
        }
    };
    for (fetch(i); i < whole; i += step) {
        Point now[points_at_once];
#pragma unroll
        for (int k = 0; k < points_at_once; ++k) {
            now[k] = next[k];
        }
        fetch(i + step);
#pragma unroll
        for (int k = 0; k < points_at_once; ++k) {
            values[i + k * threads] = value_at(now[k]);
        }
    }
#pragma unroll 1
    for (; i < count; i += threads) {
        values[i] = value_at(points[i]);
    }
}
