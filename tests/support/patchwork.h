#pragma once

#include "iganet/config/json_text.h"
#include "support/support.h"

/// Geometries of several patches.
namespace iganet::test {

/// The unit square or cube, cut into so many patches along each axis.
Json cut_box(const std::vector<int>& cuts);

/// The same with the axes of each patch permuted and flipped at random, on knots that span any
/// interval. With `own_knots`, each also has degrees and inner knots of its own.
Json scrambled_box(const std::vector<int>& cuts, Random& random, bool own_knots = false);

/// The same as one patch, with a kink at each cut.
Json creased_box(const std::vector<int>& cuts);

/// The same geometry under a smooth map that is not separable.
Json bent(Json geometry, int dimension);

/// A G+Smo file of the patches of scrambled_box(), numbered from `first_id`, and then `rest`.
std::string as_gismo(const Json& geometry, int first_id = 0, const std::string& rest = "");

/// A config of a geometry, and the other sections as text.
std::string config_on(const Json& geometry, const std::string& rest);

} // namespace iganet::test
