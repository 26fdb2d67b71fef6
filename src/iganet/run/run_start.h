#pragma once

#include "iganet/run/training_run.h"

namespace iganet {

struct RunStart {
    /// That of the request, with what it leaves open as it was in the earlier run.
    Config config;
    /// For a Trainer; none for a new run.
    std::optional<State> state;
};

/// Reads the checkpoint to go on from, if there is one. Refuses to lose or to mix up a run.
RunStart find_start(const RunRequest& request);

} // namespace iganet
