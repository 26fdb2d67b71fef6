#include "iganet/operator/joints.h"

namespace iganet {

Joints::Joints(const Discretisation& discretisation) {
    std::vector<std::int64_t> free;
    std::vector<std::int64_t> joint_of_free;
    std::vector<std::int64_t> prescribed;
    std::vector<std::int64_t> sources;
    std::vector<SparseMatrix::Entry> shares;
    std::int64_t row = 0;
    for (const Joint& joint : discretisation.space().joints()) {
        for (const std::int64_t position : joint.positions) {
            if (joint.prescribed) {
                prescribed.push_back(position);
                sources.push_back(joint.positions.front());
            } else {
                free.push_back(position);
                joint_of_free.push_back(row);
                shares.push_back({row, position, 1.0 / count(joint.positions)});
            }
        }
        row += joint.prescribed ? 0 : 1;
    }
    const Backend& backend = discretisation.backend();
    free_ = {free, backend.device()};
    joint_of_free_ = {joint_of_free, backend.device()};
    prescribed_ = {prescribed, backend.device()};
    sources_ = {sources, backend.device()};
    for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
        if (row > 0) {
            means_[type] = backend.compile_sparse({row, shares}, type);
        }
    }
}

void Joints::average(const at::Tensor& values) const {
    if (free_.size() > 0) {
        free_.put(values,
                  joint_of_free_.take(means_.at(values.scalar_type())(values.contiguous())));
    }
}

void Joints::confine(const at::Tensor& direction) const {
    average(direction);
    prescribed_.clear(direction);
}

void Joints::share_data(const at::Tensor& coefficients) const {
    if (prescribed_.size() > 0) {
        prescribed_.put(coefficients, sources_.take(coefficients));
    }
}

} // namespace iganet
