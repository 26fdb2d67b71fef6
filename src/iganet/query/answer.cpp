#include "iganet/query/answer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/option_names.h"
#include "iganet/base/text.h"
#include "iganet/query/evaluator.h"
#include "iganet/query/integration.h"
#include "iganet/query/journal.h"
#include "iganet/query/points.h"
#include "iganet/query/reference_table.h"
#include "iganet/query/result_summary.h"
#include "iganet/query/statistics.h"

namespace iganet {
namespace {

/// A relative error that gets a warning, if the user has set no tolerance.
constexpr double large_error = 0.03;
/// Adaptive steps get one if they miss their own tolerance by this factor.
constexpr double large_miss = 100;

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
void warn_of_large_steps(const Query& query, double largest) {
    if (!query.tolerance.empty()) {
        return;
    }
    if (query.integration && largest > (query.integration->method == Method::adaptive
                                            ? large_miss * query.integration->tolerance
                                            : large_error)) {
        spdlog::warn(
            "the error estimate reaches {:.2e}: {}", largest,
            query.integration->method == Method::adaptive
                ? "the solution is that sensitive to rounding, or the steps miss a short event"
                : "take more --time-steps");
    }
}

std::optional<Statistics> statistics_for(const Problem& problem, const Query& query,
                                         const CaseTable& extremes) {
    if (!query.is_sample || query.cases.size() < 2 || problem.quantities.empty()) {
        return std::nullopt;
    }
    return Statistics(problem, extremes, query.cases.size());
}

/// All that the rows of a case depend on, but for its parameters.
std::string identity_of(const Discretisation& discretisation, const Model* model,
                        const Query& query, const Contents& contents,
                        std::int64_t asked_estimates) {
    const Integration steps = query.integration.value_or(Integration());
    std::string text = fmt::format(
        "{} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {}", IGANET_VERSION, query.identity,
        discretisation.space().size(), query.cases.size(), asked_estimates,
        query.tolerance.field.value_or(0), query.tolerance.quantities, query.has_mesh_error(),
        query.gradient, static_cast<int>(query.through), static_cast<int>(contents.keep),
        contents.grid, contents.coefficients,
        contents.points.defined() ? hash_of(contents.points) : 0, query.integration.has_value(),
        static_cast<int>(steps.method), steps.steps, static_cast<int>(steps.type));
    for (const auto& [index, formula] : query.formulas) {
        text += fmt::format(" {} {}", index, formula.id());
    }
    for (const auto& entry : model != nullptr ? model->state() : State()) {
        text += fmt::format(" {}", hash_of(entry.second));
    }
    return text;
}

void tell_results(const Query& query, const ResultSummary& summary,
                  const std::optional<PointSummary>& points) {
    if (query.outputs.empty()) {
        if (!query.reference) {
            fmt::print("{}\n", summary.table());
        }
        if (points) {
            fmt::print("\n{}\n", points->table());
        }
    }
    for (const std::filesystem::path& output : query.outputs) {
        spdlog::info("wrote {}: {}", output.string(), summary.summary());
    }
}

} // namespace

std::filesystem::path journal_of(const Query& query) {
    return query.outputs.front().string() + ".resume";
}

void check_outputs(const Problem& problem, const Query& query) {
    by_position(problem, query.tolerance, option_names().tolerance);
    if (query.resume && query.outputs.empty()) {
        throw InputError(
            "--resume needs the --output beside which a stopped sweep keeps its cases");
    }
    check_output_files(query.outputs, problem, query.keep, query.view);
}

void answer(const Discretisation& discretisation, const Model* model, const Query& asked,
            const std::string& origin, const Ranks& ranks) {
    const Problem& problem = discretisation.problem();
    const Contents contents = contents_of(problem, asked);
    ranks.on_first([&] { check_outputs(problem, asked); });
    const auto evaluator =
        at_place(origin, [&] { return std::make_unique<Evaluator>(discretisation, model); });
    const Contents needed = contents_for(asked.outputs, problem, contents);
    Query query = evaluator->settled(asked, needed);
    // The default goes by the threads, which may differ among ranks, and from a stopped sweep.
    query.estimates = ranks.of_first(query.estimates.value_or(0));
    const Subsample estimated = evaluator->estimated_cases(query);
    if (!estimated.is_complete()) {
        spdlog::info("{} of the {} get an error estimate; --estimates chooses how many",
                     estimated.chosen, counted(estimated.all, "case"));
    } else if (model != nullptr && query.tolerance.empty() && !asked.estimates &&
               estimated.all >= max_spot_checks) {
        spdlog::info("each case gets an error estimate, which takes nearly all the time; "
                     "--estimates 100 is much quicker");
    }
    std::optional<Journal> journal;
    ranks.on_first([&] {
        if (!query.outputs.empty() && query.cases.size() > 1 && !query.reference) {
            journal.emplace(
                journal_of(query),
                identity_of(discretisation, model, query, needed, asked.estimates.value_or(-1)),
                query.cases, query.resume);
        }
    });
    const Screening found = at_place(origin, [&] { return evaluator->screen(query, ranks); });
    RowSource source = evaluator->rows_for(query, needed, found);
    if (query.reference) {
        source.rows = [&query, rows_of = std::move(source.rows)](const at::Tensor& parameters,
                                                                 std::int64_t first) {
            State rows = rows_of(parameters, first);
            query.reference->add_to(rows, first);
            return rows;
        };
    }
    if (!ranks.is_first()) {
        sweep(query.cases, source, ranks, nullptr);
        return;
    }

    ResultSummary summary(problem, evaluator->accepted_errors(query));
    std::optional<PointSummary> point_summary;
    if (contents.points.defined()) {
        point_summary.emplace(problem, contents.points);
    }
    std::optional<Statistics> statistics = statistics_for(problem, query, found.extremes);
    DifferenceSummary differences(problem);
    State findings = query.findings;
    const OutputContext context{
        discretisation,          contents,       query.view, query.cases.size(),
        query.cases.slice(0, 1), found.extremes, &findings,  model != nullptr};
    write_outputs(query.outputs, context, [&](const PostProcessor::Append& append) {
        sweep(
            query.cases, source, ranks,
            [&](const at::Tensor& parameters, const State& rows) {
                append(parameters, rows);
                summary.add(parameters, rows);
                if (query.reference) {
                    differences.add(rows);
                }
                if (point_summary) {
                    point_summary->add(rows);
                }
                if (statistics) {
                    statistics->add(parameters, rows);
                }
            },
            journal ? &*journal : nullptr);
        findings.merge(statistics ? statistics->datasets() : State());
    });
    if (journal) {
        journal->remove();
    }
    if (query.reference) {
        fmt::print("{}\n", differences.tables());
    }
    tell_results(query, summary, point_summary);
    if (statistics) {
        fmt::print("{}{}\n", query.outputs.empty() ? "\n" : "", statistics->tables(findings));
    }
    if (query.outputs.empty() && !estimated.is_complete()) {
        spdlog::info(summary.summary());
    }
    if (point_summary) {
        point_summary->warn_of_points_outside();
    }
    if (model != nullptr) {
        summary.tell_of_bounds(model->bounds().has_value());
    }
    summary.warn_of_large_errors(model != nullptr);
    warn_of_large_steps(query, summary.largest_estimate());
    summary.report_failures(query.integration ? explicit_steps_advice() : "");
    if (query.mesh_failure) {
        throw RunError(*query.mesh_failure);
    }
}

} // namespace iganet
