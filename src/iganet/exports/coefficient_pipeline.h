#pragma once

#include "iganet/model/quantity_pipelines.h"

namespace iganet {

/// The model's own answers, as all coefficients: field by field, patch by patch, and there as
/// [function, component]. Throws an InputError if it has no such form.
Pipeline coefficient_pipeline(const Model& model, const PipelineOptions& options);

} // namespace iganet
