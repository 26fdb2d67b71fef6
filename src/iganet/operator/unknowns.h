#pragma once

#include "iganet/backend/sparse.h"
#include "iganet/space/space.h"

namespace iganet {

/// The unknowns of an assembled system: the free DOFs, each shared one once, less one for each
/// linear constraint and for the constant of a pressure at each time.
struct SystemUnknowns {
    SystemUnknowns(const Problem& problem, const Space& space);

    [[nodiscard]] std::int64_t size() const { return std::ssize(positions); }

    std::vector<std::int64_t> positions; ///< [unknown]: of its first copy
    SparseMatrix trial{0, {}};           ///< [position, unknown]: gives admissible coefficients
    SparseMatrix test{0, {}};            ///< [unknown, position]: gives its row of a residual
};

} // namespace iganet
