#pragma once

#include <algorithm>

#include "cpu/kernels.h"
#include "iganet/spline/band_matrix.h"

namespace iganet {

/// A band matrix laid out for the CPU kernels, with `lanes` rows side by side.
template <class T> class PackedBand {
public:
    PackedBand(const BandMatrix& matrix, int lanes) {
        const int blocks = (matrix.rows() + lanes - 1) / lanes;
        // Lanes past the end repeat the last row, so that they hold harmless numbers.
        const auto row_of = [&](int block, int lane) {
            return std::min(block * lanes + lane, matrix.rows() - 1);
        };
        for (int block = 0; block < blocks; ++block) {
            first_.push_back(matrix.first[row_of(block, 0)]);
            last_.push_back(matrix.last[row_of(block, lanes - 1)]);
            width_ = std::max(width_, last_.back() - first_.back());
        }
        values_.reserve(static_cast<std::size_t>(blocks) * width_ * lanes);
        for (int block = 0; block < blocks; ++block) {
            for (int i = 0; i < width_ * lanes; ++i) {
                values_.push_back(
                    static_cast<T>(matrix.at(row_of(block, i % lanes), first_[block] + i / lanes)));
            }
        }
    }

    [[nodiscard]] cpu::Band<T> view() const {
        return {first_.data(), last_.data(), values_.data(), width_};
    }

private:
    std::vector<int> first_;
    std::vector<int> last_;
    std::vector<T> values_;
    int width_ = 0;
};

} // namespace iganet
