#pragma once

#include "iganet/report/run_files.h"
#include "iganet/run/comparison.h"
#include "iganet/train/trainer.h"

namespace iganet {

/// Takes as many error estimates as fit into a small share of the run's time, by their cost in
/// `comparison`.
ValidationRecord record_validation(const Trainer& trainer,
                                   const std::optional<Comparison>& comparison);

} // namespace iganet
