#include "iganet/exports/formats.h"

#include "iganet/base/error.h"

namespace iganet {

std::string fmu_file(const ExportedModel& /*model*/, const std::string& /*name*/,
                     int /*fmi_version*/) {
    throw InputError(
        "this build writes no FMU, as it was made without libzip; see docs/building.md");
}

} // namespace iganet
