#pragma once

#include <filesystem>

#include "iganet/config/json_text.h"
#include "iganet/train/comparison.h"
#include "iganet/train/trainer.h"

namespace iganet {

/// What a report says of a run, beyond what its trainer knows.
struct RunRecord {
    std::string title;
    Json config;
    Json summary;                             ///< as in summary.json
    std::vector<std::vector<double>> metrics; ///< [column of metrics.csv, row]
    std::optional<Comparison> comparison;
};

/// One page that needs nothing else. It carries splines, formulas and the network as data, and its
/// scripts evaluate and draw them. docs/report.md describes it.
void write_report(const Trainer& trainer, const RunRecord& record,
                  const std::filesystem::path& path);

} // namespace iganet
