#pragma once

#include "iganet/api/direct_answers.h"
#include "iganet/api/isolation.h"
#include "iganet/query/evaluator.h"

namespace iganet::v1 {

/// What stands behind a Model or a Solver.
class Service {
public:
    struct Subject {
        Discretisation discretisation;
        std::shared_ptr<const TrainedModel> trained; ///< none for the classical solver
        std::vector<std::string> geometry;           ///< the files that were asked for
        ConfigSource source;                         ///< for the classical solver
    };

    /// `load` runs isolated. Its warnings come with the first results.
    Service(api::ExecutionContext context, api::Uses uses, const std::function<Subject()>& load);

    [[nodiscard]] const api::ExecutionContext& context() const { return context_; }
    [[nodiscard]] const std::shared_ptr<const TrainedModel>& trained() const { return trained_; }
    [[nodiscard]] const Problem& problem() const { return evaluator_->discretisation().problem(); }

    Results answer(const Cases& cases, const Query& query);
    /// As Model::quantities(), or as Model::jacobian() into the first target.
    bool answer_directly(std::int64_t cases, const double* parameters,
                         std::array<double*, 2> targets, bool is_jacobian);

private:
    /// The same for a model without a head.
    bool answer_through_fields(std::int64_t cases, const double* parameters,
                               std::array<double*, 2> targets, bool is_jacobian);
    /// Returns what is to be said of the cases that missed the tolerance, if any did.
    std::string fill(Results& results, const Cases& cases, const Query& asked,
                     const std::function<void()>& between_chunks);

    api::ExecutionContext context_;
    std::shared_ptr<const TrainedModel> trained_;
    std::vector<std::string> geometry_;
    ConfigSource source_;
    std::unique_ptr<Evaluator> evaluator_;
    std::vector<std::string> pending_warnings_;
    std::vector<int> varying_;
    std::array<std::optional<DirectAnswers>, 2> direct_; ///< the quantities, and their derivatives
    std::recursive_mutex mutex_;
};

} // namespace iganet::v1
