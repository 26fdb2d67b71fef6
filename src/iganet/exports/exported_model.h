#pragma once

#include <optional>
#include <string>

#include "iganet/model/quantity_pipelines.h"

namespace iganet {

struct ExportRequest {
    bool single_precision = false;
    bool coefficients = false;
    int fmi_version = 2;
};

/// What all formats are written from.
struct ExportedModel {
    /// Throws an InputError that says why, if the model cannot leave. It must outlive this.
    /// `in_and_out` is whether the format passes single precision in any case.
    ExportedModel(const Model& source, const ExportRequest& request, bool in_and_out);

    const Model* model;
    bool single_precision;
    Parameters parameters;          ///< those that vary
    std::vector<std::string> names; ///< of the quantities
    Pipeline quantities;
    Pipeline jacobian;
    std::optional<Pipeline> coefficients;
};

} // namespace iganet
