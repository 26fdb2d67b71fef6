#pragma once

#include "iganet/backend/grid_plan.h"
#include "iganet/backend/simd/block_code.h"
#include "iganet/backend/simd/tables.h"

namespace iganet {

/// Where the numbers of one case are.
template <class T> struct CaseArrays {
    const T* parameters = nullptr;
    std::vector<const T*> splines; ///< by root of the evaluation
    const T* stored_in = nullptr;
    T* stored_out = nullptr;
    /// By root of the integration: the sums to add to, from function `sums_from` of the last axis.
    std::vector<T*> sums;
    std::vector<int> sums_from;
};

/// Runs a GridPlan on one thread. It cuts the grid into tiles and takes each through all steps
/// while it is in cache; the last axis is fused with the expressions, a block of points at a time.
template <class T> class TileKernel {
public:
    explicit TileKernel(const GridSpec& spec);

    [[nodiscard]] const GridPlan& plan() const { return plan_; }

    /// Does the points [begin, end) of the last axis.
    void run(const CaseArrays<T>& arrays, int begin, int end) const;

private:
    /// A forest with its tables packed and its arrays placed in the scratch memory.
    struct Layout {
        std::vector<std::vector<PackedBand<T>>> tables; ///< [level][node]
        std::vector<std::vector<std::int64_t>> offsets; ///< [level][node], but for the last level
    };

    class Tile;

    Layout lay_out(const Forest& forest, bool transposed);

    GridPlan plan_;
    cpu::Kernels<T> kernels_;
    int block_;
    BlockCode code_;
    std::vector<int> input_leaves_; ///< for each input of the code; -1 for a stored array
    int stored_inputs_ = 0;
    std::vector<int> tile_; ///< points along each axis
    std::int64_t scratch_size_;
    Layout evaluation_;
    Layout integration_;
};

extern template class TileKernel<float>;
extern template class TileKernel<double>;

} // namespace iganet
