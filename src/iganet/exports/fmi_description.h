#pragma once

#include "iganet/exports/exported_model.h"

namespace iganet {

/// Value references count the parameters, the quantities, their bounds, and in FMI 3 the time.
std::string model_description(const ExportedModel& model, const std::string& name,
                              const std::string& token, int fmi_version);

/// That of FMI 3, for one file of source.
std::string build_description(const std::string& name);

} // namespace iganet
