#include "iganet/query/bounds.h"

#include "iganet/results/post_processor.h"

namespace iganet {

at::Tensor bounds_of(const Model& model, const at::Tensor& parameters) {
    const int size = 1 + count(model.discretisation().problem().quantities);
    if (const auto& bounds = model.bounds()) {
        return on_host((*bounds)(parameters).slice(1, 0, size));
    }
    return at::full({parameters.size(0), size}, NAN, at::kDouble);
}

void add_bounds(State& rows, const Problem& problem, const at::Tensor& bounds) {
    rows["error_bound"] = bounds.select(1, 0);
    add_by_quantity(rows, "quantity_bounds", problem, bounds.slice(1, 1));
}

at::Tensor raised_to_estimates(const at::Tensor& bounds, const Problem& problem, const State& rows,
                               const at::Tensor& cases) {
    std::vector<at::Tensor> columns = {on_host(rows.at("error_estimate"))};
    for (const Quantity& quantity : problem.quantities) {
        columns.push_back(on_host(rows.at("quantity_errors/" + quantity.name)));
    }
    const at::Tensor estimates = at::stack(columns, 1);
    return at::where(cases.cpu().unsqueeze(1) & (estimates > bounds), estimates, bounds);
}

} // namespace iganet
