#include "iganet/backend/simd/bands.h"

#include "iganet/backend/simd/dynamic_schedule.h"

namespace iganet {
namespace {

/// Some neighbouring systems of one case. The innermost loops run over them, for the vectoriser.
/// With `Single` there is one, and those loops vanish.
template <class T, bool Single> struct Systems {
    BandShape shape;
    T* bands;
    T* x;
    std::int64_t several;

    [[nodiscard]] std::int64_t size() const { return Single ? 1 : several; }
    [[nodiscard]] std::int64_t stride() const { return Single ? 1 : shape.systems; }

    [[nodiscard]] T* entry(std::int64_t row, std::int64_t column) const {
        return bands + (row * 2 * shape.half + column + shape.half) * stride();
    }

    void subtract(T* __restrict target, const T* a, const T* b) const {
        for (std::int64_t s = 0; s < size(); ++s) {
            target[s] -= a[s] * b[s];
        }
    }

    void scale(T* __restrict target, const T* factors) const {
        for (std::int64_t s = 0; s < size(); ++s) {
            target[s] *= factors[s];
        }
    }

    void factor() const {
        for (int i = 0; i < shape.rows; ++i) {
            for (int k = std::max(0, i - shape.half); k < i; ++k) {
                scale(entry(i, k), entry(k, k));
                for (int j = k + 1; j <= k + shape.half; ++j) {
                    subtract(entry(i, j), entry(i, k), entry(k, j));
                }
            }
            std::transform(entry(i, i), entry(i, i) + size(), entry(i, i),
                           [](T pivot) { return 1 / pivot; });
        }
    }

    void solve() const {
        for (int i = 0; i < shape.rows; ++i) {
            for (int j = std::max(0, i - shape.half); j < i; ++j) {
                subtract(x + i * stride(), entry(i, j), x + j * stride());
            }
        }
        for (int i = shape.rows - 1; i >= 0; --i) {
            for (int j = std::min(shape.rows - 1, i + shape.half); j > i; --j) {
                subtract(x + i * stride(), entry(i, j), x + j * stride());
            }
            scale(x + i * stride(), entry(i, i));
        }
    }
};

/// Solves for `x` or, if that is undefined, factors.
template <class T, bool Single>
void run(const BandShape& shape, const at::Tensor& bands, const at::Tensor& x) {
    constexpr std::int64_t together = 128;
    const std::int64_t pieces = parts_of(shape.systems, together);
    T* const all_bands = bands.data_ptr<T>();
    T* const all_x = x.defined() ? x.data_ptr<T>() : nullptr;
    dynamic_parallel_for(bands.size(0) * pieces, 1, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t task = first; task < last; ++task) {
            const std::int64_t rows = task / pieces * shape.rows * shape.systems;
            const std::int64_t system = task % pieces * together;
            Systems<T, Single> systems{shape, all_bands + rows * shape.width() + system, nullptr,
                                       std::min(together, shape.systems - system)};
            if (all_x == nullptr) {
                systems.factor();
            } else {
                systems.x = all_x + rows + system;
                systems.solve();
            }
        }
    });
}

template <class T> BandSolver solver_in(const BandShape& shape) {
    const auto work = shape.systems == 1 ? run<T, true> : run<T, false>;
    return {[=](const at::Tensor& bands) { work(shape, bands, {}); },
            [=](const at::Tensor& bands, const at::Tensor& x) { work(shape, bands, x); }};
}

} // namespace

BandSolver simd_band_solver(const BandShape& shape, at::ScalarType type) {
    return type == at::kFloat ? solver_in<float>(shape) : solver_in<double>(shape);
}

} // namespace iganet
