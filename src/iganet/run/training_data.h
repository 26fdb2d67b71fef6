#pragma once

#include "iganet/config/config.h"
#include "iganet/train/known_cases.h"

namespace iganet {

/// The cases in the files of training.data, as far as they have an error estimate and lie within
/// the ranges. Throws an InputError, which names the file, for one that has other parameters,
/// fields or splines.
std::vector<KnownCases> read_training_data(const Config& config,
                                           const Discretisation& discretisation);

} // namespace iganet
