#include "iganet/geometry/probe.h"

#include <algorithm>

#include "iganet/spline/band_matrix.h"
#include "iganet/spline/spline.h"

namespace iganet {

Probe::Family::Family(const Geometry& geometry, int patch) : basis(geometry.patches[patch].basis) {
    std::vector<Expr> roots;
    for (const Expr& entry : geometry.patches[patch].homogeneous_points()) {
        if (!entry.constant()) {
            moving.push_back(count(numbers));
            roots.push_back(entry);
        }
        numbers.push_back(entry.constant().value_or(0));
    }
    formulas = Program(roots);
}

Probe::Probe(const Family& family, std::vector<double> parameters)
    : family_(&family), parameters_(std::move(parameters)), points_(family.numbers) {
    const std::vector<double> values =
        family.formulas.run([&](const Symbol& symbol) { return parameters_[symbol.index]; });
    for (int i = 0; i < count(values); ++i) {
        points_[family.moving[i]] = values[i];
    }
}

void Probe::add_functions(const TensorBasis& basis, const std::vector<std::int64_t>& columns) {
    function_basis_ = &basis;
    for (const std::int64_t column : columns) {
        functions_.push_back(parameters_[column]);
    }
}

void Probe::add_field(const TensorBasis& basis, std::span<const double> coefficients) {
    fields_.emplace_back(&basis, coefficients);
}

std::vector<double> Probe::evaluate(const Program& program, const Point& at) const {
    return program.run([&](const Symbol& symbol) {
        if (symbol.kind == Symbol::Kind::parameter) {
            return parameters_[symbol.index];
        }
        const auto value = [&](const TensorBasis& basis, std::span<const double> coefficients) {
            // Geometry and functions have no axis of time.
            if (std::any_of(symbol.orders.begin() + count(basis), symbol.orders.end(),
                            std::identity())) {
                return 0.0;
            }
            return iganet::evaluate(basis, coefficients.subspan(symbol.component * size_of(basis)),
                                    at, symbol.orders);
        };
        switch (symbol.index) {
        case geometry_slot: return value(family_->basis, points_);
        case clock_slot: return at[family_->basis.size()];
        case function_slot: return value(*function_basis_, functions_);
        default:
            const auto [basis, coefficients] = fields_.at(symbol.index - field_slot(0));
            return value(*basis, coefficients);
        }
    });
}

std::vector<std::vector<double>> Probe::evaluate_on(const Program& program,
                                                    const Grid& grid) const {
    const TensorBasis& basis = family_->basis;
    std::map<std::pair<int, int>, BandMatrix> tables; // by axis and order
    const auto size = static_cast<std::size_t>(size_of(grid));
    return program.run(size, [&](const Symbol& symbol) {
        if (symbol.kind == Symbol::Kind::parameter || symbol.index == clock_slot) {
            return std::vector(
                size, symbol.kind == Symbol::Kind::parameter ? parameters_[symbol.index] : 0.0);
        }
        const std::int64_t functions = size_of(basis);
        const auto first = points_.begin() + symbol.component * functions;
        std::vector<double> values(first, first + functions);
        for (std::int64_t inner = 1, axis = 0; axis < count(basis); ++axis) {
            const auto [table, is_new] = tables.try_emplace({axis, symbol.orders[axis]});
            if (is_new) {
                table->second =
                    collocation_matrix(basis[axis], grid[axis].points, symbol.orders[axis]);
            }
            values = table->second.times(values, inner);
            inner *= count(grid[axis].points);
        }
        return values;
    });
}

std::vector<Point> Probe::points(const Program& program, const Grid& grid) const {
    std::vector<Point> result(size_of(grid));
    for (int axis = 0; const std::vector<double>& values : evaluate_on(program, grid)) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            result[i][axis] = values[i];
        }
        ++axis;
    }
    return result;
}

Point Probe::clamped(Point at) const {
    double& time = at[family_->basis.size()];
    time = std::clamp(time, 0.0, 1.0);
    for (int axis = 0; axis < count(family_->basis); ++axis) {
        at[axis] = std::clamp(at[axis], family_->basis[axis].low(), family_->basis[axis].high());
    }
    return at;
}

} // namespace iganet
