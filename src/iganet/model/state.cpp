#include "iganet/model/state.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

} // namespace iganet
