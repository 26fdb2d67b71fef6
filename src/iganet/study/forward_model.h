#pragma once

#include "iganet/query/evaluator.h"
#include "iganet/query/trained_model.h"
#include "iganet/solve/sensitivity.h"
#include "iganet/study/search.h"
#include "iganet/study/unknowns.h"

namespace iganet::study {

/// Where the network misses by this share of what a search tells apart, it may have led to the
/// wrong valley, and the solver searches too.
inline constexpr double rough_network = 0.05;

/// Solves the cases of a search. It must outlive its responses, and `unknowns` must outlive it.
class ForwardModel {
public:
    /// The model is a smooth one. Throws an InputError if cases within the ranges are faulty.
    ForwardModel(const Discretisation& discretisation, const TrainedModel& trained,
                 const Unknowns& unknowns);

    [[nodiscard]] const Discretisation& discretisation() const { return solver_.discretisation(); }
    [[nodiscard]] const Unknowns& unknowns() const { return *unknowns_; }

    /// From the network's fields.
    [[nodiscard]] Response by_network(const Observer& observer) const;
    /// From those, iterated as far as rounding allows; with gradients by the tangent.
    [[nodiscard]] Response by_solver(const Observer& observer) const;

    /// These two give all quantities, and then all parameters. The first takes the head, with its
    /// exact gradients, if that serves. The second takes the adjoint if it can, unless it is to
    /// show the `kinks` of a maximum.
    [[nodiscard]] Response quantities_by_network() const;
    [[nodiscard]] Response quantities_by_solver(bool kinks) const;
    /// The relative error of the solver's answers so far.
    [[nodiscard]] double noise() const { return noise_; }

private:
    /// NaN where there is none.
    [[nodiscard]] at::Tensor solutions(const Batch& batch) const;
    [[nodiscard]] Response by_solver(const Observer& observer,
                                     const Sensitivities& sensitivities) const;
    [[nodiscard]] Rows in_batches(const Rows& points,
                                  const std::function<at::Tensor(const Batch&)>& answer) const;
    /// Adds the parameters of each point.
    [[nodiscard]] Response with_parameters(const Response& response) const;

    const Unknowns* unknowns_;
    const Model* model_;
    QuantitySet quantities_;
    Evaluator evaluator_;
    Solver solver_;
    mutable double noise_ = 1e-11;
};

} // namespace iganet::study
