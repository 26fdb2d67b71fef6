#pragma once

#include <filesystem>

#include "iganet/model/state.h"
#include "iganet/operator/point_sampler.h"
#include "iganet/operator/quantities.h"
#include "iganet/operator/sampler.h"
#include "iganet/solve/solver.h"

namespace iganet {

inline constexpr int results_format_version = 1;

/// Works out what a results file says of each case. docs/files.md describes the datasets.
class Reporter {
public:
    /// Without `splines` it reports only numbers. `grid` is 0 or the points along each axis.
    /// `points` is undefined or [point, coordinate] in physical space.
    Reporter(Discretisation discretisation, bool splines, int grid, const at::Tensor& points = {});

    [[nodiscard]] std::int64_t cases_at_once() const;
    /// By the name of the dataset; each has a row for each case.
    [[nodiscard]] State rows(const Batch& batch, const Answers& answers) const;

    using Append = std::function<void(const State& rows)>;
    /// Writes a file of `cases` cases, whose rows `produce` appends in chunks.
    void write(const std::filesystem::path& path, std::int64_t cases,
               const std::function<void(const Append&)>& produce) const;

private:
    void add_geometry(State& rows, int patch, const Batch& batch) const;

    Discretisation discretisation_;
    bool splines_;
    std::vector<Functional> quantities_;
    Functional true_error_;
    std::optional<Sampler> sampler_;
    std::optional<PointSampler> point_sampler_;
    /// [patch]: a mapped geometry at the Greville points of the first field.
    std::vector<GridKernel> mapped_;
};

} // namespace iganet
