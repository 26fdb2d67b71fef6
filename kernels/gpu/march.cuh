// The parts of a grid kernel. A block takes a tile across the last axis, for `lanes` cases, and
// marches through a chunk of the rows along it. A thread has one point of the tile, and holds in
// registers what the functions that live on its row need.
//
// Given before: axes, lanes, and points(axis) and tile_points(axis) for the axes of a tile.

constexpr int last_axis = axes - 1;

/// Where a thread works. One that is past the end repeats the last point or case.
struct Place {
    int tile[axes]; ///< along the last axis, the chunk
    int point[last_axis];
    int chunks;
    int begin; ///< of the rows
    int end;
    int inner = 0; ///< the point's position within a row
    Offset first_case;
    Offset index; ///< the case
    bool active = true;

    __device__ Place(Offset cases, int chunk_rows) {
        unsigned block = blockIdx.x;
        unsigned thread = threadIdx.x;
        int stride = 1;
#pragma unroll
        for (int axis = 0; axis < last_axis; ++axis) {
            const unsigned tiles = parts_of(points(axis), tile_points(axis));
            tile[axis] = block % tiles;
            const int wanted = tile[axis] * tile_points(axis) + thread % tile_points(axis);
            point[axis] = smaller(wanted, points(axis) - 1);
            active = active && wanted < points(axis);
            inner += point[axis] * stride;
            stride *= points(axis);
            block /= tiles;
            thread /= tile_points(axis);
        }
        chunks = parts_of(points(last_axis), chunk_rows);
        tile[last_axis] = block % chunks;
        begin = tile[last_axis] * chunk_rows;
        end = smaller(begin + chunk_rows, points(last_axis));
        first_case = Offset(block / chunks) * lanes;
        index = smaller(first_case + thread, cases - 1);
        active = active && thread < lanes && first_case + thread < cases;
    }
};

/// Asks for the records of the rows that come next, a line of the cache for each thread.
template <int row_packs> __device__ void prefetch_rows(const real* values, int row) {
    const Offset pack = Offset(row) * row_packs + 8 * threadIdx.x;
    if (threadIdx.x <= row_packs && pack < Offset(points(last_axis)) * row_packs) {
        prefetch(values + pack * Pack::size);
    }
}

/// The coefficients of the `width` functions that live on a row. If `differenced`, all but the
/// newest are kept as steps to the next: the functions sum to 1, so that saves a product.
template <int width, bool differenced> struct Window {
    real v[width] = {};

    __device__ void push(real next) {
        if (differenced) {
            v[width - 1] = next - v[width - 1];
        }
#pragma unroll
        for (int k = 0; k + 1 < width; ++k) {
            v[k] = v[k + 1];
        }
        v[width - 1] = next;
    }

    template <bool derivative> __device__ real at(const Pack* row) const {
        const Numbers<width> factors(row);
        const bool from_newest = differenced && !derivative;
        real sum = from_newest ? v[width - 1] : factors[0] * v[0];
#pragma unroll
        for (int k = from_newest ? 0 : 1; k < width - differenced; ++k) {
            sum += factors[k] * v[k];
        }
        return sum;
    }
};

/// The sums so far of the `width` test functions that live on a row.
template <int width> struct Sums {
    real v[width] = {};

    __device__ void add(const Pack* row, real value) {
        const Numbers<width> factors(row);
#pragma unroll
        for (int k = 0; k < width; ++k) {
            v[k] += factors[k] * value;
        }
    }

    __device__ real pop() {
        const real oldest = v[0];
#pragma unroll
        for (int k = 0; k + 1 < width; ++k) {
            v[k] = v[k + 1];
        }
        v[width - 1] = 0;
        return oldest;
    }
};

/// Function number `local` of those that a tile meets along an axis, if it meets that many.
template <int axis, int width> struct TileFunction {
    int first_point;
    int end_point;
    int function;
    bool met;
    int slot; ///< as in GatherAxis

    /// `band` has the first function of each point.
    __device__ TileFunction(int local, const Place& place, const int* band)
        : first_point(place.tile[axis] * tile_points(axis)),
          end_point(smaller(first_point + tile_points(axis), points(axis))),
          function(band[first_point] + local), met(function < band[end_point - 1] + width),
          slot(function + place.tile[axis] * width) {}
};

/// Entry `i` of the step [outer, point, inner] -> [outer, function, inner] along one axis of a
/// tile, which meets at most `most` of the `size` functions.
template <int axis, int width, int inner, int most, int size>
struct TileSum : TileFunction<axis, width> {
    unsigned outer;
    int begin = 0; ///< within the function's points
    int end = 0;
    int source = 0; ///< where the function's first point would be

    /// `support` has the first point of each function, and then the end of each.
    __device__ TileSum(unsigned i, const Place& place, const int* band, const int* support)
        : TileFunction<axis, width>(i / inner % most, place, band), outer(i / (inner * most)) {
        if (this->met) {
            const int start = support[this->function];
            begin = larger(this->first_point, start) - start;
            end = smaller(this->end_point, support[size + this->function]) - start;
            source = (int(outer) * tile_points(axis) + start - this->first_point) * inner +
                     int(i % inner);
        }
    }
};
