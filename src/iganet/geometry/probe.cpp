#include "iganet/geometry/probe.h"

#include <algorithm>
#include <cmath>

#include "iganet/spline/spline.h"

namespace iganet {

Probe::Family::Family(const Geometry& geometry, int patch)
    : basis(geometry.patches[patch].basis), points(geometry.patches[patch].homogeneous_points()) {
    const Chart chart(geometry, patch);
    position = Program(chart.position());
    inverse_jacobian = Program(chart.inverse_jacobian().entries);
}

Probe::Probe(const Family& family, std::vector<double> parameters)
    : family_(&family), parameters_(std::move(parameters)),
      points_(family.points.run([&](const Symbol& symbol) { return parameters_[symbol.index]; })) {}

void Probe::add_field(const TensorBasis& basis, std::span<const double> coefficients) {
    fields_.emplace_back(&basis, coefficients);
}

std::vector<double> Probe::evaluate(const Program& program, const Point& at) const {
    return program.run([&](const Symbol& symbol) {
        if (symbol.kind == Symbol::Kind::parameter) {
            return parameters_[symbol.index];
        }
        const auto [basis, coefficients] = symbol.index == geometry_slot
                                               ? std::pair(&family_->basis, std::span(points_))
                                               : fields_.at(symbol.index - field_slot(0));
        return iganet::evaluate(*basis, coefficients.subspan(symbol.component * size_of(*basis)),
                                at, symbol.orders);
    });
}

std::vector<double> Probe::position(const Point& at) const {
    return evaluate(family_->position, at);
}

Point Probe::clamped(Point at) const {
    for (int axis = 0; axis < count(family_->basis); ++axis) {
        at[axis] = std::clamp(at[axis], family_->basis[axis].low(), family_->basis[axis].high());
    }
    return at;
}

double Probe::distance(const Point& at, const std::vector<double>& target) const {
    const std::vector<double> x = position(at);
    double length = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
        length = std::hypot(length, x[i] - target[i]);
    }
    return std::isnan(length) ? HUGE_VAL : length;
}

/// Newton's method, with steps halved until they bring the point nearer.
Point Probe::approach(Point at, const std::vector<double>& target) const {
    const int dimension = count(target);
    double gap = distance(at, target);
    for (int iteration = 0; iteration < 100; ++iteration) {
        const std::vector<double> x = position(at);
        const std::vector<double> inverse = evaluate(family_->inverse_jacobian, at);
        const double before = gap;
        for (int halvings = 0; halvings < 12 && gap == before; ++halvings) {
            Point next = at;
            for (int i = 0; i < count(inverse); ++i) {
                const double miss = target[i % dimension] - x[i % dimension];
                next[i / dimension] += std::ldexp(inverse[i] * miss, -halvings);
            }
            next = clamped(next);
            if (const double nearer = distance(next, target); nearer < gap) {
                gap = nearer;
                at = next;
            }
        }
        if (gap == before) {
            break;
        }
    }
    return at;
}

std::optional<Point> Probe::locate(const std::vector<double>& target) const {
    // Gauss points avoid the corners and sides, where the map may be singular.
    Grid grid;
    for (const KnotVector& axis : family_->basis) {
        const int pieces = std::min(axis.size(), 12);
        grid.push_back(gauss_rule(KnotVector::uniform(1, pieces, axis.low(), axis.high()), 2));
    }
    std::vector<std::pair<double, Point>> starts;
    for (std::int64_t i = 0; i < size_of(grid); ++i) {
        starts.emplace_back(distance(point_of(grid, i), target), point_of(grid, i));
    }
    std::ranges::sort(starts);
    // A point on the boundary, given to the digits that people type, counts as inside.
    const double slack = 1e-4 * (starts.back().first - starts.front().first);
    for (int i = 0; i < std::min(count(starts), 8); ++i) {
        const Point found = approach(starts[i].second, target);
        if (distance(found, target) <= slack) {
            return found;
        }
    }
    return std::nullopt;
}

} // namespace iganet
