#pragma once

#include "iganet/physics/family_bounds.h"

namespace iganet {

/// Where the impulses in some formulas fail to cancel, as FamilyBounds::describe() has it. None
/// does where a formula only has a kink, or where a factor's jump meets its own derivative. The
/// fields take random values, the same on either side of a jump.
std::optional<std::string> find_impulse(std::vector<Expr> formulas, const FamilyBounds& family);

/// The message about one that find_impulse() has found and nothing can take.
std::string impulse_message(const std::string& place);

} // namespace iganet
