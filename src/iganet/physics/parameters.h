#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "iganet/physics/random_field.h"
#include "iganet/physics/shape_draws.h"

namespace iganet {

/// A constant is a parameter whose range is one value. So is a function, with its mean,
/// and the choice among the files of a family, which comes last and which no formula knows.
struct Parameter {
    std::string name;
    double low = 0;
    double high = 0;
    bool logarithmic = false;
    std::optional<RandomField> function;
    std::shared_ptr<const ShapeDraws> shapes;

    [[nodiscard]] bool varies() const { return low < high; }
    /// The value a fraction `share` of the way through the range, on the parameter's own scale.
    [[nodiscard]] double at(double share) const;
};

/// Values of all parameters, for several cases. A function has the mean of its coefficients in its
/// own column, and a shape its number. After the columns of all parameters come the points of the
/// shape, and then the coefficients of the functions.
struct CaseTable {
    std::int64_t cases = 0;
    int parameters = 0;         ///< columns
    std::vector<double> values; ///< [case, parameter]

    [[nodiscard]] std::vector<double> row(std::int64_t index) const;
    void append(const std::vector<double>& row);
};

using Parameters = std::vector<Parameter>;

int count_functions(const Parameters& parameters);
/// Null unless the geometry is a family of files.
const ShapeDraws* shapes_of(const Parameters& parameters);
/// Puts a shape of that family into a case.
void set_shape(const Parameters& parameters, int shape, std::span<double> row);
/// The first column of the coefficients of function `index`; for count(parameters), the width of a
/// case.
int coefficient_column(const Parameters& parameters, int index);
/// Puts the coefficients of function `index` into a case.
void set_function(const Parameters& parameters, int index, std::span<const double> coefficients,
                  std::span<double> row);

/// Each function is its mean throughout, and the shape is the first.
std::vector<double> middle_case(const Parameters& parameters);

/// Cases `first`, `first` + 1, … of an endless sequence, uniform on each parameter's scale.
/// Uniform cases hardly ever come near a corner, so one in `outer_every` can be pushed outwards.
CaseTable draw_cases(const Parameters& parameters, const Draws& draws, std::int64_t first,
                     std::int64_t cases, int outer_every = 0);

/// At most `most` cases on which to check the family: its middle, the corners of its ranges (a
/// random choice of them if they are many), and random cases.
CaseTable screening_cases(const Parameters& parameters, std::int64_t most);

/// " for r = 0.3, a = 2", or nothing if there is no parameter.
std::string for_case(const Parameters& parameters, std::span<const double> values);

} // namespace iganet
