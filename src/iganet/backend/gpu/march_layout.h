#pragma once

#include "iganet/backend/gpu/launcher.h"
#include "iganet/backend/grid_plan.h"

namespace iganet {

/// How the GPU's grid kernel (kernels/gpu/march.cuh) tiles a plan, and where its tables lie.
struct MarchLayout {
    /// Which functions of a basis meet which points along one axis.
    struct Band {
        int functions = 0;
        int width = 0;
        int first = 0;    ///< in `bounds`: the first function of each point
        int support = 0;  ///< in `bounds`, as in gpu::GatherAxis; only for an integral
        int per_tile = 0; ///< the most functions that a tile meets
    };

    /// The components of one spline or integral.
    struct Group {
        int tensor = 0;
        std::vector<int> roots;
        std::vector<std::vector<int>> nodes; ///< [level]
        std::vector<Band> bands;             ///< [axis]
        bool differenced = false;            ///< as in Window; only for a spline
        int rows_held = 1; ///< finished rows that wait in shared memory; only for an integral
    };

    MarchLayout(const GridPlan& plan, int real_bytes, const Launcher::Limits& limits);

    /// Along an axis other than the last.
    [[nodiscard]] int tiles(int axis) const { return parts_of(points[axis], tile[axis]); }
    /// As in gpu::GatherAxis.
    static int slots(const Band& band, int tiles) {
        return band.functions + (tiles - 1) * band.width;
    }
    /// The numbers that one row has in shared memory for a node of an integral.
    [[nodiscard]] int row_size(const Group& group, int level) const;

    std::vector<int> points; ///< [axis]
    std::vector<int> tile;   ///< [axis], but for the last
    int lanes = 1;           ///< cases in a block
    int threads = 0;
    std::vector<Group> splines;
    std::vector<Group> integrals;

    std::vector<int> bounds;
    /// First a record for each row, of `row_packs` packs. Then the other axes' tables: for splines
    /// [function of the point, point], and for integrals [point of the function, function].
    std::vector<double> values;
    int row_packs = 0;
    /// In `bounds`: for each row, the next that meets other functions.
    int run_ends = 0;
    /// [table]: along the last axis, its pack within a row's record; else its start in `values`.
    std::vector<int> spline_tables;
    std::vector<int> integral_tables;

    std::vector<std::vector<int>> shared; ///< [level][node] of the integration, but for the last
    int shared_bytes = 0;

private:
    void cut_tiles(const Forest& integration, int max_threads, int real_bytes);
    void pack_rows(const GridPlan& plan, int pack);
    void pack_tiles(const GridPlan& plan);
    void find_runs();
};

} // namespace iganet
