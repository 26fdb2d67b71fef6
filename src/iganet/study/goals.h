#pragma once

#include "iganet/study/forward_model.h"

namespace iganet::study {

/// A quantity or a parameter that a design is to keep low, or with a negative sign high.
struct Goal {
    std::string name;
    double sign = 1;
    double limit = 0; ///< of a bound

    /// "<= 2".
    [[nodiscard]] std::string bound() const;
    /// Up to rounding.
    [[nodiscard]] bool is_met(double value) const;
};

/// The objective, and then the bounds.
using Goals = std::vector<Goal>;

Goal read_objective(const Problem& problem, const std::string& name, bool greatest);
/// `text` is NAME<=LIMIT or NAME>=LIMIT. Throws an InputError if it would make an equation with
/// one of `earlier`.
Goal read_bound(const Problem& problem, std::string_view text, const Goals& earlier);

/// The value of each goal, from a response of all quantities and then all parameters.
Response response_of(const Problem& problem, const Goals& goals, const Response& all);

/// Whether any may hold a maximum or a minimum, and so have kinks.
bool has_extremes(const Problem& problem, const Goals& goals);

} // namespace iganet::study
