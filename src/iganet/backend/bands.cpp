#include "iganet/backend/bands.h"

namespace iganet {

BandSolver library_band_solver(const BandShape& shape) {
    const std::int64_t rows = shape.rows;
    const std::int64_t half = shape.half;
    const auto entries = [half](const at::Tensor& bands, std::int64_t row, std::int64_t column,
                                std::int64_t size) {
        return bands.narrow(1, row * 2 * half + column + half, size);
    };
    const auto factor = [=](const at::Tensor& bands) {
        for (std::int64_t i = 0; i < rows; ++i) {
            for (std::int64_t k = std::max<std::int64_t>(0, i - half); k < i; ++k) {
                const at::Tensor share = entries(bands, i, k, 1).mul_(entries(bands, k, k, 1));
                entries(bands, i, k + 1, half).sub_(share * entries(bands, k, k + 1, half));
            }
            entries(bands, i, i, 1).reciprocal_();
        }
    };
    const auto solve = [=](const at::Tensor& bands, const at::Tensor& x) {
        const auto eliminate = [&](std::int64_t row, std::int64_t first, std::int64_t last) {
            return x.narrow(1, row, 1).sub_(
                (entries(bands, row, first, last - first) * x.slice(1, first, last)).sum(1, true));
        };
        for (std::int64_t i = 0; i < rows; ++i) {
            eliminate(i, std::max<std::int64_t>(0, i - half), i);
        }
        for (std::int64_t i = rows - 1; i >= 0; --i) {
            eliminate(i, i + 1, std::min(rows, i + 1 + half)).mul_(entries(bands, i, i, 1));
        }
    };
    return {factor, solve};
}

} // namespace iganet
