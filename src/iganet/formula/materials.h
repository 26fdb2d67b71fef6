/// Expressions that differ from one material to the next. They branch on Patch::material, which a
/// Chart puts in, so a kernel has only the branch of its own patches.
#pragma once

#include <map>

#include "iganet/formula/value.h"

namespace iganet {

inline constexpr Symbol material_symbol{Symbol::Kind::material};

/// Is each of `values`, which have one shape, in the material that is its key.
Value by_material(const std::map<int, Value>& values);

Expr in_material(const Expr& expr, int material);

/// A material for each branch that the expressions may take.
std::vector<int> materials_in(const std::vector<Expr>& roots);

/// Whether the node is the condition of such a branch.
bool is_material_step(const Expr& node);

} // namespace iganet
