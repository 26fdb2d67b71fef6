#pragma once

#include <mutex>
#include <span>

#include "iganet/api/isolation.h"
#include "iganet/backend/simd/pipeline_runner.h"
#include "iganet/model/quantity_pipelines.h"

namespace iganet {

/// Runs a pipeline of a model on a caller's arrays. A few cases take no lock but its own, and never
/// enter LibTorch.
class DirectAnswers {
public:
    /// The last output of `pipeline` says whether a case is within the ranges.
    explicit DirectAnswers(const Pipeline& pipeline)
        : inputs_(pipeline.input_count()), outputs_(pipeline.output_count()), runner_(pipeline) {}

    /// Each of `targets` that is not null gets the next `width` outputs of each case. Returns
    /// whether all are within the ranges.
    bool operator()(const api::ExecutionContext& context, std::int64_t cases,
                    const double* parameters, std::span<double* const> targets, int width);

private:
    int inputs_;
    int outputs_;
    PipelineRunner runner_;
    std::mutex mutex_;
};

} // namespace iganet
