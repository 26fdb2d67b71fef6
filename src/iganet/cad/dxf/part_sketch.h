#pragma once

#include "iganet/cad/dxf/parts.h"

namespace iganet::dxf {

/// With curves that run exactly head to tail. They are named after their layers, their loop
/// ("outline", "hole2") and their place in it ("hole2:1"), from its leftmost corner anticlockwise.
Sketch sketch_of(const Part& part, const Nest& nest, const Graph& graph,
                 const std::vector<std::string>& layers);

} // namespace iganet::dxf
