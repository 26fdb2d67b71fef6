#include <cstdlib>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/check/case_checker.h"
#include "iganet/config/schema.h"
#include "iganet/config/shape_files.h"
#include "iganet/geometry/description.h"
#include "iganet/io/progress.h"
#include "iganet/report/part_picture.h"
#include "iganet/run/training_run.h"
#include "interruptions.h"
#include "program.h"
#include <ctime>

namespace iganet {
namespace {

/// summary.json has the errors of all.
constexpr std::size_t printed_quantities = 12;

std::string for_shell(const std::string& word) {
    const bool plain = std::ranges::all_of(word, [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view("/._-+=").find(static_cast<char>(c)) != std::string_view::npos;
    });
    return plain ? word : "'" + replace_all(word, "'", "'\\''") + "'";
}

/// A command that works where this one was typed.
std::string next_command(const std::filesystem::path& program, const RunRequest& request) {
    const char* launcher = std::getenv("IGANET_LAUNCHER");
    std::string line = launcher != nullptr
                           ? for_shell(launcher) + " iganet-infer"
                           : for_shell((program.parent_path() / "iganet-infer").string());
    line += " " + for_shell((request.folder / "checkpoint.h5").string());
    for (const Parameter& parameter : request.config.problem.parameters) {
        if (const auto& draws = parameter.shapes) {
            line += " --geometry " + for_shell(draws->shapes().names[draws->held_out().front()]);
        } else if (const auto& function = parameter.function) {
            line += " --param " + for_shell(fmt::format("{}={:g}+{:g}*sin({}/{:g})", parameter.name,
                                                        parameter.low, function->deviation(),
                                                        request.config.problem.is_ode() ? "t" : "x",
                                                        function->length()));
        } else if (parameter.varies()) {
            // As few digits as keep the value near the middle.
            int digits = 3;
            const auto text = [&] { return fmt::format("{:.{}g}", parameter.at(0.5), digits); };
            while (digits < 17 && !(parse_number(text()) > parameter.at(0.45) &&
                                    parse_number(text()) < parameter.at(0.55))) {
                ++digits;
            }
            line += " --param " + for_shell(parameter.name + "=" + text());
        }
    }
    return line;
}

void print_costs(const char* opening, const Comparison::Costs& costs, double training_seconds) {
    const auto short_time = [](double seconds) {
        return seconds < 1e-3 ? fmt::format("{:.3g} us", 1e6 * seconds)
                              : fmt::format("{:.4g} ms", 1e3 * seconds);
    };
    const auto cases = costs.break_even(training_seconds);
    fmt::print("{} {}, and {} by the solver at the same error: training {}\n", opening,
               short_time(costs.network), short_time(costs.solver),
               cases ? fmt::format("pays after {:.0f} cases", *cases) : "never pays");
}

int conclude(const RunOutcome& outcome, const RunRequest& request, const char* program) {
    if (outcome.stopped) {
        fmt::print("Stopped at step {}; run the same command with --resume to go on.\n",
                   outcome.steps);
        return stopped_status;
    }
    if (!request.ranks.is_first()) {
        return 0; // The first is still summing up, and has the last word.
    }
    fmt::print("Trained for {} in {}; the files are in {}\n", counted(outcome.steps, "step"),
               format_seconds(outcome.seconds), request.folder.string());
    fmt::print("The model: {}{}\n", outcome.model,
               outcome.head_terms > 0 ? ", and a head of " + counted(outcome.head_terms, "term")
                                      : "");
    fmt::print("Error on {}: mean {:.2e}, worst {:.2e}\n",
               counted(outcome.validation_cases, "unseen case"), outcome.mean_error,
               outcome.max_error);
    if (const auto& bound = outcome.bound) {
        fmt::print("Bounds from {}: they hold in {:.1f}% of the unseen ones, and are typically "
                   "{:.3g} times the error\n",
                   counted(outcome.calibration_cases, "further case"), 100 * bound->coverage,
                   bound->median_ratio);
    } else {
        fmt::print("There are no bounds: {}\n", outcome.why_no_bounds);
    }
    if (outcome.mean_true_error) {
        fmt::print("True error, against the exact solution: mean {:.2e}\n",
                   *outcome.mean_true_error);
    }
    if (outcome.mesh_error) {
        fmt::print("Error of the mesh itself, from a finer solve: about {:.1e}\n",
                   *outcome.mesh_error);
    } else {
        fmt::print(
            "The error of the mesh itself was not measured; iganet-infer --mesh-error gives it\n");
    }
    for (const auto& [name, size, mean, most, mesh_error, bound, head] :
         std::span(outcome.quantities)
             .first(std::min(printed_quantities, outcome.quantities.size()))) {
        fmt::print(
            "Error in {}, which is about {:.3g}: mean {:.2e}, worst {:.2e}{}{}\n", name, size, mean,
            most,
            head ? fmt::format("; by the head {:.2e} and {:.2e}", head->mean_error, head->max_error)
                 : "",
            mesh_error ? fmt::format("; of the mesh, about {:.1e}", *mesh_error) : "");
    }
    if (outcome.head_terms > 0 && outcome.head_accuracy == Head::Accuracy::rough) {
        fmt::print("The head is less accurate than the fields, so sweeps take those unless told "
                   "--through head\n");
    }
    if (const auto& comparison = outcome.comparison) {
        print_costs("In a large sweep a case takes", comparison->bare, outcome.seconds);
        print_costs("With an error estimate for each,", comparison->checked, outcome.seconds);
    }
    if (const auto report = request.folder / "report.html"; exists(report)) {
        fmt::print("Open {} in a browser to see what was learned\n", report.string());
    }
    fmt::print("Try next:\n  {}\n", next_command(program, request));
    if (outcome.missed_target) {
        throw RunError(
            "training.target_error was not reached; go on with --resume and more --steps");
    }
    return 0;
}

/// Returns the outputs that are pictures, and enters the other as the `folder`.
std::vector<std::string> sort_outputs(const std::vector<std::string>& outputs, bool check,
                                      std::filesystem::path& folder) {
    std::vector<std::string> pictures;
    for (const std::string& output : outputs) {
        at_place("--output " + output, [&] {
            if (check && names_part_picture(output)) {
                pictures.push_back(output);
            } else if (folder.empty()) {
                folder = output;
            } else {
                throw InputError("a run has only one folder; pictures need --check");
            }
        });
    }
    return pictures;
}

void show_geometry(const ConfigSource& source, const RunRequest& request,
                   const std::vector<std::string>& pictures) {
    const auto shape = read_shape(source);
    if (!shape) {
        if (!pictures.empty()) {
            throw InputError(R"(there is no "geometry" to draw)");
        }
        return;
    }
    const std::vector<double> middle = middle_case(shape->parameters);
    const std::string which =
        shape->geometry.has_parameters() ? for_case(shape->parameters, middle) : "";
    if (!which.empty()) {
        fmt::print("The geometry{}:\n", which);
    }
    fmt::print("{}\n", describe(shape->geometry, middle));
    for (const std::string& picture : pictures) {
        if (request.ranks.is_first()) {
            write_part_picture(picture, shape->geometry, middle,
                               std::filesystem::path(request.origin).filename().string(), which);
            fmt::print("The part is drawn in {}\n", picture);
        }
    }
}

int train(int argc, char** argv) {
    Interruptions interruptions; // A job may be signalled as soon as it has started.
    CommandLine command("iganet-train",
                        "Trains a network on a family of PDE problems, with no data.");
    std::filesystem::path file;
    std::vector<std::string> geometry;
    std::vector<std::string> outputs;
    std::optional<std::string> steps;
    std::optional<std::string> max_time;
    std::optional<std::string> seed;
    // Loading the libraries has kept a processor busy.
    const double loading = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
    RunRequest request{
        .clock = [loading, watch = Stopwatch()] { return loading + watch.seconds(); }};
    std::vector<std::string>& overrides = request.overrides;
    bool check = false;
    CLI::App& options = command.options();
    options.add_option("--config", file, "The problem")->type_name("FILE");
    options
        .add_option("--output", outputs,
                    "The run's folder; by default runs/NAME, after the config. With --check, "
                    "a .png or .html file that shows the part and its names; repeatable")
        ->type_name("PATH")
        ->allow_extra_args(false)
        ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; });
    options.add_option("--steps", steps, "Fit the schedule into this many steps")->type_name("N");
    options.add_option("--max-time", max_time, "Fit the whole command into this time, such as 90s")
        ->type_name("TIME");
    options.add_option("--seed", seed, "The seed of all random draws")->type_name("N");
    options.add_flag("--resume", request.resume,
                     "Go on with the run in the folder, or start it if there is none");
    options
        .add_option("--stop-after", request.stop_after,
                    "Stop as on a signal after this many more steps; the schedule stays as it is")
        ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 53))
        ->type_name("N");
    options.add_flag("--check", check,
                     "Validate the config and print its geometry and size, without training");
    options.add_flag_callback(
        "--schema",
        [] {
            fmt::print("{}", config_schema());
            throw CLI::Success();
        },
        "Print the JSON Schema of configs, for editors");
    command.add_overrides(overrides);
    command.add_geometry(geometry);
    return command.run(argc, argv, [&] {
        if (check) {
            interruptions.dismiss();
        }
        request.ranks = command.ranks();
        if (file.empty() && (geometry.empty() || !check)) {
            throw InputError("--config is required; see --help");
        }
        const std::vector<std::string> pictures = sort_outputs(outputs, check, request.folder);
        // A limit on the command line replaces both limits of the config.
        if (steps || max_time) {
            overrides.push_back("training.steps=" + steps.value_or("null"));
            overrides.push_back("training.max_time=" + max_time.value_or("null"));
        }
        if (seed) {
            overrides.push_back("training.seed=" + *seed);
        }
        const auto backend = command.backend();
        const ConfigSource source = load_config_source(file, overrides, geometry);
        request.origin =
            file.empty() ? geometry.front() + (geometry.size() > 1 ? ", ..." : "") : file.string();
        const std::optional<ConfigSource> alone = check ? as_geometry_alone(source) : std::nullopt;
        at_place(request.origin, [&] {
            // First, since it is what a user needs in order to mend the rest.
            if (check) {
                show_geometry(source, request, pictures);
            }
            std::fflush(stdout);
            request.config = read_config(alone.value_or(source), Constants::folded);
            skip_folded_shapes(request.config, backend);
            if (alone) {
                CaseChecker(Discretisation(request.config.problem, backend)).check_family();
            }
        });
        if (alone) {
            fmt::print("The geometry is valid{}\n",
                       file.empty() ? "" : R"(; the config has no "pde" yet)");
            return 0;
        }
        if (request.folder.empty()) {
            request.folder = "runs" / file.stem();
        }
        if (check) {
            fmt::print("{}\n", check_run(request, backend));
            return 0;
        }

        request.should_stop = std::bind_front(&Interruptions::should_stop, &interruptions);
        request.has_unsaved_steps = std::bind_front(&Interruptions::set_unsaved, &interruptions);
        return conclude(run_training(request, backend), request, argv[0]);
    });
}

} // namespace
} // namespace iganet

int main(int argc, char** argv) { return iganet::guarded(iganet::train, argc, argv); }
