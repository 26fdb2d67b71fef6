#pragma once

#include "iganet/query/evaluator.h"
#include "iganet/query/trained_model.h"
#include "iganet/study/search.h"
#include "iganet/study/unknowns.h"

namespace iganet::study {

/// What a search looks at in solutions: [case, value], on the host.
using Observer = std::function<at::Tensor(const Batch&, const at::Tensor& coefficients)>;

/// Where the network misses by this share of what a search tells apart, it may have led to the
/// wrong valley, and the solver searches too.
inline constexpr double rough_network = 0.05;

/// Solves the cases of a search. It must outlive its responses, and `unknowns` must outlive it.
class ForwardModel {
public:
    /// Throws an InputError if cases within the ranges are faulty.
    ForwardModel(const Discretisation& discretisation, const TrainedModel& trained,
                 const Unknowns& unknowns);

    [[nodiscard]] const Discretisation& discretisation() const { return solver_.discretisation(); }
    [[nodiscard]] const Unknowns& unknowns() const { return *unknowns_; }

    /// From a copy of the network in double precision, so that differences give its derivatives.
    [[nodiscard]] Response by_network(const Observer& observer) const;
    /// From the network's answers, iterated as far as rounding allows.
    [[nodiscard]] Response by_solver(const Observer& observer) const;
    /// The relative error of the solver's answers so far.
    [[nodiscard]] double noise() const { return noise_; }

private:
    [[nodiscard]] Rows in_batches(const Rows& points, const Observer& observer) const;

    const Unknowns* unknowns_;
    Model model_;
    Evaluator evaluator_;
    Solver solver_;
    mutable double noise_ = 1e-11;
};

} // namespace iganet::study
