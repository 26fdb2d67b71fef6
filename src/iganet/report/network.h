#pragma once

#include "iganet/model/model.h"
#include "iganet/report/packer.h"

namespace iganet {

/// A perceptron or a radial layer, and the bounds, as page/network.js runs them. The model's
/// parameters are numbers.
Json packed_network(const Model& model, Packer& packer);

} // namespace iganet
