#pragma once

#include "iganet/operator/quantity_set.h"
#include "iganet/train/head_fit.h"
#include "iganet/train/learner.h"

namespace iganet {

/// Whether a run on this problem should end with a Head.
bool wants_head(const Problem& problem);

/// Of the quantities of a case through the model's fields, with all ranks at work.
double measure_field_path(const RunParts& parts, const QuantitySet& quantities);

/// Fits a head to the quantities of the model's fields, whose errors the `known` cases show.
std::optional<Head> train_head(const RunParts& parts, const QuantitySet& quantities,
                               const SolvedCases& known, const HeadEffort& effort);

} // namespace iganet
