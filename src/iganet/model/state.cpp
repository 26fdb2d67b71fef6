#include "iganet/model/state.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "iganet/base/axes.h"
#include "iganet/base/error.h"

namespace iganet {

void nest(State& whole, const std::string& folder, const State& part) {
    for (const auto& [name, tensor] : part) {
        whole.emplace(fmt::format("{}/{}", folder, name), tensor);
    }
}

State within(const State& whole, const std::string& folder) {
    State part;
    for (const auto& [name, tensor] : whole) {
        if (name.starts_with(folder + "/")) {
            part.emplace(name.substr(folder.size() + 1), tensor);
        }
    }
    return part;
}

void restore(const State& target, const State& source) {
    for (const auto& [name, tensor] : target) {
        const auto found = source.find(name);
        if (found == source.end()) {
            throw InputError(fmt::format("the dataset /{} is missing", name));
        }
        if (found->second.sizes() != tensor.sizes()) {
            throw InputError(fmt::format("the dataset /{} has the shape [{}], where [{}] is needed",
                                         name, fmt::join(found->second.sizes().vec(), ", "),
                                         fmt::join(tensor.sizes().vec(), ", ")));
        }
        tensor.copy_(found->second);
    }
}

at::Tensor taken(const State& source, const std::string& name, std::vector<std::int64_t> shape,
                 const at::TensorOptions& options) {
    const auto found = source.find(name);
    for (int axis = 0; axis < count(shape); ++axis) {
        if (shape[axis] == any_size) {
            const bool has_axis = found != source.end() && axis < found->second.dim();
            shape[axis] = std::max<std::int64_t>(1, has_axis ? found->second.size(axis) : 1);
        }
    }
    // Nothing is allocated for a shape that the file does not fill.
    const bool fits = found != source.end() && found->second.sizes() == shape;
    const at::Tensor target =
        fits ? at::empty(shape, options) : at::empty({1}, options).squeeze().expand(shape);
    restore({{name, target}}, source);
    return target;
}

double taken_number(const State& source, const std::string& name, double least, double most) {
    const auto value = taken(source, name, {1}, at::kDouble).item<double>();
    if (!(value >= least && value <= most)) {
        throw InputError(fmt::format("the dataset /{} cannot be {}", name, value));
    }
    return value;
}

} // namespace iganet
