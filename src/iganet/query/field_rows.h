#pragma once

#include <memory>
#include <optional>

#include "iganet/query/estimator.h"
#include "iganet/query/screening.h"
#include "iganet/results/post_processor.h"
#include "iganet/solve/sensitivity.h"

namespace iganet {

/// The rows of results for cases, by way of their fields: a model's, or the solver's.
struct FieldRows {
    Discretisation discretisation;
    std::function<at::Tensor(const Batch&)> predict; ///< none without a model
    std::shared_ptr<const PostProcessor> post_processor;
    std::optional<Estimator> estimator; ///< none if no case has an estimate
    Subsample estimated;
    bool with_mesh_error = false;
    bool with_gradients = false;
    /// For the gradients of solutions; without them, they are those of the model.
    std::optional<Sensitivities> sensitivities;

    /// As RowSource::rows.
    [[nodiscard]] State operator()(const at::Tensor& parameters, std::int64_t first) const;
    /// Only the model's quantities, and their gradients if those are wanted.
    [[nodiscard]] State quantity_rows(const at::Tensor& parameters) const;
};

} // namespace iganet
