#include "iganet/io/query.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/text.h"
#include "iganet/io/digest.h"
#include "iganet/io/points.h"
#include "iganet/io/shape_files.h"
#include "iganet/io/sweep.h"
#include "iganet/io/trajectories.h"
#include "iganet/model/predictor.h"
#include "iganet/physics/ode.h"
#include "iganet/solve/mesh_error.h"
#include "iganet/solve/scouting.h"

namespace iganet {
namespace {

namespace fs = std::filesystem;

Answerer by_solver(const Discretisation& discretisation, const Model* model, const Query& query,
                   const Reporter& reporter, double tolerance, bool may_be_indefinite) {
    const CaseTable typical = query.cases.spread(most_scouts);
    const auto solver = std::make_shared<Solver>(discretisation, typical, may_be_indefinite);
    scout_for_references(*solver, typical, static_cast<double>(query.cases.size()));
    const auto mesh_error = at_place("--mesh-error", [&] {
        return query.mesh_error ? std::make_shared<const MeshError>(
                                      *solver, typical, may_be_indefinite, query.formulas)
                                : nullptr;
    });
    const Predictor predict = model != nullptr ? predictor_for(*model, discretisation) : nullptr;
    return {reporter.cases_at_once(), [=, &reporter](const at::Tensor& parameters) {
                const Batch batch = solver->discretisation().batch(parameters);
                const at::Tensor start =
                    predict ? predict(batch, solver->lift()) : solver->first_guess(batch);
                const Answers answers = solver->solve(batch, start, tolerance);
                State rows = reporter.rows(batch, answers);
                if (mesh_error) {
                    rows["mesh_error"] = (*mesh_error)(batch, answers.coefficients);
                }
                return rows;
            }};
}

Answerer by_integrator(const Discretisation& discretisation, const CaseTable& extremes,
                       const Integration& integration, const Contents& contents) {
    const auto reporter = std::make_shared<const TrajectoryReporter>(
        discretisation, explicit_rates(discretisation.problem()).value_or(std::vector<Expr>()),
        integration, contents, extremes);
    return {reporter->cases_at_once(),
            [reporter](const at::Tensor& parameters) { return reporter->rows(parameters); }};
}

Contents contents_of(const Problem& problem, const Query& query) {
    if (query.keep == Keep::final && !problem.geometry.time) {
        throw InputError("--keep final: the problem does not depend on time");
    }
    Contents contents{query.keep, query.grid};
    if (query.outputs.empty()) {
        if (query.grid > 0) {
            spdlog::warn("--grid has no effect without --output");
        }
        contents = {problem.is_ode() && query.keep != Keep::quantities ? Keep::final
                                                                       : Keep::quantities};
    }
    if (!query.points.empty()) {
        contents.points = read_points(query.points, problem.geometry.dimension(),
                                      problem.geometry.time.has_value());
    }
    return contents;
}

/// Without a tolerance of the user's, a large estimate is no failure, but must not pass unseen.
void warn_of_large_errors(const Query& query, bool from_network, double largest) {
    if (query.tolerance) {
        return;
    }
    if (from_network && largest > 0.03) {
        spdlog::warn(
            "the network is off by as much as {:.2g}%; add --tolerance, or train for longer",
            100 * largest);
    }
    if (query.integration && largest > (query.integration->method == Method::adaptive
                                            ? 100 * query.integration->tolerance
                                            : 0.03)) {
        spdlog::warn("the error estimate reaches {:.2e}: {}", largest,
                     query.integration->method == Method::adaptive
                         ? "the solution is that sensitive to rounding"
                         : "take more --time-steps");
    }
}

void check_output(const fs::path& path) {
    if (const std::string extension = lower_case(path.extension().string());
        extension != ".h5" && extension != ".hdf5") {
        throw InputError(
            fmt::format("--output {}: unknown format; the name must end in .h5", path.string()));
    }
    if (is_checkpoint(path)) {
        throw InputError(
            fmt::format("--output {}: this is a checkpoint, and would be lost; choose another name",
                        path.string()));
    }
    require_writable(path);
}

} // namespace

TrainedModel load_model(const fs::path& path, const std::shared_ptr<const Backend>& backend) {
    std::error_code ignored;
    const fs::path file = fs::is_directory(path, ignored) ? path / "checkpoint.h5" : path;
    if (lower_case(file.extension().string()) == ".json") {
        throw InputError(fmt::format("{}: this is a config; give the checkpoint.h5 that "
                                     "iganet-train made from it, or use iganet-solve",
                                     file.string()));
    }
    const Checkpoint checkpoint = load_checkpoint(file);
    return at_place(file.string(), [&] {
        const Config config = read_config(checkpoint.config);
        const Discretisation discretisation(config.problem, backend);
        Model model(discretisation, model_of(checkpoint.config),
                    config.training.network_precision(), 0);
        restore(model.state(), checkpoint.state);
        return TrainedModel{checkpoint.config, std::move(model)};
    });
}

Discretisation TrainedModel::problem_on(const std::vector<std::string>& geometry,
                                        const std::shared_ptr<const Backend>& backend) const {
    if (geometry.empty()) {
        return model.discretisation();
    }
    return at_place("--geometry", [&] {
        if (!text.shapes) {
            throw InputError(
                R"(this model knows only the geometry of its config; train on {"files": ...} to ask for other shapes, or use iganet-solve)");
        }
        ConfigText other = text;
        set_shape_files(other, files_named(geometry));
        Config config = read_config(other);
        skip_folded_shapes(config, backend);
        return Discretisation(config.problem, backend);
    });
}

void answer(const Discretisation& discretisation, const Model* model, const Query& query,
            const std::string& origin, const Ranks& ranks) {
    ranks.on_first([&] { std::ranges::for_each(query.outputs, check_output); });
    const Problem& problem = discretisation.problem();
    const Contents contents = contents_of(problem, query);
    std::optional<PointDigest> point_digest;
    if (contents.points.defined()) {
        point_digest.emplace(problem, contents.points);
    }
    const Reporter reporter(discretisation, contents);
    const Survey found =
        at_place(origin, [&] { return survey(discretisation, query.cases, ranks); });
    const double tolerance = query.tolerance.value_or(
        model != nullptr || query.integration ? HUGE_VAL : default_tolerance);
    Answerer answerer =
        query.integration
            ? by_integrator(discretisation, found.extremes, *query.integration, contents)
            : by_solver(discretisation, model, query, reporter, tolerance, found.may_be_indefinite);
    answerer.cases_at_once = streamed_cases(discretisation.backend(), answerer.cases_at_once);
    if (!ranks.is_first()) {
        sweep(query.cases, answerer, ranks, nullptr);
        return;
    }

    Digest digest(problem, tolerance);
    const auto produce = [&](const Reporter::Append& append) {
        sweep(query.cases, answerer, ranks, [&](const at::Tensor& parameters, const State& rows) {
            append(parameters, rows);
            digest.add(parameters, rows);
            if (point_digest) {
                point_digest->add(rows);
            }
        });
    };
    if (query.outputs.empty()) {
        produce([](const at::Tensor&, const State&) {});
        fmt::print("{}\n", digest.table());
        if (point_digest) {
            fmt::print("\n{}\n", point_digest->table());
        }
    }
    for (const fs::path& output : query.outputs) {
        if (&output == query.outputs.data()) {
            reporter.write(output, query.cases.size(), found.extremes, produce);
        } else {
            replace_file(output,
                         [&](const fs::path& part) { fs::copy_file(query.outputs.front(), part); });
        }
        spdlog::info("wrote {}: {}", output.string(), digest.summary());
    }
    if (point_digest) {
        point_digest->warn_of_points_outside();
    }
    warn_of_large_errors(query, model != nullptr, digest.largest_estimate());
    digest.complain(query.integration ? "; the solution may blow up, or the problem be too stiff "
                                        "for explicit steps (--method galerkin is implicit)"
                                      : "");
}

} // namespace iganet
