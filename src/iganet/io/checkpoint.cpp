#include "iganet/io/checkpoint.h"

#include <climits>
#include <cmath>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "iganet/config/json_text.h"
#include "iganet/io/hdf5.h"
#include "iganet/model/reduced_model.h"

namespace iganet {
namespace {

constexpr const char* input_step_name = "scaling/input_step";

at::Tensor as_tensor(const std::string& text) {
    return to_tensor(std::vector<std::uint8_t>(text.begin(), text.end()), {std::ssize(text)},
                     at::kByte);
}

constexpr const char* revision_name = "config/revision";
/// What told the second revision from the first.
constexpr const char* stabilises_name = "config/stabilises_by_default";

std::string take_text(State& state, const std::string& name) {
    const auto entry = state.extract(name);
    if (entry.empty() || entry.mapped().scalar_type() != at::kByte) {
        throw InputError("this is no checkpoint: the dataset /" + name + " is missing");
    }
    const std::uint8_t* first = entry.mapped().const_data_ptr<std::uint8_t>();
    return {first, first + entry.mapped().numel()};
}

std::string knots_name(int patch, int axis) {
    return fmt::format("shapes/patch_{}/knots_{}", patch, axis);
}

void write_shapes(HighFive::File& file, const Shapes& shapes) {
    const ShapeLayout& layout = shapes.layout;
    write_tensor(file, "shapes/names", as_tensor(join(shapes.names, std::string(1, '\0'))));
    write_tensor(file, "shapes/points", to_tensor(shapes.points, {shapes.size(), -1}, at::kDouble));
    write_tensor(file, "shapes/layout",
                 to_indices({layout.dimension, layout.rational ? 1 : 0}, at::kCPU));
    for (int patch = 0; patch < count(layout.bases); ++patch) {
        for (int axis = 0; const KnotVector& knots : layout.bases[patch]) {
            write_tensor(file, knots_name(patch, axis++),
                         to_tensor(knots.knots(), {-1}, at::kDouble));
        }
    }
}

std::shared_ptr<const Shapes> take_shapes(State& state) {
    if (!state.contains("shapes/names")) {
        return nullptr;
    }
    const auto numbers = [&](const std::string& name) {
        const auto entry = state.extract(name);
        return entry.empty() ? std::vector<double>() : to_vector(entry.mapped());
    };
    Shapes shapes{.points = numbers("shapes/points")};
    const std::string names = take_text(state, "shapes/names");
    for (const std::string_view name : split(names, '\0')) {
        shapes.names.emplace_back(name);
    }
    ShapeLayout& layout = shapes.layout;
    for (int patch = 0; state.contains(knots_name(patch, 0)); ++patch) {
        TensorBasis& basis = layout.bases.emplace_back();
        while (state.contains(knots_name(patch, count(basis)))) {
            // The ends repeat once more than the degree.
            const std::vector<double> knots = numbers(knots_name(patch, count(basis)));
            basis.emplace_back(static_cast<int>(std::ranges::count(knots, 0.0)) - 1, knots);
        }
    }
    if (const std::vector<double> sizes = numbers("shapes/layout");
        sizes.size() == 2 && sizes[0] >= 1 && sizes[0] <= 3) {
        layout.dimension = static_cast<int>(sizes[0]);
        layout.rational = sizes[1] != 0;
    }
    const auto fits = [&](const TensorBasis& basis) {
        return basis.size() == layout.bases.front().size() && count(basis) <= layout.dimension;
    };
    if (layout.bases.empty() || !std::ranges::all_of(layout.bases, fits) ||
        std::ssize(shapes.points) != shapes.size() * layout.width()) {
        throw InputError("the datasets under /shapes do not fit each other");
    }
    return std::make_shared<const Shapes>(std::move(shapes));
}

Revision take_revision(State& state) {
    const auto stabilises = state.extract(stabilises_name);
    const auto entry = state.extract(revision_name);
    if (entry.empty()) {
        return !stabilises.empty() && any_of(stabilises.mapped()) ? Revision::upwinded
                                                                  : Revision::first;
    }
    const std::vector<double> number = to_vector(entry.mapped());
    if (number.size() != 1 || number[0] < 0 || number[0] > static_cast<double>(Revision::latest)) {
        throw InputError(
            fmt::format("the dataset /{} is none that this version knows", revision_name));
    }
    return static_cast<Revision>(number[0]);
}

std::shared_ptr<const ConfigSource::Mesh> take_mesh(State& state) {
    ConfigSource::Mesh mesh;
    if (const auto entry = state.extract("mesh/packed"); !entry.empty()) {
        mesh.packed = to_vector(entry.mapped());
        const std::string warnings = take_text(state, "mesh/warnings");
        for (const std::string_view line : split(warnings, '\n')) {
            mesh.shortfalls.insert(mesh.shortfalls.end(), line.empty() ? 0 : 1, std::string(line));
        }
    }
    if (const auto entry = state.extract("mesh/layout"); !entry.empty()) {
        mesh.layout = to_vector(entry.mapped());
    }
    return std::make_shared<const ConfigSource::Mesh>(std::move(mesh));
}

/// Reads all datasets, and nothing that lies outside the file.
class DatasetReader {
public:
    State state;
    std::set<std::string> skipped; ///< groups

    void read(const HighFive::Group& group, const std::string& prefix, int depth) {
        for (const std::string& name : group.listObjectNames()) {
            const std::string path = prefix + name;
            if (skipped.contains(path)) {
                continue;
            }
            // Groups can hold each other.
            if (group.getLinkType(name) != HighFive::LinkType::Hard || depth > 8 ||
                ++objects_ > 4 * limits::patches) {
                throw InputError(fmt::format("/{} is a link, which no checkpoint has", path));
            }
            if (group.getObjectType(name) == HighFive::ObjectType::Group) {
                read(group.getGroup(name), path + "/", depth + 1);
                continue;
            }
            const at::Tensor& tensor = state[path] = read_tensor(group.getDataSet(name), room_);
            room_ -= static_cast<double>(tensor.nbytes());
            if (!all_of(tensor.isfinite())) {
                throw InputError(fmt::format("the dataset /{} is not finite", path));
            }
        }
    }

private:
    int objects_ = 0;
    double room_ = usable_memory() / 2;
};

} // namespace

ModelSettings Checkpoint::model() const {
    ModelSettings settings = model_of(config);
    settings.is_reduced = ReducedModel::describes(state);
    if (const auto found = state.find(input_step_name); found != state.end()) {
        const std::vector<double> version = to_vector(found->second);
        if (version.size() != 1 || version[0] < 1 || version[0] > INT_MAX ||
            version[0] != std::floor(version[0])) {
            throw InputError(fmt::format("the dataset /{} is no version", input_step_name));
        }
        settings.input_step = static_cast<int>(version[0]);
    }
    return settings;
}

void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint) {
    for (const auto& [name, tensor] : checkpoint.state) {
        if (!all_of(tensor.isfinite())) {
            throw RunError(
                fmt::format("training diverged by step {}: {} is not finite; try a lower "
                            "training.learning_rate",
                            checkpoint.step, name));
        }
    }
    write_hdf5(path, checkpoint_format_version, [&](HighFive::File& file) {
        file.createAttribute("step", checkpoint.step);
        write_tensor(file, "config/json", as_tensor(checkpoint.config.json->dump(2)));
        write_tensor(file, "config/geometry_file", as_tensor(checkpoint.config.geometry_file));
        write_tensor(file, "config/training_in_file",
                     as_tensor(checkpoint.config.training_in_file->dump()));
        write_tensor(file, revision_name,
                     to_indices({static_cast<std::int64_t>(checkpoint.config.revision)}, at::kCPU));
        if (const auto& mesh = checkpoint.config.mesh; mesh && !mesh->packed.empty()) {
            write_tensor(file, "mesh/packed", to_tensor(mesh->packed, {-1}, at::kDouble));
            write_tensor(file, "mesh/warnings", as_tensor(join(mesh->shortfalls, "\n")));
        }
        if (const auto& mesh = checkpoint.config.mesh; mesh && !mesh->layout.empty()) {
            write_tensor(file, "mesh/layout", to_tensor(mesh->layout, {-1}, at::kDouble));
        }
        if (checkpoint.config.shapes) {
            write_shapes(file, *checkpoint.config.shapes);
        }
        for (const auto& [name, tensor] : checkpoint.state) {
            write_tensor(file, name, tensor);
        }
    });
}

Checkpoint load_checkpoint(const std::filesystem::path& path, CheckpointParts parts) {
    Checkpoint checkpoint;
    read_hdf5(path, checkpoint_format_version, [&](const HighFive::File& file) {
        if (!file.exist("model")) {
            throw InputError("this file holds no model; give the checkpoint.h5 of a run");
        }
        checkpoint.step = file.getAttribute("step").read<std::int64_t>();
        DatasetReader reader;
        if (parts == CheckpointParts::for_answers) {
            reader.skipped = {"replay"};
        }
        reader.read(file.getGroup("/"), "", 0);
        checkpoint.state = std::move(reader.state);
        const std::string json = take_text(checkpoint.state, "config/json");
        checkpoint.config = parse_config(json, take_text(checkpoint.state, "config/geometry_file"));
        checkpoint.config.shapes = take_shapes(checkpoint.state);
        checkpoint.config.revision = take_revision(checkpoint.state);
        checkpoint.config.mesh = take_mesh(checkpoint.state);
        if (checkpoint.state.contains("config/training_in_file")) {
            checkpoint.config.training_in_file = std::make_shared<const Json>(
                parse_json(take_text(checkpoint.state, "config/training_in_file")));
        }
        // A U-Net that names no input step has the first.
        if (checkpoint.state.contains("scaling/fields")) {
            checkpoint.state.try_emplace(input_step_name, at::ones({1}, at::kDouble));
        }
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
