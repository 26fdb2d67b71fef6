#pragma once

#include "iganet/check/case_checker.h"
#include "iganet/model/predictor.h"
#include "iganet/query/query.h"
#include "iganet/query/sweep.h"

namespace iganet::api {

/// Makes the Answerer of each query from parts that it keeps, so that a small one is cheap. They
/// are fitted to the whole family and not to the cases of a query, so no answer depends on the
/// queries before. Only cases outside the family get a solver of their own.
class Answerers {
public:
    /// `model` may be null, and must outlive this.
    Answerers(Discretisation discretisation, const Model* model);
    Answerers(const Answerers&) = delete;
    Answerers& operator=(const Answerers&) = delete;
    ~Answerers() = default;

    [[nodiscard]] const Discretisation& discretisation() const { return discretisation_; }

    /// Throws an InputError about the first faulty case. If `trusting`, it takes those within the
    /// ranges to be sound. Calls `between` after each chunk.
    [[nodiscard]] Screening check(const Cases& cases, bool trusting,
                                  const std::function<void()>& between) const;

    /// It serves until the next call. Unless `estimate`, it gives the network's answers unchecked.
    [[nodiscard]] Answerer for_query(const Query& query, const Contents& contents,
                                     const Screening& found, bool estimate);

private:
    [[nodiscard]] bool are_in_family(const CaseTable& extremes) const;
    /// None if some cases of the family are faulty.
    [[nodiscard]] std::optional<bool> family_may_be_indefinite();
    [[nodiscard]] std::shared_ptr<const Solver> solver(const Cases& cases, const Screening& found);
    [[nodiscard]] Answerer integrator(const Query& query, const Contents& contents,
                                      const Screening& found);

    Discretisation discretisation_;
    const Model* model_;
    CaseChecker checker_;
    Lift lift_;
    Predictor predict_;
    CaseTable typical_;
    bool is_family_inspected_ = false;
    std::optional<bool> family_may_be_indefinite_;
    /// By whether they take indefinite operators, and whether they have scouted for many cases.
    std::map<std::pair<bool, bool>, std::shared_ptr<const Solver>> solvers_;
    /// These two are the latest only.
    std::shared_ptr<const PostProcessor> reporter_;
    Contents reported_;
    Answerer integrator_{};
    Contents integrated_;
    std::optional<double> integrator_tolerance_;
};

} // namespace iganet::api
