#include "iganet/iganet.h"

#include <fmt/format.h>

#include <spdlog/spdlog.h>

#include "iganet/api/arguments.h"
#include "iganet/api/service.h"
#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "iganet/config/shape_files.h"
#include "iganet/query/mesh_refinement.h"
#include "iganet/run/training_run.h"

namespace iganet::v1 {

struct LoadedConfig {
    iganet::Config config;
    std::string origin; ///< for messages
    std::vector<std::string> overrides;
    std::vector<std::string> geometry;
    std::vector<std::string> warnings; ///< of reading it, which come when it is used
};

/// Reaches what Config hides.
struct Inside {
    static const LoadedConfig& of(const Config& config) { return *config.loaded_; }

    static Config load(LoadedConfig loaded, const std::function<ConfigSource()>& read) {
        loaded.warnings = api::call_isolated({}, api::Uses::memory, [&] {
            const ConfigSource source = read();
            loaded.config = at_place(loaded.origin, [&] { return read_config(source); });
        });
        Config config;
        config.loaded_ = std::make_shared<const LoadedConfig>(std::move(loaded));
        return config;
    }
};

namespace {

std::vector<std::string> overrides_of(const Schedule& schedule) {
    std::vector<std::string> overrides;
    if (schedule.steps || schedule.max_seconds) {
        overrides = {
            "training.steps=" + (schedule.steps ? std::to_string(*schedule.steps) : "null"),
            "training.max_time=" +
                (schedule.max_seconds ? fmt::format("{:.9f}s", *schedule.max_seconds) : "null")};
    }
    if (schedule.seed) {
        overrides.push_back(fmt::format("training.seed={}", *schedule.seed));
    }
    return overrides;
}

} // namespace

std::string version() { return IGANET_VERSION; }

const Array& Results::operator[](const std::string& name) const {
    const auto found = datasets.find(name);
    if (found == datasets.end()) {
        throw InputError(
            fmt::format("there is no dataset \"{}\"{}", name, suggestion(name, keys_of(datasets))));
    }
    return found->second;
}

Config Config::from_file(const std::filesystem::path& file,
                         const std::vector<std::string>& overrides,
                         const std::vector<std::string>& geometry) {
    return Inside::load({.origin = file.string(), .overrides = overrides, .geometry = geometry},
                        [&] { return load_config_source(file, overrides, geometry); });
}

Config Config::from_json(const std::string& json, const std::vector<std::string>& overrides,
                         const std::vector<std::string>& geometry) {
    return Inside::load({.origin = "config", .overrides = overrides, .geometry = geometry}, [&] {
        limits::require(static_cast<double>(json.size()), limits::config_bytes, "bytes of config");
        return config_source_of(json, "config", overrides, geometry);
    });
}

std::vector<Parameter> Config::parameters() const {
    return api::public_parameters(loaded_->config.problem);
}

Training train(const Config& config, const std::filesystem::path& folder, const Schedule& schedule,
               const Options& options) {
    if (folder.empty()) {
        throw InputError("the name of the folder is empty");
    }
    const LoadedConfig& loaded = Inside::of(config);
    const api::ExecutionContext context = api::ExecutionContext::open(options);
    api::StopRequest should_stop(schedule.should_stop);
    RunOutcome outcome;
    std::vector<std::string> warnings = api::call_isolated(context, api::Uses::hdf5, [&] {
        // The host may change its directory while this runs.
        RunRequest request{.origin = loaded.origin,
                           .overrides = loaded.overrides,
                           .folder = absolute(folder),
                           .resume = schedule.resume,
                           .should_stop = [&](double) { return should_stop(); }};
        const std::vector<std::string> more = overrides_of(schedule);
        request.overrides.insert(request.overrides.end(), more.begin(), more.end());
        at_place(loaded.origin, [&] {
            // Training is faster with the constants folded into the formulas.
            request.config =
                read_config(with_overrides(loaded.config.source, more), Constants::folded);
            skip_folded_shapes(request.config, context.backend);
        });
        outcome = run_training(request, context.backend);
    });
    should_stop.rethrow();
    return {outcome.stopped,    outcome.missed_target, outcome.steps,      outcome.seconds,
            outcome.mean_error, outcome.max_error,     std::move(warnings)};
}

Model::Model(const std::filesystem::path& checkpoint, const Options& options) {
    const api::ExecutionContext context = api::ExecutionContext::open(options);
    service_ = std::make_shared<Service>(context, api::Uses::hdf5, [&] {
        const auto trained =
            std::make_shared<const TrainedModel>(load_model(checkpoint, context.backend, true));
        return Service::Subject{trained->model.discretisation(), trained};
    });
}

Model Model::with_geometry(const std::vector<std::string>& files) const {
    if (files.empty()) {
        throw InputError("geometry: there are no files");
    }
    const api::ExecutionContext& context = service_->context();
    Model other;
    other.service_ = std::make_shared<Service>(context, api::Uses::memory, [&] {
        const auto& trained = service_->trained();
        return Service::Subject{trained->problem_on(files, context.backend), trained, files};
    });
    return other;
}

std::vector<Parameter> Model::parameters() const {
    return api::public_parameters(service_->problem());
}

Results Model::predict(const Cases& cases, const Query& query) const {
    return service_->answer(cases, query);
}

std::vector<std::string> Model::quantity_names() const {
    std::vector<std::string> names;
    std::ranges::transform(service_->problem().quantities, std::back_inserter(names),
                           &Quantity::name);
    return names;
}

bool Model::quantities(std::int64_t cases, const double* parameters, double* values,
                       double* bounds) const {
    return service_->answer_directly(cases, parameters, {values, bounds}, false);
}

bool Model::jacobian(std::int64_t cases, const double* parameters, double* derivatives) const {
    return service_->answer_directly(cases, parameters, {derivatives, nullptr}, true);
}

Solver::Solver(const Config& config, const Options& options) {
    const LoadedConfig& loaded = Inside::of(config);
    const api::ExecutionContext context = api::ExecutionContext::open(options);
    service_ = std::make_shared<Service>(context, api::Uses::memory, [&] {
        return at_place(loaded.origin, [&] {
            for (const std::string& warning : loaded.warnings) {
                spdlog::warn("{}", warning);
            }
            iganet::Config read = loaded.config;
            skip_folded_shapes(read, context.backend);
            return Service::Subject{refined_for_family({read.problem, context.backend}), nullptr,
                                    loaded.geometry, read.source};
        });
    });
}

std::vector<Parameter> Solver::parameters() const {
    return api::public_parameters(service_->problem());
}

Results Solver::solve(const Cases& cases, const Query& query) const {
    return service_->answer(cases, query);
}

} // namespace iganet::v1
