#include "iganet/model/flat_inputs.h"

#include "iganet/model/grid_map.h"

namespace iganet {

FlatInputs::FlatInputs(const Discretisation& discretisation)
    : discretisation_(discretisation),
      features_(discretisation.problem().parameters, discretisation.backend().device()) {
    if (shapes_of(discretisation.problem().parameters) != nullptr) {
        const TensorBasis grid = network_grid(discretisation.problem(), discretisation.space());
        shape_numbers_ = shapes_.emplace(discretisation, grid).channels() *
                         discretisation.space().patches() * size_of(grid);
    }
}

void FlatInputs::fit(const at::Tensor& parameters) {
    if (shapes_) {
        shapes_->fit(discretisation_.batch(parameters));
    }
}

at::Tensor FlatInputs::operator()(const at::Tensor& parameters, const at::Tensor& features) const {
    std::vector<at::Tensor> all = {features};
    if (features_.function_numbers() > 0) {
        all.push_back(features_.functions(parameters));
    }
    if (shapes_) {
        all.push_back((*shapes_)(discretisation_.batch(parameters)).flatten(1));
    }
    return all.size() == 1 ? features : at::cat(all, 1);
}

} // namespace iganet
