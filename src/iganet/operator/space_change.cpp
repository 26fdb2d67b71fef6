#include "iganet/operator/space_change.h"

namespace iganet {

SpaceChange::SpaceChange(Discretisation from, Discretisation to)
    : from_(std::move(from)), to_(std::move(to)), changes_(to_.space().patches()),
      free_(free_coefficients(to_)) {
    for (int patch = 0; patch < count(changes_); ++patch) {
        for (int field = 0; field < count(to_.space().fields()); ++field) {
            changes_[patch].emplace_back(from_.space().basis(patch, field),
                                         to_.space().basis(patch, field), to_.options());
        }
    }
}

at::Tensor SpaceChange::operator()(const at::Tensor& coefficients) const {
    at::Tensor result;
    for (int patch = 0; patch < count(changes_); ++patch) {
        for (int field = 0; field < count(changes_[patch]); ++field) {
            to_.block(patch, field)
                .add(result, to_.space().size(),
                     changes_[patch][field](from_.block(patch, field).take(coefficients)));
        }
    }
    return result;
}

at::Tensor SpaceChange::admissible(const at::Tensor& changed, const Lift& lift,
                                   const Batch& batch) const {
    at::Tensor result = lift(batch);
    free_.put(result, free_.take(changed));
    lift.linear_constraints().project(result);
    lift.linear_constraints().remove_mean_pressure(batch, result);
    return result;
}

} // namespace iganet
