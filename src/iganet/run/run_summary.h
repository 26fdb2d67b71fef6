#pragma once

#include "iganet/run/training_run.h"
#include "iganet/train/trainer.h"

namespace iganet {

inline constexpr std::array summary_files = {"summary.json", "solution.h5", "validation.h5",
                                             "report.html"};

/// Measures what a finished run is worth, adds that to `outcome`, and writes the
/// summary_files. It is the work of one rank.
void write_run_summary(const Trainer& trainer, const RunRequest& request,
                       const ConfigSource& config, RunOutcome& outcome);

} // namespace iganet
