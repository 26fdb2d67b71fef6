#include "iganet/io/training_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/resources.h"
#include "iganet/base/text.h"
#include "iganet/io/checkpoint.h"
#include "iganet/io/json_text.h"
#include "iganet/io/metrics.h"
#include "iganet/io/progress.h"
#include "iganet/io/results.h"
#include "iganet/solve/mesh_error.h"

namespace iganet {
namespace {

namespace fs = std::filesystem;

std::string describe_problem(const Discretisation& discretisation) {
    const Problem& problem = discretisation.problem();
    const int functions = count_functions(problem.parameters);
    const Space& space = discretisation.space();
    std::vector<int> along_axes;
    std::int64_t in_all = 0;
    for (int patch = 0; patch < space.patches(); ++patch) {
        along_axes.clear();
        std::ranges::transform(space.mesh(patch), std::back_inserter(along_axes),
                               &KnotVector::elements);
        in_all += product(along_axes);
    }
    std::string text = fmt::format(
        "problem   {}{}, {} elements of degree {}, {}",
        counted(std::ranges::count_if(problem.parameters, &Parameter::varies), "parameter"),
        functions > 0 ? ", " + counted(functions, "function") : "",
        space.patches() == 1 ? fmt::format("{}", fmt::join(along_axes, " x "))
                             : fmt::format("{} patches with {}", space.patches(), in_all),
        fmt::join(problem.resolution.degree, " x "), counted(space.unknowns(), "unknown"));
    if (const ShapeDraws* draws = shapes_of(problem.parameters)) {
        text += fmt::format(
            "\nshapes    {} to train on{}{}, and {} held out", draws->trained_on(),
            draws->symmetries() > 1 ? fmt::format(", flipped in {} ways", draws->symmetries()) : "",
            draws->stretches() ? ", stretched" : "", draws->held_out().size());
    }
    return text;
}

std::string describe_device(const Backend& backend) {
    return fmt::format("device    {} ({}), {} kernels", backend.device().str(), backend.hardware(),
                       backend.name());
}

/// What the config leaves open stays as it was in the earlier run.
ModelSettings model_for(const RunRequest& request, const std::optional<Checkpoint>& earlier) {
    ModelSettings model = request.config.model;
    if (earlier) {
        const ModelSettings before = at_place((request.folder / "checkpoint.h5").string(),
                                              [&] { return model_of(earlier->config); });
        model.type = model.type.empty() ? before.type : model.type;
        model.width = model.width > 0 ? model.width : before.width;
        model.depth = model.depth > 0 ? model.depth : before.depth;
    }
    return model;
}

/// The checkpoint to go on from, if there is one. Refuses to lose or to mix up a run.
std::optional<Checkpoint> earlier_run(const RunRequest& request) {
    const fs::path path = request.folder / "checkpoint.h5";
    if (std::error_code ignored; !fs::exists(path, ignored)) {
        return std::nullopt;
    }
    if (!request.resume) {
        throw InputError(
            fmt::format("{} exists; add --resume to go on with that run, or start afresh with "
                        "another --output or by deleting the file",
                        path.string()));
    }
    Checkpoint checkpoint = load_checkpoint(path);
    const ConfigText wanted = with_model(request.config.text, model_for(request, checkpoint));
    if (const auto key = first_difference(checkpoint.config, wanted)) {
        throw InputError(
            fmt::format("{}: {} differs from the run in {}; undo that, or choose another --output",
                        request.origin, *key, request.folder.string()));
    }
    if (!request.config.training.precision &&
        training_of(checkpoint.config).precision == Precision::float64) {
        throw InputError(
            fmt::format("{}: the run in {} has float64 weights; set training.precision to "
                        "float64 again, or to float32 to round them",
                        request.origin, request.folder.string()));
    }
    return checkpoint;
}

void write_solution(const Trainer& trainer, const fs::path& path) {
    const Discretisation& discretisation = trainer.solver().discretisation();
    constexpr std::array<int, max_axes> points = {65, 65, 17, 9};
    const int fewer = discretisation.space().patches() > 4 ? 2 : 1;
    const Reporter reporter(
        discretisation, {.grid = points.at(discretisation.space().mesh(0).size() - 1) / fewer | 1});
    const Batch batch = trainer.validation_cases().batch().slice(
        0, std::min<std::int64_t>(8, reporter.cases_at_once()));
    const at::Tensor predictions =
        trainer.model().predict(batch.parameters, trainer.solver().lift()(batch));
    reporter.write(path, to_table(batch.parameters), [&](const Reporter::Append& append) {
        append(reporter.rows(batch, trainer.solver().solve(batch, predictions, HUGE_VAL)));
    });
}

std::optional<double> mean_true_error(const Trainer& trainer) {
    const Functional true_error = compile_true_error(trainer.solver().discretisation());
    if (!true_error) {
        return std::nullopt;
    }
    const SolvedCases& cases = trainer.validation_cases();
    return cases.in_chunks(cases.predictions(trainer.model()), true_error).mean().item<double>();
}

/// The mean over a few validation cases; none if the finer solve is too large, or fails.
std::optional<double> mean_mesh_error(const Trainer& trainer) {
    const Discretisation& discretisation = trainer.solver().discretisation();
    const double finer = static_cast<double>(discretisation.space().size()) *
                         std::exp2(count(discretisation.space().mesh(0)));
    // Where references are needed, each finer case is factored.
    const double affordable = (discretisation.backend().device().is_cpu() ? 3e4 : 1e6) /
                              (trainer.solver().references() ? 10 : 1);
    if (finer > 10 * affordable) {
        return std::nullopt;
    }
    const SolvedCases& cases = trainer.validation_cases();
    const Batch batch =
        cases.batch().slice(0, static_cast<std::int64_t>(std::clamp(affordable / finer, 1.0, 8.0)));
    try {
        const MeshError estimate(trainer.solver(), cases.table(), trainer.may_be_indefinite());
        const auto mean =
            estimate(batch, cases.solutions().slice(0, 0, batch.size())).nanmean().item<double>();
        return std::isfinite(mean) ? std::optional(mean) : std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

Json costs_as_json(const Comparison::Costs& costs, double training_seconds) {
    const auto cases = costs.break_even(training_seconds);
    return {{"network_seconds_per_case", costs.network},
            {"solver_seconds_per_case", costs.solver},
            {"pays_off", cases.has_value()},
            {"break_even_cases", cases ? Json(std::llround(*cases)) : Json()}};
}

void write_summary(const Trainer& trainer, const RunOutcome& outcome, const fs::path& path) {
    const Discretisation& discretisation = trainer.solver().discretisation();
    const Backend& backend = discretisation.backend();
    Json summary = {
        {"steps", outcome.steps},
        {"train_seconds", outcome.seconds},
        {"device", backend.device().str()},
        {"ranks", 1},
        {"validation_mean_error", outcome.mean_error},
        {"validation_max_error", outcome.max_error},
        {"validation_median_error", outcome.median_error},
        {"validation_cases", outcome.validation_cases},
        {"hardware", backend.hardware()},
        {"backend", backend.name()},
        {"unknowns", discretisation.space().unknowns()},
        {"batch", trainer.batch()},
        {"correction_steps", trainer.correction_steps()},
        {"preconditioner", trainer.uses_references() ? "references" : "diagonalisation"},
        {"network_precision", name_of(trainer.network_precision())},
        {"residual_precision", name_of(full_precision(trainer.residual_type()))}};
    if (outcome.mean_true_error) {
        summary["validation_mean_true_error"] = *outcome.mean_true_error;
    }
    if (outcome.mesh_error) {
        summary["mesh_error"] = *outcome.mesh_error;
    }
    if (const auto& comparison = outcome.comparison) {
        summary["comparison"] = costs_as_json(comparison->bare, outcome.seconds);
        summary["comparison"]["solver_steps"] = comparison->solver_steps;
        summary["comparison"]["with_estimate"] =
            costs_as_json(comparison->checked, outcome.seconds);
    }
    if (const ShapeDraws* draws = shapes_of(discretisation.problem().parameters)) {
        summary["training_files"] = draws->trained_on();
        summary["validation_files"] = draws->shapes().only(draws->held_out()).names;
    }
    write_file(path, summary.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

/// The loop around a trainer: validation, progress and checkpoints.
class Run {
public:
    Run(const RunRequest& request, Trainer& trainer)
        : request_(&request), settings_(&request.config.training), trainer_(&trainer),
          metrics_(request.folder / "metrics.csv", trainer.step()), saved_step_(trainer.step()),
          saved_seconds_(trainer.seconds()) {}

    RunOutcome train() {
        Progress progress(trainer_->progress());
        validate();
        bool stopped = false;
        while (!stopped && !reached_target() && !trainer_->finished(true)) {
            const std::int64_t interval = settings_->checkpoint_steps.value_or(INT64_MAX / 2);
            trainer_->advance((trainer_->step() / interval + 1) * interval);
            stopped = request_->should_stop();
            if (stopped || trainer_->finished(false) || is_time_to_validate()) {
                validate();
            }
            if (settings_->checkpoint_steps
                    ? trainer_->step() % interval == 0
                    : trainer_->seconds() - saved_seconds_ >= settings_->checkpoint_seconds) {
                save();
            }
            progress.show(trainer_->progress(),
                          fmt::format("step {}  loss {:.1e}  error {:.1e}", trainer_->step(),
                                      trainer_->loss(), validation_.mean));
        }
        save();
        return {.stopped = stopped,
                .missed_target = settings_->target_error && !reached_target(),
                .steps = trainer_->step(),
                .seconds = trainer_->seconds(),
                .validation_cases = trainer_->validation_cases().table().cases,
                .mean_error = validation_.mean,
                .max_error = validation_.max,
                .median_error = validation_.median};
    }

private:
    [[nodiscard]] bool reached_target() const {
        return validated_step_ > 0 && validation_.mean <= settings_->target_error.value_or(-1);
    }

    [[nodiscard]] bool is_time_to_validate() const {
        return trainer_->step() % 10 == 0 &&
               (std::abs(trainer_->progress() - validated_progress_) >= 0.025 ||
                trainer_->seconds() - validated_seconds_ > 60);
    }

    void validate() {
        validation_ = trainer_->validate();
        validated_step_ = trainer_->step();
        validated_progress_ = trainer_->progress();
        validated_seconds_ = trainer_->seconds();
        metrics_.add(*trainer_, validation_);
    }

    void save() {
        if (trainer_->step() == saved_step_) {
            return;
        }
        // Validation also proves that the weights are finite before they replace good ones.
        if (validated_step_ != trainer_->step()) {
            validate();
        }
        save_checkpoint(request_->folder / "checkpoint.h5",
                        {with_model(request_->config.text, trainer_->model_settings()),
                         trainer_->step(), trainer_->state()});
        saved_step_ = trainer_->step();
        saved_seconds_ = trainer_->seconds();
    }

    const RunRequest* request_;
    const TrainingSettings* settings_;
    Trainer* trainer_;
    Metrics metrics_;
    Validation validation_;
    std::int64_t validated_step_ = 0;
    double validated_progress_ = 0;
    double validated_seconds_ = 0;
    std::int64_t saved_step_;
    double saved_seconds_;
};

} // namespace

std::string check_run(const RunRequest& request, const std::shared_ptr<const Backend>& backend) {
    const ModelSettings model =
        model_for(request, request.resume ? earlier_run(request) : std::nullopt);
    return at_place(request.origin, [&] {
        const Discretisation discretisation(request.config.problem, backend);
        const TrainingSize size(discretisation, model, request.config.training);
        inspect_for_training(Inspector(discretisation), discretisation, request.config.training);
        return fmt::format("{}\n{}\nmemory    about {} of {} for training, with a {} x {} {} and a "
                           "batch of {}\n{} is valid",
                           describe_problem(discretisation), describe_device(*backend),
                           format_bytes(size.bytes), format_bytes(backend->memory()),
                           size.model.depth, size.model.width, size.model.type, size.batch,
                           request.origin);
    });
}

RunOutcome run_training(const RunRequest& request, const std::shared_ptr<const Backend>& backend) {
    const Config& config = request.config;
    const std::optional<Checkpoint> earlier = earlier_run(request);
    const ModelSettings model = model_for(request, earlier);
    const auto trainer = at_place(request.origin, [&] {
        const Discretisation discretisation(config.problem, backend);
        spdlog::info(describe_problem(discretisation));
        spdlog::info(describe_device(*backend));
        return std::make_unique<Trainer>(discretisation, model, config.training,
                                         earlier ? &earlier->state : nullptr);
    });
    for (const char* name : {"checkpoint.h5", "solution.h5", "metrics.csv", "summary.json"}) {
        require_writable(request.folder / name);
    }
    spdlog::info("training  {} x {} {} in {}, batch {}, residuals in {}{}",
                 trainer->model_settings().depth, trainer->model_settings().width,
                 trainer->model_settings().type, name_of(trainer->network_precision()),
                 trainer->batch(), name_of(full_precision(trainer->residual_type())),
                 earlier ? fmt::format(", from step {}", trainer->step()) : "");

    if (earlier && trainer->progress() >= 1 && !config.training.target_error) {
        spdlog::info("the run is already that long; ask for more steps or time to go on");
    }
    RunOutcome outcome = Run(request, *trainer).train();
    if (!outcome.stopped) {
        outcome.mean_true_error = mean_true_error(*trainer);
        write_solution(*trainer, request.folder / "solution.h5");
        outcome.mesh_error = mean_mesh_error(*trainer);
        if (outcome.mesh_error > 2 * outcome.mean_error) {
            spdlog::warn("the spline space is too coarse for an error of {:.1e}: halving its "
                         "elements moves the solution by {:.1e}; raise {}",
                         outcome.mean_error, outcome.mesh_error.value_or(0),
                         config.problem.is_ode()
                             ? "time.elements"
                             : (config.problem.geometry.time ? "space.elements or time.elements"
                                                             : "space.elements or space.degree"));
        }
        outcome.comparison = compare(trainer->solver(), trainer->model(),
                                     trainer->validation_cases(), outcome.mean_error);
        write_summary(*trainer, outcome, request.folder / "summary.json");
    }
    return outcome;
}

} // namespace iganet
