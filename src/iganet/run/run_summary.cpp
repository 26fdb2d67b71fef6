#include "iganet/run/run_summary.h"

#include <spdlog/spdlog.h>

#include "iganet/backend/out_of_memory.h"
#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/config/json_text.h"
#include "iganet/query/estimator.h"
#include "iganet/report/report.h"
#include "iganet/results/post_processor.h"
#include "iganet/run/validation_record.h"
#include "iganet/solve/mesh_error.h"

namespace iganet {
namespace {

namespace fs = std::filesystem;

/// The points along each axis in solution.h5, by the number of axes.
constexpr std::array<int, max_axes> solution_points = {65, 65, 17, 9};
/// With more patches, each gets half as many.
constexpr int max_finely_sampled_patches = 4;
/// The most validation cases in solution.h5.
constexpr std::int64_t max_solution_cases = 8;
/// The errors of the quantities are over validation cases with at most so many coefficients.
constexpr std::int64_t max_quantity_coefficients = 500'000;

/// The budget for the mesh error, in coefficients of all finer cases, on a processor and on a GPU.
constexpr double mesh_error_budget_cpu = 3e4;
constexpr double mesh_error_budget_gpu = 1e6;
/// Where references are needed, each finer case is factored, and counts so many times.
constexpr int factored_case_cost = 10;
/// A single case may be this many times the budget.
constexpr int max_budget_overrun = 10;
/// The mesh error is the mean over at most so many cases.
constexpr double max_mesh_error_cases = 8;
/// A larger mean error of the network draws a warning.
constexpr double max_quiet_network_error = 0.1;
/// So does a mesh error of more than this many times the network's.
constexpr int max_mesh_error_ratio = 2;

void write_solution(const Trainer& trainer, const fs::path& path) {
    const Discretisation& discretisation = trainer.solver().discretisation();
    const int fewer = discretisation.space().patches() > max_finely_sampled_patches ? 2 : 1;
    const PostProcessor post_processor(
        discretisation,
        {.grid = solution_points.at(discretisation.space().mesh(0).size() - 1) / fewer | 1});
    const Batch batch = trainer.validation_cases().batch().slice(
        0, std::min<std::int64_t>(max_solution_cases, post_processor.cases_at_once()));
    const at::Tensor predictions =
        trainer.model().predict(batch.parameters, trainer.solver().lift()(batch));
    post_processor.write(
        path, batch.size(), to_table(batch.parameters), [&](const PostProcessor::Append& append) {
            Estimator::Answers answers =
                Estimator(trainer.solver(), post_processor.quantities())(batch, predictions);
            answers.errors.merge(post_processor.rows(batch, answers.coefficients, answers.values));
            append(batch.parameters, answers.errors);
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

std::vector<QuantityAccuracy> accuracy_of_quantities(const Trainer& trainer) {
    const Discretisation& discretisation = trainer.solver().discretisation();
    if (discretisation.problem().quantities.empty()) {
        return {};
    }
    const QuantitySet quantities(discretisation);
    const SolvedCases& cases = trainer.validation_cases();
    const std::int64_t most = std::max<std::int64_t>(
        max_solution_cases, max_quantity_coefficients / discretisation.space().size());
    const at::Tensor right =
        cases.in_chunks(cases.solutions().slice(0, 0, most), std::cref(quantities));
    const at::Tensor errors =
        (cases.in_chunks(cases.predictions(trainer.model(), most), std::cref(quantities)) - right)
            .abs();
    std::vector<QuantityAccuracy> all;
    for (const Quantity& quantity : discretisation.problem().quantities) {
        const at::Tensor own = errors.select(1, count(all));
        all.push_back({quantity.name, right.select(1, count(all)).abs().nanmean().item<double>(),
                       own.nanmean().item<double>(), own.nan_to_num(0).max().item<double>()});
    }
    return all;
}

/// The means over a few validation cases; none if the finer solve is too large, or fails.
void add_mesh_errors(const Trainer& trainer, RunOutcome& outcome) {
    const Discretisation& discretisation = trainer.solver().discretisation();
    const double finer = static_cast<double>(discretisation.space().size()) *
                         std::exp2(count(discretisation.space().mesh(0)));
    const double affordable =
        (discretisation.backend().device().is_cpu() ? mesh_error_budget_cpu
                                                    : mesh_error_budget_gpu) /
        (trainer.solver().has_other_preconditioner() ? factored_case_cost : 1);
    if (finer > max_budget_overrun * affordable) {
        return;
    }
    const SolvedCases& cases = trainer.validation_cases();
    const Batch batch = cases.batch().slice(
        0, static_cast<std::int64_t>(std::clamp(affordable / finer, 1.0, max_mesh_error_cases)));
    try {
        const MeshError estimate(trainer.solver(), cases.table());
        const MeshErrors errors = estimate(batch, cases.solutions().slice(0, 0, batch.size()),
                                           {.may_halve_again = false});
        const auto mean_of = [](const at::Tensor& values) {
            const auto mean = values.nanmean().item<double>();
            return std::isfinite(mean) ? std::optional(mean) : std::nullopt;
        };
        outcome.mesh_error = mean_of(errors.rise.amax(1).maximum(errors.field));
        for (int i = 0; i < count(outcome.quantities); ++i) {
            outcome.quantities[i].mesh_error = mean_of(errors.quantities.select(1, i));
        }
    } catch (const InputError&) {
        return; // The finer space passes a limit.
    }
}

Json costs_as_json(const Comparison::Costs& costs, double training_seconds) {
    const auto cases = costs.break_even(training_seconds);
    return {{"network_seconds_per_case", costs.network},
            {"solver_seconds_per_case", costs.solver},
            {"pays_off", cases.has_value()},
            {"break_even_cases", cases ? Json(std::llround(*cases)) : Json()}};
}

Json summary_of(const Trainer& trainer, const RunOutcome& outcome) {
    const Discretisation& discretisation = trainer.solver().discretisation();
    const Backend& backend = discretisation.backend();
    Json summary = {{"steps", outcome.steps},
                    {"train_seconds", outcome.seconds},
                    {"device", backend.device().str()},
                    {"ranks", trainer.exchange().ranks().size()},
                    {"validation_mean_error", outcome.mean_error},
                    {"validation_max_error", outcome.max_error},
                    {"validation_median_error", outcome.median_error},
                    {"validation_cases", outcome.validation_cases},
                    {"hardware", backend.hardware()},
                    {"backend", backend.name()},
                    {"unknowns", discretisation.space().unknowns()},
                    {"batch", trainer.batch()},
                    {"correction_steps", trainer.correction_steps()},
                    {"preconditioner", trainer.preconditioner().name()},
                    {"network_precision", name_of(trainer.network_precision())},
                    {"residual_precision", name_of(full_precision(trainer.residual_type()))}};
    if (outcome.mean_true_error) {
        summary["validation_mean_true_error"] = *outcome.mean_true_error;
    }
    if (outcome.mesh_error) {
        summary["mesh_error"] = *outcome.mesh_error;
    }
    for (const auto& [name, size, mean, most, mesh_error] : outcome.quantities) {
        Json& own = summary["quantities"][name] = {
            {"mean_size", size}, {"mean_error", mean}, {"max_error", most}};
        if (mesh_error) {
            own["mesh_error"] = *mesh_error;
        }
    }
    if (const auto& comparison = outcome.comparison) {
        summary["comparison"] = costs_as_json(comparison->bare, outcome.seconds);
        summary["comparison"]["solver_steps"] =
            comparison->solver_steps ? Json(*comparison->solver_steps) : Json();
        summary["comparison"]["with_estimate"] =
            costs_as_json(comparison->checked, outcome.seconds);
    }
    if (const ShapeDraws* draws = shapes_of(discretisation.problem().parameters)) {
        summary["training_files"] = draws->trained_on();
        summary["validation_files"] = draws->shapes().only(draws->held_out()).names;
    }
    return summary;
}

/// A run that has fitted in memory must not fail for a measurement that does not.
void if_memory_allows(const char* what, const std::function<void()>& measure) {
    try {
        measure();
    } catch (const std::exception& error) {
        if (!is_out_of_memory(error)) {
            throw;
        }
        spdlog::warn("there is too little memory to {}", what);
    }
}

} // namespace

void write_run_summary(const Trainer& trainer, const RunRequest& request,
                       const ConfigSource& config, RunOutcome& outcome) {
    const fs::path& folder = request.folder;
    const Problem& problem = trainer.solver().discretisation().problem();
    outcome.mean_true_error = mean_true_error(trainer);
    outcome.quantities = accuracy_of_quantities(trainer);
    write_solution(trainer, folder / "solution.h5");
    if (outcome.mean_error > max_quiet_network_error) {
        spdlog::warn("the network is still {:.0f}% off; train for longer or, if the error has "
                     "jumped, with a lower training.learning_rate",
                     100 * outcome.mean_error);
    }
    if_memory_allows("measure the error of the mesh", [&] { add_mesh_errors(trainer, outcome); });
    if (outcome.mesh_error > max_mesh_error_ratio * outcome.mean_error) {
        spdlog::warn("the spline space is too coarse for an error of {:.1e}: halving its "
                     "elements moves the solution by {:.1e}; set space.tolerance, or raise {}",
                     outcome.mean_error, outcome.mesh_error.value_or(0),
                     problem.is_ode() ? "time.elements"
                                      : (problem.geometry.time ? "space.elements or time.elements"
                                                               : "space.elements or space.degree"));
    }
    if_memory_allows("measure the cost of a case", [&] {
        outcome.comparison = compare(trainer.solver(), trainer.model(), trainer.validation_cases(),
                                     outcome.mean_error);
    });
    const Json summary = summary_of(trainer, outcome);
    write_file(folder / "summary.json",
               summary.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
    try {
        save_validation(folder / "validation.h5", record_validation(trainer, outcome.comparison));
        write_report(folder, fs::path(request.origin).filename().string(), config,
                     trainer.solver().discretisation());
    } catch (const RunError&) {
        throw;
    } catch (const std::exception& error) {
        // The model is whole, and worth more than its pictures.
        spdlog::warn("there is no report.html: {}",
                     is_out_of_memory(error) ? "there is too little memory" : error.what());
    }
}

} // namespace iganet
