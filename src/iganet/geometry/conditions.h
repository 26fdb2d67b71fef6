#pragma once

#include <functional>

#include "iganet/formula/program.h"
#include "iganet/geometry/geometry.h"

namespace iganet {

/// The cases that one layout of patches must serve.
struct LayoutCases {
    std::vector<std::vector<double>> rows; ///< the first is the middle, in which it is made
    /// " for r = 0.3", or nothing.
    std::function<std::string(const std::vector<double>&)> describe;
};

/// For a program of the parameters alone.
std::vector<double> in_case(const Program& program, std::span<const double> parameters);

Program margins_of(const std::vector<Geometry::Condition>& conditions);

/// The fault of the first condition that a case does not meet.
std::optional<std::string> first_broken(const std::vector<Geometry::Condition>& conditions,
                                        const Program& margins,
                                        const std::vector<double>& parameters);

} // namespace iganet
