#pragma once

#include <memory>

#include "iganet/model/quantity_pipelines.h"
#include "iganet/query/field_rows.h"
#include "iganet/query/sweep.h"

namespace iganet {

/// The parameters, quantities and bounds of cases, straight from a model's head.
class HeadRows {
public:
    /// For so many `cases` in all. The model has_direct_quantities(), and must outlive this.
    HeadRows(const Model& model, std::int64_t cases, bool with_gradients);

    [[nodiscard]] std::int64_t cases_at_once() const { return cases_at_once_; }

    struct Answers {
        State rows;
        at::Tensor values;  ///< [case, quantity]
        at::Tensor outside; ///< the cases that leave the ranges, whose rows are of no use
    };
    /// `parameters` is on the host.
    [[nodiscard]] Answers operator()(const at::Tensor& parameters) const;

private:
    const Problem* problem_;
    std::int64_t cases_at_once_;
    PipelineKernel quantities_;
    PipelineKernel jacobian_;
};

/// The whole rows of results by a head. The `fields` of its model answer outside the ranges, and
/// give the estimates and the samples of `contents`. All cases have alike what `extremes` do.
RowSource rows_by_head(const Model& model, const std::shared_ptr<const HeadRows>& head,
                       const FieldRows& fields, const Contents& contents,
                       const CaseTable& extremes);

} // namespace iganet
