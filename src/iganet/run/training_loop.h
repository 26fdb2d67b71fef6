#pragma once

#include "iganet/base/folder_lock.h"
#include "iganet/run/training_run.h"
#include "iganet/train/trainer.h"

namespace iganet {

/// The loop around a trainer: validation, metrics.csv, progress, checkpoints, and stopping. The
/// first rank has the lock.
RunOutcome train_and_save(const RunRequest& request, const Config& config, Trainer& trainer,
                          const std::optional<FolderLock>& lock);

} // namespace iganet
