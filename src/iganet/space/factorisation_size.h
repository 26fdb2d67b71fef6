#pragma once

#include "iganet/physics/problem.h"

namespace iganet {

/// What a sparse LU factorisation takes, to within a small factor. A symmetric one takes half.
struct FactorisationSize {
    double unknowns = 0;
    double nonzeros = 0; ///< of the matrix
    double entries = 0;  ///< of the factors
    double operations = 0;
};

/// From a model of nested dissection, which needs no matrix. A single patch is cut as the box that
/// it is, and several as a plate of their volume and surface.
FactorisationSize estimate_factorisation(const Problem& problem,
                                         const std::vector<TensorBasis>& meshes);

} // namespace iganet
