#pragma once

#include "iganet/model/predictor.h"
#include "iganet/query/head_rows.h"
#include "iganet/query/query.h"
#include "iganet/query/screening.h"
#include "iganet/query/sweep.h"
#include "iganet/query/trajectories.h"

namespace iganet {

/// The one way from cases to solutions and their results: for the programs, the library and the
/// searches of a study. It starts from a model's prediction, if there is a model.
class Evaluator {
public:
    /// What solvers and kernels are fitted to.
    enum class Fit : std::uint8_t {
        to_query, ///< the cases at hand, which is fastest for one query
        /// The whole family, and they are kept. A small query is then cheap, and no answer depends
        /// on the queries before. Cases outside the family are still fitted for themselves.
        to_family
    };

    /// `model` may be null, and must outlive this.
    Evaluator(Discretisation discretisation, const Model* model, Fit fit = Fit::to_query);
    Evaluator(const Evaluator&) = delete;
    Evaluator& operator=(const Evaluator&) = delete;
    ~Evaluator() = default;

    [[nodiscard]] const Discretisation& discretisation() const { return discretisation_; }

    /// What the estimates of the query's answers must be below.
    [[nodiscard]] Tolerances accepted_errors(const Query& query) const;
    /// The same query, with the way to the quantities and the number of estimates chosen. Throws an
    /// InputError if it asks for a head that cannot serve.
    [[nodiscard]] Query settled(Query query, const Contents& contents) const;

    /// The cases that get an error estimate: all, unless they are a network's answers as they are.
    [[nodiscard]] Subsample estimated_cases(const Query& query) const;

    /// As screen_cases(). Cases without an estimate pass unchecked if training has seen their like.
    [[nodiscard]] Screening screen(
        const Query& query, const Ranks& ranks = {},
        const std::function<void()>& between = [] {}) const;

    /// The model's answers. There must be a model.
    [[nodiscard]] at::Tensor predict(const Batch& batch) const { return predict_(batch); }
    /// For so many `solves` of cases like these, whose screening is `found`.
    [[nodiscard]] Solver solver_for(const Cases& cases, const Screening& found, double solves);
    /// Gives the rows of a PostProcessor for the cases of `query`. This must outlive it.
    [[nodiscard]] RowSource rows_for(const Query& query, const Contents& contents,
                                     const Screening& found);

private:
    /// The latest of something that a query has needed.
    template <class Value> struct Latest {
        Contents contents;
        Tolerances tolerance;
        std::shared_ptr<Value> value;
    };

    /// What the fields are iterated to; infinite if they are not.
    [[nodiscard]] double tolerance_of(const Query& query) const;
    /// Of those in the data that the space does not resolve.
    void warn_of_features(const Query& query, const Screening& found);
    /// Whether its functions and shapes, if it has any, are draws like those of the training.
    [[nodiscard]] bool is_familiar(const Query& query) const;
    /// Adds the model's bounds to what `source` gives.
    [[nodiscard]] RowSource with_bounds(RowSource source, const Query& query) const;
    [[nodiscard]] bool serves_family(const CaseTable& extremes) const;
    [[nodiscard]] std::int64_t default_estimates(const Query& query) const;
    [[nodiscard]] std::shared_ptr<PostProcessor> post_processor_for(const Contents& contents);
    [[nodiscard]] RowSource by_head(const Query& query, const Contents& contents,
                                    const Screening& found);
    [[nodiscard]] RowSource by_galerkin(const Query& query, const Contents& contents,
                                        const Screening& found);
    [[nodiscard]] RowSource by_explicit_steps(const Query& query, const Integration& integration,
                                              const Contents& contents, const Screening& found);

    Discretisation discretisation_;
    const Model* model_;
    Fit fit_;
    CaseChecker checker_;
    std::function<at::Tensor(const Batch&)> predict_; ///< none without a model

    /// The rest is used only with Fit::to_family.
    struct Family {
        CaseTable typical;
        std::optional<bool> may_be_indefinite; ///< none if some of its cases are faulty
    };
    [[nodiscard]] const Family& family();

    std::optional<Family> family_;
    std::optional<std::vector<std::string>> family_warnings_;
    /// By whether they take indefinite operators, and whether they are for many solves.
    std::map<std::pair<bool, bool>, Solver> solvers_;
    Latest<PostProcessor> post_processor_;
    std::map<bool, std::shared_ptr<const HeadRows>> heads_; ///< by whether they give gradients
    Latest<TrajectoryPostProcessor> trajectories_;
};

} // namespace iganet
