#pragma once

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

private:
    /// Returns what is to be said of the cases that missed the tolerance, if any did.
    std::string fill(Results& results, const Cases& cases, const Query& asked,
                     const std::function<void()>& between_chunks);

    api::ExecutionContext context_;
    std::shared_ptr<const TrainedModel> trained_;
    std::vector<std::string> geometry_;
    ConfigSource source_;
    std::unique_ptr<Evaluator> evaluator_;
    std::vector<std::string> pending_warnings_;
    std::recursive_mutex mutex_;
};

} // namespace iganet::v1
