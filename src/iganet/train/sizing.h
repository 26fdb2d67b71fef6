#pragma once

#include "iganet/base/ranks.h"
#include "iganet/model/settings.h"
#include "iganet/operator/discretisation.h"
#include "iganet/train/settings.h"

namespace iganet {

/// What a run would take, known before anything is solved. Throws an InputError if the device
/// lacks the memory or the precision.
struct TrainingSize {
    TrainingSize(const Discretisation& discretisation, const ModelSettings& given,
                 const TrainingSettings& settings, const Ranks& ranks = {});

    ModelSettings model; ///< with its type, width and depth
    Precision precision; ///< of the network
    int batch;
    /// That a rank puts through the network together. It splits a larger share of the batch.
    std::int64_t cases_at_once;
    int pilot_cases;
    int validation_cases;
    double bytes; ///< of one rank
};

/// The cases whose residuals and Krylov `steps` cost about as much as the optimiser's step.
int affordable_batch(const Discretisation& discretisation, double steps);

} // namespace iganet
