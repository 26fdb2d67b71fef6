#pragma once

#include "iganet/io/run/training_run.h"
#include "iganet/train/trainer.h"

namespace iganet {

/// Measures what a finished run is worth, adds that to `outcome`, and writes solution.h5,
/// summary.json and report.html. It is the work of one rank.
void sum_up(const Trainer& trainer, const RunRequest& request, const ConfigText& config,
            RunOutcome& outcome);

} // namespace iganet
