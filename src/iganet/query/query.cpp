#include "iganet/query/query.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/query/evaluator.h"
#include "iganet/query/points.h"
#include "iganet/query/result_summary.h"
#include "iganet/query/statistics.h"

namespace iganet {
namespace {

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

void tell_results(const Query& query, const ResultSummary& digest,
                  const std::optional<PointSummary>& points) {
    if (query.outputs.empty()) {
        fmt::print("{}\n", digest.table());
        if (points) {
            fmt::print("\n{}\n", points->table());
        }
    }
    for (const std::filesystem::path& output : query.outputs) {
        spdlog::info("wrote {}: {}", output.string(), digest.summary());
    }
}

} // namespace

void check_outputs(const Problem& problem, const Query& query) {
    check_output_files(query.outputs, problem, query.keep, query.view);
}

void answer(const Discretisation& discretisation, const Model* model, const Query& query,
            const std::string& origin, const Ranks& ranks) {
    const Problem& problem = discretisation.problem();
    const Contents contents = contents_of(problem, query);
    ranks.on_first([&] { check_outputs(problem, query); });
    const Subsample estimated = estimated_cases(query, model);
    if (!estimated.is_complete()) {
        spdlog::info("{} of the {} get an error estimate; --estimates chooses how many",
                     estimated.chosen, counted(estimated.all, "case"));
    }
    // Training has inspected the family, but not what a formula or a file has put in since.
    const bool is_familiar = query.formulas.empty() && shapes_of(problem.parameters) == nullptr;
    const Screening found = at_place(origin, [&] {
        return screen_cases(discretisation, query.cases, ranks,
                            is_familiar ? estimated : Subsample());
    });
    const Answerer answerer = answerer_for(discretisation, model, query,
                                           contents_for(query.outputs, problem, contents), found);
    if (!ranks.is_first()) {
        sweep(query.cases, answerer, ranks, nullptr);
        return;
    }

    ResultSummary digest(problem, tolerance_of(query, model));
    std::optional<PointSummary> point_digest;
    if (contents.points.defined()) {
        point_digest.emplace(problem, contents.points);
    }
    std::optional<Statistics> statistics = statistics_for(problem, query, found.extremes);
    State findings = query.findings;
    const OutputContext context{
        discretisation,          contents,       query.view, query.cases.size(),
        query.cases.slice(0, 1), found.extremes, &findings};
    write_outputs(query.outputs, context, [&](const PostProcessor::Append& append) {
        sweep(query.cases, answerer, ranks, [&](const at::Tensor& parameters, const State& rows) {
            append(parameters, rows);
            digest.add(parameters, rows);
            if (point_digest) {
                point_digest->add(rows);
            }
            if (statistics) {
                statistics->add(parameters, rows);
            }
        });
        findings.merge(statistics ? statistics->datasets() : State());
    });
    tell_results(query, digest, point_digest);
    if (statistics) {
        fmt::print("{}{}\n", query.outputs.empty() ? "\n" : "", statistics->tables(findings));
    }
    if (query.outputs.empty() && !estimated.is_complete()) {
        spdlog::info(digest.summary());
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
