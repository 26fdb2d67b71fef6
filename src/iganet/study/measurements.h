#pragma once

#include <filesystem>

#include "iganet/physics/problem.h"

namespace iganet::study {

/// The table of --fit.
struct Measurements {
    /// One component of a field, at all points.
    struct Column {
        int field = 0;
        int component = 0;
        std::vector<double> values;
        std::vector<double> deviations; ///< standard ones; empty in all columns or in none
        /// How much the whole field varies over the points or, if it does not, its size.
        double spread = 1;

        /// What a difference at a point is measured in.
        [[nodiscard]] double unit(int point) const {
            return deviations.empty() ? spread : deviations[point];
        }
    };

    std::vector<std::vector<double>> points; ///< [point][coordinate]; time is the last
    std::vector<Column> columns;

    [[nodiscard]] int size() const { return count(points) * count(columns); }
    [[nodiscard]] bool has_deviations() const { return !columns.front().deviations.empty(); }
    /// "measurement 3 at (0.5, 1)".
    [[nodiscard]] std::string describe(int point) const;
    /// At most so many of the points, from all over the table.
    [[nodiscard]] Measurements thinned(int most) const;
};

/// Errors start with the file.
Measurements read_measurements(const std::filesystem::path& path, const Problem& problem);

} // namespace iganet::study
