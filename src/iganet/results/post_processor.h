#pragma once

#include <filesystem>

#include "iganet/model/state.h"
#include "iganet/operator/point_sampler.h"
#include "iganet/operator/quantity_set.h"
#include "iganet/operator/sampler.h"
#include "iganet/solve/solver.h"

namespace HighFive { // NOLINT(readability-identifier-naming)
class File;
}

namespace iganet {

inline constexpr int results_format_version = 1;

/// What is kept of each solution: its spline, its state at the end of time, or only numbers.
enum class Keep : std::uint8_t { all, final, quantities };

struct Contents {
    Keep keep = Keep::all;
    int grid = 0;              ///< the points along each axis, or 0
    at::Tensor points;         ///< undefined, or [point, coordinate] in physical space and time
    bool coefficients = false; ///< whether the rows also have the whole solution, by that name
};

/// The basis of the spline that stands for a patch in results.
TensorBasis geometry_basis(const Discretisation& discretisation, int patch);
std::string geometry_group(int patch);
/// The group of a field's spline.
std::string field_group(const Field& field, int patch);
std::string function_group(const Parameter& function, int patch);
/// `parameters` is [case, column].
State parameter_rows(const Problem& problem, const at::Tensor& parameters);
/// Adds the columns of `values` [case, quantity] as the datasets of a group.
void add_by_quantity(State& rows, const std::string& group, const Problem& problem,
                     const at::Tensor& values);

/// [case, time]: the physical times at some parametric ones.
at::Tensor times_at(const Problem& problem, const CaseTable& cases,
                    const std::vector<double>& parametric);
/// The datasets that say how the parametric time of a spline runs, for each case.
State spline_time_rows(const Problem& problem, const CaseTable& cases);
/// [case, point]: the times of the points of a grid with so many a direction.
at::Tensor grid_times(const Problem& problem, int grid, const CaseTable& cases);
/// Whether the span of time depends only on what all `cases` have alike.
bool has_one_time_span(const Problem& problem, const CaseTable& cases);

/// Works out what a results file says of each case. docs/files.md describes the datasets.
class PostProcessor {
public:
    PostProcessor(Discretisation discretisation, const Contents& contents);

    [[nodiscard]] std::int64_t cases_at_once() const;
    /// From now on, integrals may be off by a `share`, as judged from these solutions.
    void reduce_quadrature(const Batch& batch, const at::Tensor& coefficients, double share);
    [[nodiscard]] const QuantitySet& quantities() const { return quantities_; }

    /// By the name of the dataset; each has a row for each case. They hold no error estimates.
    /// `values` are those of quantities(), if they are known already.
    [[nodiscard]] State rows(const Batch& batch, const at::Tensor& coefficients,
                             const at::Tensor& values = {}) const;

    /// Those of them under "grid" and "points".
    [[nodiscard]] State samples(const Batch& batch, const at::Tensor& coefficients) const;
    /// [case]; undefined without an exact solution.
    [[nodiscard]] at::Tensor true_error(const Batch& batch, const at::Tensor& coefficients) const {
        return true_error_ ? true_error_(batch, coefficients) : at::Tensor();
    }

    using Append = std::function<void(const at::Tensor& parameters, const State& rows)>;
    /// Writes a file of so many `cases`, whose rows `produce` appends in chunks. What `extremes`
    /// have alike, all cases have. `findings` are further datasets, which are read last.
    void write(const std::filesystem::path& path, std::int64_t cases, const CaseTable& extremes,
               const std::function<void(const Append&)>& produce, const State& findings = {}) const;

private:
    [[nodiscard]] bool keeps_geometry() const;
    void write_bases(HighFive::File& file) const;
    void add_splines(State& rows, const Batch& batch, const at::Tensor& coefficients) const;
    void add_geometry(State& rows, const Batch& batch) const;

    Discretisation discretisation_;
    Contents contents_;
    QuantitySet quantities_;
    Functional true_error_;
    std::optional<Sampler> sampler_;
    std::optional<PointSampler> point_sampler_;
    /// A mapped geometry at the Greville points of the mesh.
    RegionValues mapped_;
};

} // namespace iganet
