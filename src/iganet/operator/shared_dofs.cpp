#include "iganet/operator/shared_dofs.h"

namespace iganet {

SharedDofs::SharedDofs(const Discretisation& discretisation) {
    std::vector<std::int64_t> free;
    std::vector<std::int64_t> dof_of_free;
    std::vector<std::int64_t> prescribed;
    std::vector<std::int64_t> sources;
    std::vector<SparseMatrix::Entry> shares;
    std::int64_t row = 0;
    for (const SharedDof& shared_dof : discretisation.space().shared_dofs()) {
        for (const std::int64_t position : shared_dof.positions) {
            if (shared_dof.prescribed) {
                prescribed.push_back(position);
                sources.push_back(shared_dof.positions.front());
            } else {
                free.push_back(position);
                dof_of_free.push_back(row);
                shares.push_back({row, position, 1.0 / count(shared_dof.positions)});
            }
        }
        row += shared_dof.prescribed ? 0 : 1;
    }
    const Backend& backend = discretisation.backend();
    free_ = {free, backend.device()};
    dof_of_free_ = {dof_of_free, backend.device()};
    prescribed_ = {prescribed, backend.device()};
    sources_ = {sources, backend.device()};
    for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
        if (row > 0) {
            means_[type] = backend.compile_sparse({row, shares}, type);
        }
    }
}

void SharedDofs::average(const at::Tensor& values) const {
    if (free_.size() > 0) {
        free_.put(values, dof_of_free_.take(means_.at(values.scalar_type())(values.contiguous())));
    }
}

void SharedDofs::project(const at::Tensor& direction) const {
    average(direction);
    prescribed_.clear(direction);
}

void SharedDofs::distribute_prescribed(const at::Tensor& coefficients) const {
    if (prescribed_.size() > 0) {
        prescribed_.put(coefficients, sources_.take(coefficients));
    }
}

} // namespace iganet
