#pragma once

#include "iganet/plot/part_model.h"

namespace iganet {

/// As many views of a part as it takes to name its faces and regions.
Drawing plot_part(const PartModel& model, const Heading& heading);

} // namespace iganet
