#pragma once

#include <functional>
#include <memory>
#include <span>

#include "iganet/formula/pipeline.h"

namespace iganet {

/// Runs a Pipeline on one thread, with a case in each SIMD lane. All layers of a block of cases
/// stay in the cache. A copy has memory of its own, for another thread.
class PipelineRunner {
public:
    explicit PipelineRunner(const Pipeline& pipeline);
    PipelineRunner(const PipelineRunner& other);
    PipelineRunner& operator=(const PipelineRunner&) = delete;
    ~PipelineRunner();

    /// The most cases of a run().
    [[nodiscard]] int block() const;
    /// `inputs` is [case, input].
    void run(const double* inputs, int cases);
    /// [case], after that.
    [[nodiscard]] const double* output(int index) const;

private:
    struct Code;
    struct Memory;
    std::shared_ptr<const Code> code_;
    std::unique_ptr<Memory> memory_;
};

} // namespace iganet
