#pragma once

#include "iganet/linear/factoriser.h"

namespace iganet {

enum class Symmetry : std::uint8_t { none, definite, indefinite };

/// Whether this build has the library.
bool has_mumps();

/// MUMPS's multifrontal LU or LDL^T, on the host. All matrices share one ordering, and an analysis
/// serves again once its factors are dropped. Factors that would take more than `bytes` each are
/// refused before they are begun.
Factoriser mumps_factoriser(const SparseMatrix& pattern, Symmetry symmetry, double bytes);

} // namespace iganet
