#pragma once

#include <filesystem>
#include <fstream>

#include "iganet/train/trainer.h"

namespace iganet {

/// metrics.csv: a row for each validation.
class Metrics {
public:
    /// Keeps the rows up to `step` of a run that is resumed there.
    Metrics(std::filesystem::path path, std::int64_t step);

    /// Does nothing if the trainer's step has its row already.
    void add(const Trainer& trainer, const Validation& validation);
    /// So that no checkpoint outlasts a crash of the node that its rows do not.
    void secure() const;

private:
    std::filesystem::path path_;
    std::ofstream stream_;
    std::int64_t last_step_ = 0;
};

} // namespace iganet
