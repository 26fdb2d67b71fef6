#pragma once

#include <map>
#include <string>

#include "iganet/backend/tensor.h"

namespace iganet {

/// Tensors by name: what a checkpoint holds.
using State = std::map<std::string, at::Tensor>;

/// Adds the entries of `part` to `whole`, as "folder/name".
void nest(State& whole, const std::string& folder, const State& part);

/// The entries that nest() would put there.
State within(const State& whole, const std::string& folder);

/// Copies into each tensor of `target` the one of the same name in `source`. Throws an InputError
/// if that is missing or has another shape.
void restore(const State& target, const State& source);

} // namespace iganet
