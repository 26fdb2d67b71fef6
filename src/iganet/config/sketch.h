#pragma once

#include "iganet/config/node.h"
#include "iganet/sketch/sketch.h"

namespace iganet {

/// Splines are parametrised by their chords in the case `middle`.
Sketch read_sketch(const Node& node, const Scope& scope, const std::vector<double>& middle);

} // namespace iganet
