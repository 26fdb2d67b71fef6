#pragma once

#include <string>

#include "iganet/backend/grid_plan.h"

namespace iganet {

/// Where the GPU back end keeps a forest's tables and arrays.
struct ForestLayout {
    struct Table {
        std::int64_t first = 0; ///< in `bounds`
        std::int64_t last = 0;
        std::int64_t values = 0; ///< in `values`
        int width = 0;
    };

    std::vector<Table> tables;
    std::vector<int> bounds;
    std::vector<double> values;
    /// [level][node]: within the scratch memory of one case; -1 for an array that is not there.
    std::vector<std::vector<std::int64_t>> offsets;
};

/// The GPU back end's memory for a plan. The leaves of the evaluation live in registers only.
struct GpuLayout {
    explicit GpuLayout(const GridPlan& plan);

    ForestLayout evaluation;
    ForestLayout integration; ///< its tables are transposed
    /// For each leaf of the integration, the stored array that holds the same, or -1.
    std::vector<int> stored_twin;
    std::int64_t scratch_size = 0; ///< for one case
};

/// The kernel "points_kernel" for CUDA and HIP, with a thread for each point of each case. It takes
/// the last step of the evaluation and computes the plan's outputs. Its arguments are: cases,
/// parameters, their case stride, stored input, its case stride, stored output, scratch, and the
/// bounds and values of the evaluation.
std::string point_source(const GridPlan& plan, const GpuLayout& layout, bool single_precision);

} // namespace iganet
