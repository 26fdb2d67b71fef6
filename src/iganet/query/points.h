#pragma once

#include <filesystem>

#include "iganet/model/state.h"
#include "iganet/physics/problem.h"

namespace iganet {

/// [point, coordinate], from a table with the columns x, y and z, and t if `with_time`.
at::Tensor read_points(const std::filesystem::path& path, int dimension, bool with_time = false);

/// What is said of the fields at given points once all cases are there.
class PointSummary {
public:
    PointSummary(const Problem& problem, at::Tensor points);

    /// `rows` are those of PostProcessor::rows(), for the next cases.
    void add(const State& rows);

    /// The first values, with a row for each point of each case.
    [[nodiscard]] std::string table() const;
    void warn_of_points_outside() const;

private:
    const Problem* problem_;
    at::Tensor points_;
    at::Tensor ever_outside_;                     ///< [point]
    std::vector<std::vector<std::string>> shown_; ///< [row][column], with the header
    std::int64_t cases_ = 0;
    std::int64_t cases_with_points_outside_ = 0;
    std::string first_outside_;
};

} // namespace iganet
