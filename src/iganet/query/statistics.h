#pragma once

#include "iganet/model/state.h"
#include "iganet/physics/problem.h"

namespace iganet {

/// How the quantities of randomly drawn cases are spread, and which parameters spread them.
/// Its memory is bounded, however many cases there are.
class Statistics {
public:
    /// `extremes` tell which parameters vary among the `cases`. The problem must have a quantity.
    Statistics(const Problem& problem, const CaseTable& extremes, std::int64_t cases);

    /// `rows` are those of PostProcessor::rows(), for the next cases.
    void add(const at::Tensor& parameters, const State& rows);

    /// The datasets under /statistics that docs/files.md lists.
    [[nodiscard]] State datasets();
    [[nodiscard]] std::string tables(const State& datasets) const;

private:
    /// Of one quantity, over the cases in which it is a number.
    struct Sums {
        std::optional<double> offset; ///< its first value, which `sum` and `squares` leave out
        double cases = 0;
        double sum = 0;
        double squares = 0;
        double least = HUGE_VAL;
        double greatest = -HUGE_VAL;
        std::vector<double> kept;
        /// Of the terms of the regression and then the value, over those kept; without its last
        /// column.
        at::Tensor gram;

        /// To all but those two.
        void add(std::span<const double> values);
    };

    /// [term, case]: the constant, and then each parameter's Legendre polynomials.
    [[nodiscard]] at::Tensor terms(const at::Tensor& parameters) const;
    /// [varied parameter]; NaN if the cases are too few, or the quantity does not vary.
    [[nodiscard]] std::vector<double> shares_of_variance(const Sums& sums) const;

    const Problem* problem_;
    std::vector<int> varied_;
    std::int64_t stride_; ///< between the cases that are kept
    int degree_;
    std::vector<Sums> sums_;
    std::int64_t cases_ = 0;
};

} // namespace iganet
