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
    RegionValues positions_; ///< at the Greville points of the mesh
    Selection first_;
    Selection second_;
    std::vector<std::int64_t> ends_; ///< of the pairs of points of each interface or collapse
};

} // namespace iganet
