#pragma once

#include "iganet/base/ranks.h"
#include "iganet/operator/discretisation.h"
#include "iganet/physics/functions_of_space.h"
#include "iganet/query/cases.h"

namespace iganet {

struct Refined {
    Discretisation discretisation;
    /// Why it stops short of the tolerances: a singularity, or the memory.
    std::optional<std::string> failure;
};

/// Refines the mesh of `start`, by knots and by degree, until its estimated error meets the
/// tolerances in all `cases`. That of the fields is relative to their rise. The first rank does the
/// work. Messages name `option`. It aims at `margin` times the tolerances.
Refined refine_mesh(const Discretisation& start, const Cases& cases,
                    const FunctionFormulas& formulas, const Tolerances& tolerances,
                    std::string_view option, const Ranks& ranks = {}, double margin = 1);

/// To Resolution::tolerances, if there are any, over cases from the whole of the ranges. Throws a
/// RunError if that fails.
Discretisation refined_for_family(const Discretisation& start, const Ranks& ranks = {});

} // namespace iganet
