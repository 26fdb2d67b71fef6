#pragma once

#include "iganet/backend/recurrence.h"

namespace iganet {

/// One case in each lane; a block of cases stays in the first-level cache for all its steps.
RecurrenceKernel simd_recurrence(const RecurrenceSpec& spec, at::ScalarType type);

} // namespace iganet
