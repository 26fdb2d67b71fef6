#pragma once

#include <optional>

#include "iganet/model/state.h"
#include "iganet/study/vectors.h"

namespace iganet::study {

/// The outcome of a search.
struct Findings {
    Vector point;
    std::string text; ///< for standard output
    std::vector<std::string> warnings;
    State datasets; ///< for a results file
    /// Why the point is no answer, if it is none.
    std::optional<std::string> failure;

    void keep(const std::string& name, const std::vector<double>& numbers);
};

/// Aligns `cells` [row][column], but for the remark that ends each row.
std::string remarked_table(std::vector<std::vector<std::string>> cells);

} // namespace iganet::study
