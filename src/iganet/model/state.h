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

/// In a shape: at least 1.
inline constexpr std::int64_t any_size = -1;

/// A copy of a dataset. Throws an InputError if it is missing or has another shape.
at::Tensor taken(const State& source, const std::string& name, std::vector<std::int64_t> shape,
                 const at::TensorOptions& options);

/// The same for one number, which must lie within these.
double taken_number(const State& source, const std::string& name, double least, double most);

inline at::Tensor as_dataset(auto number) {
    return at::full({1}, static_cast<double>(number), at::kDouble);
}

} // namespace iganet
