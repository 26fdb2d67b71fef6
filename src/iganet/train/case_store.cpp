#include "iganet/train/case_store.h"

#include "iganet/base/error.h"
#include <ATen/ops/constant_pad_nd.h>

namespace iganet {

CaseStore::CaseStore(const Discretisation& discretisation, const ReducedBasis& basis) {
    const Parameters& family = discretisation.problem().parameters;
    parameters =
        at::zeros({0, coefficient_column(family, count(family))}, discretisation.options());
    coordinates = at::zeros({0, basis.size()}, discretisation.options());
    accuracies = at::zeros({0}, at::kDouble);
}

void CaseStore::add_waiting(const at::Tensor& cases) {
    parameters = at::cat({parameters, cases});
    coordinates = at::constant_pad_nd(coordinates, {0, 0, 0, cases.size(0)});
    accuracies = at::constant_pad_nd(accuracies, {0, cases.size(0)}, waiting);
}

void CaseStore::put(const at::Tensor& rows, const at::Tensor& found, const at::Tensor& accuracy) {
    for (at::Tensor* table : {&coordinates, &coarse}) {
        if (table->defined() && table->size(1) < found.size(1)) {
            *table = at::constant_pad_nd(*table, {0, found.size(1) - table->size(1)});
        }
    }
    coordinates.index_copy_(0, rows.to(found.device()), found);
    accuracies.index_copy_(0, rows, accuracy.expand_as(rows));
}

void CaseStore::keep(const at::Tensor& rows) {
    for (at::Tensor* table : {&parameters, &coordinates, &accuracies, &coarse}) {
        if (table->defined()) {
            *table = table->index_select(0, rows.to(table->device()));
        }
    }
}

void CaseStore::turn(const at::Tensor& matrix) {
    coordinates = coordinates.mm(matrix);
    if (coarse.defined()) {
        coarse = coarse.mm(matrix);
    }
}

State CaseStore::state() const {
    State result = {{"parameters", parameters},
                    {"accuracies", accuracies},
                    {"coordinates", coordinates.slice(0, 0, std::max<std::int64_t>(1, solved()))}};
    if (coarse.defined()) {
        result.emplace("coarse", coarse);
    }
    return result;
}

void CaseStore::load(const State& state, std::int64_t modes) {
    parameters =
        taken(state, "replay/parameters", {any_size, parameters.size(1)}, parameters.options());
    accuracies = taken(state, "replay/accuracies", {size()}, at::kDouble);
    const std::int64_t rows = std::max<std::int64_t>(1, solved());
    const at::Tensor known =
        taken(state, "replay/coordinates", {rows, any_size}, parameters.options());
    if (known.size(1) > modes || any_of(accuracies.slice(0, solved()) < waiting)) {
        throw InputError("the datasets under /replay do not fit each other");
    }
    coordinates = at::constant_pad_nd(known, {0, 0, 0, size() - rows});
    if (state.contains("replay/coarse")) {
        coarse = taken(state, "replay/coarse", coordinates.sizes().vec(), parameters.options());
    }
}

} // namespace iganet
