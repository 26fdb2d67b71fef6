#include <stdexcept>

#include "iganet/linear/mumps.h"

namespace iganet {

bool has_mumps() { return false; }

Factoriser mumps_factoriser(const SparseMatrix& /*pattern*/, Symmetry /*symmetry*/,
                            double /*bytes*/) {
    throw std::logic_error("this build has no MUMPS");
}

} // namespace iganet
