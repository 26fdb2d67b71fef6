#include "iganet/exports/formats.h"

#include "iganet/base/error.h"

namespace iganet {

std::string onnx_file(const ExportedModel& /*model*/, const std::string& /*name*/) {
    throw InputError(
        "this build writes no ONNX, as it was made without protobuf; see docs/building.md");
}

} // namespace iganet
