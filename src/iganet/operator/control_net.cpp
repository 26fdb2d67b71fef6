#include "iganet/operator/control_net.h"

#include "iganet/physics/shape_draws.h"

namespace iganet {

ControlNet::ControlNet(const Problem& problem, const Backend& backend, at::ScalarType type)
    : starts_{0} {
    if (const ShapeDraws* draws = shapes_of(problem.parameters)) {
        starts_ = draws->shapes().layout.starts();
        first_column_ = count(problem.parameters);
        return;
    }
    std::vector<double> numbers;
    std::vector<Expr> formulas;
    std::map<Expr::Id, std::int64_t> known;
    std::vector<std::int64_t> sources;
    std::vector<std::int64_t> targets;
    for (const Patch& patch : problem.geometry.patches) {
        for (const Expr& entry : patch.homogeneous_points()) {
            if (!entry.constant()) {
                sources.push_back(known.try_emplace(entry.id(), count(formulas)).first->second);
                formulas.resize(known.size(), entry);
                targets.push_back(std::ssize(numbers));
            }
            numbers.push_back(entry.constant().value_or(0));
        }
        starts_.push_back(std::ssize(numbers));
    }
    numbers_ =
        to_tensor(numbers, {1, std::ssize(numbers)}, at::device(backend.device()).dtype(type));
    if (!formulas.empty()) {
        formulas_ = backend.compile({.grid = {Rule::at({0})}, .stored = formulas}, type);
        sources_ = {sources, backend.device()};
        targets_ = {targets, backend.device()};
    }
}

at::Tensor ControlNet::operator()(const at::Tensor& parameters) const {
    if (first_column_) {
        return parameters.narrow(1, *first_column_, starts_.back());
    }
    at::Tensor points = numbers_.expand({parameters.size(0), -1});
    if (formulas_) {
        points = points.clone(at::MemoryFormat::Contiguous);
        targets_.put(points, sources_.take(formulas_({parameters}).stored.flatten(1)));
    }
    return points;
}

} // namespace iganet
