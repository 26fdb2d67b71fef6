#pragma once

#include "iganet/iganet.h"
#include "iganet/results/post_processor.h"

namespace iganet::api {

/// Gathers in memory what PostProcessor::write() puts into a file.
class Collector {
public:
    /// For so many `cases`. What `extremes` have alike, all cases have. `discretisation` must
    /// outlive the collector.
    Collector(const Discretisation& discretisation, Contents contents, std::int64_t cases,
              const CaseTable& extremes);

    /// Throws an InputError at the first chunk if all of them would not fit.
    void append(const at::Tensor& parameters, State rows);
    [[nodiscard]] v1::Results take() { return std::move(results_); }

private:
    void add(const std::string& name, const at::Tensor& tensor);
    void add_basis(const std::string& group, const TensorBasis& basis);
    void add_bases(const Discretisation& discretisation);

    const Problem* problem_;
    Contents contents_;
    std::int64_t cases_;
    bool has_grid_times_by_case_ = false;
    v1::Results results_;
};

} // namespace iganet::api
