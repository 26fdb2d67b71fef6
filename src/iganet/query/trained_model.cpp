#include "iganet/query/trained_model.h"

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/option_names.h"
#include "iganet/base/text.h"
#include "iganet/config/shape_files.h"
#include "iganet/io/checkpoint.h"

namespace iganet {

namespace fs = std::filesystem;

TrainedModel load_model(const fs::path& path, const std::shared_ptr<const Backend>& backend,
                        bool smooth) {
    std::error_code ignored;
    const fs::path file = fs::is_directory(path, ignored) ? path / "checkpoint.h5" : path;
    if (lower_case(file.extension().string()) == ".json") {
        throw InputError(fmt::format("{}: this is a config; give the checkpoint.h5 that "
                                     "iganet-train made from it, or use iganet-solve",
                                     file.string()));
    }
    const Checkpoint checkpoint = load_checkpoint(file, CheckpointParts::for_answers);
    return at_place(file.string(), [&] {
        const Config config = read_config(checkpoint.config);
        const Discretisation discretisation(config.problem, backend);
        Model model(discretisation, checkpoint.model(),
                    smooth ? Precision::float64 : config.training.network_precision(), 0);
        model.load(checkpoint.state);
        if (auto layer =
                smooth && model.reduced() != nullptr ? model.reduced()->radial() : std::nullopt) {
            layer->exact.emplace(layer->centres, layer->weights.slice(0, 0, -1));
            model.reduced()->set_radial(std::move(layer));
        }
        return TrainedModel{checkpoint.config, std::move(model)};
    });
}

Discretisation TrainedModel::problem_on(const std::vector<std::string>& geometry,
                                        const std::shared_ptr<const Backend>& backend) const {
    if (geometry.empty()) {
        return model.discretisation();
    }
    return at_place(option_names().geometry, [&] {
        if (!source.shapes) {
            throw InputError(
                R"(this model knows only the geometry of its config; train on {"files": ...} to ask for other shapes, or use iganet-solve)");
        }
        ConfigSource other = source;
        set_shape_files(other, files_named(geometry));
        if (other.shapes->layout != source.shapes->layout) {
            other.mesh = nullptr; // Their knots differ.
        }
        Config config = read_config(other);
        skip_folded_shapes(config, backend);
        return Discretisation(config.problem, backend);
    });
}

} // namespace iganet
