// Takes the place of mesh/cuts.cpp, the one file under the readers that needs LibTorch. It reads no
// input, and only refines a quadrature.
#include "iganet/mesh/cuts.h"

namespace iganet {

void add_cuts(const std::vector<Features>& /*features*/, const std::vector<TensorBasis>& /*meshes*/,
              const FamilyBounds& /*family*/, Resolution& /*resolution*/) {}

} // namespace iganet
