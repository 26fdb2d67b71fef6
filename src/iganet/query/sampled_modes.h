#pragma once

#include <optional>

#include "iganet/model/model.h"
#include "iganet/operator/lift.h"
#include "iganet/results/post_processor.h"

namespace iganet {

/// A reduced model's fields at points or on a grid, from those of its modes. It forms no
/// coefficients unless the Dirichlet data vary.
class SampledModes {
public:
    /// None unless the samples of `contents` are the same linear function of the coefficients in
    /// all cases, which have alike what `extremes` do. The first two must outlive the result.
    static std::optional<SampledModes> make(const Model& model, const PostProcessor& post_processor,
                                            const Contents& contents, const CaseTable& extremes);

    /// The datasets under "points" and "grid".
    [[nodiscard]] State operator()(const at::Tensor& parameters) const;

private:
    SampledModes(const Model& model, const PostProcessor& post_processor)
        : model_(&model), post_processor_(&post_processor), lift_(model.discretisation()) {}

    /// Of the Dirichlet data alone.
    [[nodiscard]] State samples_of_data(const at::Tensor& parameters) const;

    const Model* model_;
    const PostProcessor* post_processor_;
    Lift lift_;
    State modes_;      ///< each [vector, sample]
    State fixed_data_; ///< empty if they vary
};

} // namespace iganet
