#include "iganet/geometry/conditions.h"

namespace iganet {

std::vector<double> in_case(const Program& program, std::span<const double> parameters) {
    return program.run([&](const Symbol& symbol) { return parameters[symbol.index]; });
}

Program margins_of(const std::vector<Geometry::Condition>& conditions) {
    std::vector<Expr> margins;
    for (const Geometry::Condition& condition : conditions) {
        margins.push_back(condition.margin);
    }
    return Program(margins);
}

std::optional<std::string> first_broken(const std::vector<Geometry::Condition>& conditions,
                                        const Program& margins,
                                        const std::vector<double>& parameters) {
    const std::vector<double> values = in_case(margins, parameters);
    for (int i = 0; i < count(values); ++i) {
        if (!(values[i] > 0)) {
            return conditions[i].fault;
        }
    }
    return std::nullopt;
}

} // namespace iganet
