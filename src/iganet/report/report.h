#pragma once

#include "iganet/config/config.h"
#include "iganet/model/model.h"
#include "iganet/operator/discretisation.h"

namespace iganet {

/// Writes report.html from the other files in the `folder` of a finished run, whose config and
/// model these are. It solves nothing. The page needs no other file: it carries splines,
/// formulas and the network as data, and its scripts evaluate and draw them.
void write_report(const std::filesystem::path& folder, const std::string& title,
                  const ConfigSource& config, const Model& model);

} // namespace iganet
