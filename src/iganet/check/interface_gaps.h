#pragma once

#include "iganet/operator/discretisation.h"

namespace iganet {

/// The topology is found in the middle case. This makes sure that it holds in others.
class InterfaceGapCheck {
public:
    explicit InterfaceGapCheck(Discretisation discretisation);

    /// Throws an InputError that names the sides if matching points lie apart.
    void check(const Batch& batch) const;

private:
    Discretisation discretisation_;
    std::vector<GridKernel> positions_; ///< [patch]: at the Greville points of the mesh
    Selection first_;
    Selection second_;
    /// The message for each interface or collapse, by the number of point pairs up to its last.
    std::map<std::int64_t, std::string> faults_;
};

} // namespace iganet
