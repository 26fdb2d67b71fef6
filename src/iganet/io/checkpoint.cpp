#include "iganet/io/checkpoint.h"

#include <climits>

#include "iganet/base/error.h"
#include "iganet/io/hdf5.h"

namespace iganet {
namespace {

at::Tensor bytes_of(const std::string& text) {
    return to_tensor(std::vector<std::uint8_t>(text.begin(), text.end()), {std::ssize(text)},
                     at::kByte);
}

std::string take_text(State& state, const std::string& name) {
    const auto entry = state.extract(name);
    if (entry.empty() || entry.mapped().scalar_type() != at::kByte) {
        throw InputError("this is no checkpoint: the dataset /" + name + " is missing");
    }
    const std::uint8_t* first = entry.mapped().const_data_ptr<std::uint8_t>();
    return {first, first + entry.mapped().numel()};
}

void read_group(const HighFive::Group& group, const std::string& prefix, int depth, State& state) {
    for (const std::string& name : group.listObjectNames()) {
        if (group.getLinkType(name) != HighFive::LinkType::Hard || depth > 8) {
            throw InputError(std::string("/").append(prefix).append(name).append(
                " is a link, which no checkpoint has"));
        }
        if (group.getObjectType(name) == HighFive::ObjectType::Group) {
            read_group(group.getGroup(name), prefix + name + "/", depth + 1, state);
        } else {
            state[prefix + name] = read_tensor(group.getDataSet(name));
        }
    }
}

} // namespace

void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint) {
    write_hdf5(path, checkpoint_format_version, [&](HighFive::File& file) {
        file.createAttribute("step", checkpoint.step);
        write_tensor(file, "config/json", bytes_of(checkpoint.config.json));
        write_tensor(file, "config/geometry_file", bytes_of(checkpoint.config.geometry_file));
        for (const auto& [name, tensor] : checkpoint.state) {
            write_tensor(file, name, tensor);
        }
    });
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
    Checkpoint checkpoint;
    read_hdf5(path, checkpoint_format_version, [&](const HighFive::File& file) {
        if (!file.exist("model")) {
            throw InputError("this file holds no model; give the checkpoint.h5 of a run");
        }
        checkpoint.step = file.getAttribute("step").read<std::int64_t>();
        read_group(file.getGroup("/"), "", 0, checkpoint.state);
        checkpoint.config = {take_text(checkpoint.state, "config/json"),
                             take_text(checkpoint.state, "config/geometry_file")};
    });
    return checkpoint;
}

bool is_checkpoint(const std::filesystem::path& path) {
    bool has_model = false;
    try {
        read_hdf5(path, INT_MAX,
                  [&](const HighFive::File& file) { has_model = file.exist("model"); });
    } catch (const InputError&) {
        return false;
    }
    return has_model;
}

} // namespace iganet
