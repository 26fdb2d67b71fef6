#include "iganet/operator/side_data.h"

namespace iganet {
namespace {

/// The second layer of coefficients, which imposes the normal derivative: g + h du/dxi, for the
/// value g, the axis xi across the side and the step h between the two Greville abscissae.
Expr second_layer(const Chart& chart, const KnotVector& across, const Constraint& constraint,
                  const Expr& slope) {
    const int dimension = count(chart.position());
    Value normal{{dimension}, {}};
    for (int i = 0; i < dimension; ++i) {
        normal.entries.emplace_back(Symbol{Symbol::Kind::normal, i});
    }
    const Value given = gradient(Value::of(constraint.value), dimension);
    const Value wanted = given + (Value::of(slope) + -dot(given, normal)) * normal;
    const Value pulled = wanted.map([&](const Expr& entry) { return chart.pull_back(entry); });
    const std::vector<double> points = across.greville_points();
    const double step =
        constraint.side.high ? points[points.size() - 2] - points.back() : points[1] - points[0];
    return chart.pull_back(constraint.value) +
           step * dot(pulled, chart.tangent(constraint.side.axis)).scalar();
}

} // namespace

std::vector<SideFormula> side_formulas(const Discretisation& discretisation) {
    std::vector<SideFormula> formulas;
    // Values come last, and so take precedence where they cross the second layer of another side.
    for (const Constraint& constraint : discretisation.problem().constraints) {
        if (const Side& side = constraint.side; constraint.slope) {
            formulas.push_back(
                {&constraint, 1,
                 second_layer(discretisation.chart(Region::of(side)),
                              discretisation.space().basis(side.patch, constraint.field)[side.axis],
                              constraint, *constraint.slope)});
        }
    }
    std::map<std::tuple<std::pair<bool, int>, Region, Expr::Id>, Expr>
        pulled; // by chart and formula
    for (const Constraint& constraint : discretisation.problem().constraints) {
        const Region region = Region::of(constraint.side);
        const auto [entry, is_new] =
            pulled.try_emplace({chart_kind(discretisation.problem().geometry.patches[region.patch]),
                                region.on(0), constraint.value.id()});
        if (is_new) {
            entry->second = discretisation.chart(region).pull_back(constraint.value);
        }
        formulas.push_back({&constraint, 0, entry->second});
    }
    return formulas;
}

} // namespace iganet
