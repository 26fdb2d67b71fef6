#include "iganet/io/query/query.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/text.h"
#include "iganet/io/checkpoint.h"
#include "iganet/io/query/answerer.h"
#include "iganet/io/query/digest.h"
#include "iganet/io/query/points.h"

namespace iganet {
namespace {

namespace fs = std::filesystem;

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

void check_outputs(const Problem& /*problem*/, const Query& query) {
    std::ranges::for_each(query.outputs, check_output);
}

void answer(const Discretisation& discretisation, const Model* model, const Query& query,
            const std::string& origin, const Ranks& ranks) {
    ranks.on_first([&] { check_outputs(discretisation.problem(), query); });
    const Problem& problem = discretisation.problem();
    const Contents contents = contents_of(problem, query);
    std::optional<PointDigest> point_digest;
    if (contents.points.defined()) {
        point_digest.emplace(problem, contents.points);
    }
    const Reporter reporter(discretisation, contents);
    const Survey found =
        at_place(origin, [&] { return survey(discretisation, query.cases, ranks); });
    const Answerer answerer = answerer_for(discretisation, model, query, contents, found);
    if (!ranks.is_first()) {
        sweep(query.cases, answerer, ranks, nullptr);
        return;
    }

    Digest digest(problem, tolerance_of(query, model));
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
            reporter.write(output, query.cases.size(), found.extremes, produce, query.findings);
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
