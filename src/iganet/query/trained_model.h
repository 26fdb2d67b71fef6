#pragma once

#include <filesystem>

#include "iganet/config/config.h"
#include "iganet/model/model.h"

namespace iganet {

/// The model of a checkpoint, ready to predict.
struct TrainedModel {
    ConfigSource source;

    Model model;

    /// The model's own problem, or that on other `geometry` files.
    [[nodiscard]] Discretisation problem_on(const std::vector<std::string>& geometry,
                                            const std::shared_ptr<const Backend>& backend) const;
};

/// `path` is a checkpoint, or the folder of a run.
/// A `smooth` one computes with so many digits that differences of its answers give its slopes.
TrainedModel load_model(const std::filesystem::path& path,
                        const std::shared_ptr<const Backend>& backend, bool smooth = false);

} // namespace iganet
