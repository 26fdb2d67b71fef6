#pragma once

#include <span>
#include <string>
#include <vector>

#include "iganet/base/random.h"

namespace iganet {

/// A constant is a parameter whose range is one value.
struct Parameter {
    std::string name;
    double low = 0;
    double high = 0;
    bool logarithmic = false;

    [[nodiscard]] bool varies() const { return low < high; }
    /// The value a share of the way through the range, on the parameter's own scale.
    [[nodiscard]] double at(double share) const;
};

/// Values of all parameters, for several cases.
struct CaseTable {
    std::int64_t cases = 0;
    int parameters = 0;
    std::vector<double> values; ///< [case, parameter]

    [[nodiscard]] std::vector<double> row(std::int64_t index) const;
    void append(const std::vector<double>& row);
};

using Parameters = std::vector<Parameter>;

std::vector<double> middle_case(const Parameters& parameters);

/// Cases `first`, `first` + 1, … of an endless sequence, uniform on each parameter's scale.
/// Uniform cases hardly ever come near a corner, so one in `outer_every` can be pushed outwards.
CaseTable draw_cases(const Parameters& parameters, const Draws& draws, std::int64_t first,
                     std::int64_t cases, int outer_every = 0);

/// At most `most` cases that show how the family can go wrong: its middle, the corners of its
/// ranges (a random choice of them if they are many), and random cases.
CaseTable survey_cases(const Parameters& parameters, std::int64_t most);

/// " for r = 0.3, a = 2", or nothing if there is no parameter.
std::string for_case(const Parameters& parameters, std::span<const double> values);

} // namespace iganet
