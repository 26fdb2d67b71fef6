#pragma once

#include <functional>
#include <vector>

namespace iganet {

/// Returns its value at a point, and writes its gradient.
using Objective =
    std::function<double(const std::vector<double>& point, std::vector<double>& gradient)>;

/// L-BFGS with backtracking, for unknowns of about the size 1. It stops after so many `steps`, or
/// once they gain little.
void minimise(const Objective& objective, std::vector<double>& point, int steps);

} // namespace iganet
