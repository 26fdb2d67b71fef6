/// Fits the space of a problem to its data.
#pragma once

#include "iganet/physics/problem.h"

namespace iganet {

/// Some cases that stand for a family in all of this.
CaseTable cases_to_fit(const Problem& problem);

/// Gives the features that move among these cases anchors, and notes Problem::fitted_to. With
/// `makes_mesh`, goes on as fit_mesh() does.
void fit_to_data(Problem& problem, const CaseTable& cases, bool makes_mesh);

/// Sets the meshes and the cuts: a knot at each switch along a parametric line, smaller elements at
/// narrow features and as the gradings say, and a quadrature for the rest.
void fit_mesh(Problem& problem, const CaseTable& cases);

/// For a problem whose meshes have changed: cuts by rows hold only for the mesh they were made on.
Problem with_cuts_renewed(Problem problem);

/// The same problem, with a quadrature that also follows the switches and peaks of an integrand;
/// none if it does so already.
std::optional<Problem> with_cuts_for(const Problem& problem, const Quantity& integral);

/// A warning for each formula that has a feature in these cases which the space does not resolve.
std::vector<std::string> unresolved_features(const Problem& problem, const CaseTable& cases);

} // namespace iganet
