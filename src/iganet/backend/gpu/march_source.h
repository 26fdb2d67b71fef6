#pragma once

#include "iganet/backend/gpu/march_layout.h"

namespace iganet {

/// The kernel for a plan. Its arguments are: cases, the rows of a chunk, the layout's bounds and
/// values, and the stored output; then pointers with their case strides, for the parameters, the
/// stored input and each group of splines; then for each integral the sums of its tiles, as
/// [case, component, slot].
std::string march_source(const GridPlan& plan, const MarchLayout& layout, bool single_precision);

} // namespace iganet
