// In place of the two functions under the readers that need LibTorch.
#include "iganet/config/sections.h"
#include "iganet/mesh/cuts.h"

namespace iganet {

void add_cuts(const std::vector<Features>& /*features*/, const std::vector<TensorBasis>& /*meshes*/,
              const FamilyBounds& /*family*/, Resolution& /*resolution*/) {}

TrainingSettings read_training_section(const Node& /*node*/) { return {}; }

} // namespace iganet
