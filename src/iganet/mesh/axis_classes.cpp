#include "iganet/mesh/axis_classes.h"

namespace iganet {

AxisClasses::AxisClasses(const Problem& problem)
    : classes_(problem.axis_classes()), entries_(problem.geometry.patches.size()) {
    for (int number = 0; number < size(); ++number) {
        for (const auto& [patch, axis, flipped] : classes_[number].members) {
            const TensorBasis& basis = problem.geometry.patches[patch].basis;
            entries_[patch].at(axis) = {number, flipped,
                                        axis < count(basis)
                                            ? Interval{basis[axis].low(), basis[axis].high()}
                                            : Interval{0, 1}};
        }
    }
}

} // namespace iganet
