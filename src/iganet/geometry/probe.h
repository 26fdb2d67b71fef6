#pragma once

#include "iganet/formula/program.h"
#include "iganet/geometry/chart.h"

namespace iganet {

/// Evaluates expressions at single points of one case on one patch, on the host.
class Probe {
public:
    /// What all cases of a patch share; making it costs more than making a probe.
    struct Family {
        Family(const Geometry& geometry, int patch);

        TensorBasis basis;
        std::vector<double> numbers; ///< the homogeneous points; 0 for those that are formulas
        std::vector<int> moving;     ///< which those are
        Program formulas;
    };

    /// `family` must outlive the probe.
    Probe(const Family& family, std::vector<double> parameters);

    /// `columns` of the case hold the coefficients [parameter, function] of the parameters that are
    /// functions. `basis` must outlive the probe.
    void add_functions(const TensorBasis& basis, const std::vector<std::int64_t>& columns);
    /// Fields are added in their order. `coefficients` is [component, function]; both arguments
    /// must outlive the probe.
    void add_field(const TensorBasis& basis, std::span<const double> coefficients);

    /// `program` holds expressions that a Chart has pulled back.
    [[nodiscard]] std::vector<double> evaluate(const Program& program, const Point& at) const;
    /// [output][point]: the same on a grid in space, for a program without fields and functions.
    [[nodiscard]] std::vector<std::vector<double>> evaluate_on(const Program& program,
                                                               const Grid& grid) const;

    /// The same as points, whose coordinates are the outputs.
    [[nodiscard]] std::vector<Point> points(const Program& program, const Grid& grid) const;

    /// The nearest point of the parametric domain.
    [[nodiscard]] Point clamped(Point at) const;
    [[nodiscard]] const std::vector<double>& parameters() const { return parameters_; }
    /// [component, function], as Patch::homogeneous_points().
    [[nodiscard]] const std::vector<double>& homogeneous_points() const { return points_; }

private:
    const Family* family_;
    std::vector<double> parameters_;
    std::vector<double> points_;
    const TensorBasis* function_basis_ = nullptr;
    std::vector<double> functions_;
    std::vector<std::pair<const TensorBasis*, std::span<const double>>> fields_;
};

} // namespace iganet
