#pragma once

#include "iganet/run/training_run.h"
#include "iganet/train/trainer.h"

namespace iganet {

/// Measures what a finished run is worth, adds that to `outcome`, and writes solution.h5,
/// summary.json and report.html. It is the work of one rank.
void write_run_summary(const Trainer& trainer, const RunRequest& request, const ConfigText& config,
                       RunOutcome& outcome);

} // namespace iganet
