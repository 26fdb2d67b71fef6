#include "iganet/geometry/probe.h"

#include <algorithm>

#include "iganet/spline/spline.h"

namespace iganet {

Probe::Family::Family(const Geometry& geometry, int patch)
    : basis(geometry.patches[patch].basis), points(geometry.patches[patch].homogeneous_points()) {}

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

Point Probe::clamped(Point at) const {
    for (int axis = 0; axis < count(family_->basis); ++axis) {
        at[axis] = std::clamp(at[axis], family_->basis[axis].low(), family_->basis[axis].high());
    }
    return at;
}

} // namespace iganet
