#include "iganet/io/query.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/text.h"
#include "iganet/io/points.h"
#include "iganet/io/progress.h"
#include "iganet/io/results.h"
#include "iganet/io/table.h"
#include "iganet/operator/inspector.h"

namespace iganet {
namespace {

namespace fs = std::filesystem;

/// What is said of the answers once they are all there.
class Digest {
public:
    Digest(const Problem& problem, double tolerance) : problem_(&problem), tolerance_(tolerance) {
        for (const Parameter& parameter : problem.parameters) {
            columns_.push_back({"parameters/" + parameter.name, 6, {parameter.name}});
        }
        for (const Quantity& quantity : problem.quantities) {
            columns_.push_back({"quantities/" + quantity.name, 7, {quantity.name}});
        }
        columns_.push_back({"error_estimate", 0, {"error_estimate"}});
        if (!problem.exact.empty()) {
            columns_.push_back({"true_error", 0, {"true_error"}});
        }
        columns_.push_back({"iterations", 9, {"iterations"}});
    }

    void add(const Batch& batch, const State& rows) {
        for (Column& column : columns_) {
            const std::vector<double> values = to_vector(rows.at(column.dataset));
            for (std::int64_t row = 0; row < batch.size(); ++row) {
                column.undefined += std::isfinite(values[row]) ? 0 : 1;
                if (cases_ + row < printed_rows) {
                    column.cells.push_back(
                        column.digits == 0 ? fmt::format("{:.2e}", values[row])
                                           : fmt::format("{:.{}g}", values[row], column.digits));
                }
            }
        }
        const std::vector<double> estimates = to_vector(rows.at("error_estimate"));
        for (std::int64_t row = 0; row < batch.size(); ++row) {
            worst_ = std::fmax(worst_, estimates[row]);
            if (!(estimates[row] <= tolerance_) && missed_++ == 0) {
                first_miss_ = fmt::format(
                    "case {} has the estimate {:.2e}{}", cases_ + row + 1, estimates[row],
                    for_case(problem_->parameters, to_vector(batch.parameters[row])));
            }
        }
        cases_ += batch.size();
    }

    [[nodiscard]] std::string table() const {
        std::vector<std::vector<std::string>> cells(columns_.front().cells.size());
        for (const Column& column : columns_) {
            for (std::size_t row = 0; row < cells.size(); ++row) {
                cells[row].push_back(column.cells[row]);
            }
        }
        return format_table(cells, cases_);
    }

    [[nodiscard]] std::string summary() const {
        return fmt::format("{}, largest error estimate {:.2e}", counted(cases_, "case"), worst_);
    }

    void complain() const {
        if (worst_ > 0.03 && !std::isfinite(tolerance_)) {
            spdlog::warn(
                "the network is off by as much as {:.2g}%; add --tolerance, or train for longer",
                100 * worst_);
        }
        for (const Column& column : columns_) {
            if (column.undefined > 0 && column.dataset.starts_with("quantities/")) {
                spdlog::warn(
                    "{} is not a number in {}: its point is outside the domain, or its formula "
                    "is undefined",
                    column.cells.front(), counted(column.undefined, "case"));
            }
        }
        if (missed_ > 0) {
            throw RunError(
                fmt::format("{} of {} {}; {}", missed_, counted(cases_, "case"),
                            std::isfinite(tolerance_)
                                ? fmt::format("did not reach the tolerance {:g}", tolerance_)
                                : "could not be checked, as the solver does not converge",
                            first_miss_));
        }
    }

private:
    struct Column {
        std::string dataset;
        int digits; ///< 0 for an error
        std::vector<std::string> cells;
        std::int64_t undefined = 0;
    };

    const Problem* problem_;
    double tolerance_;
    std::vector<Column> columns_;
    std::int64_t cases_ = 0;
    std::int64_t missed_ = 0;
    std::string first_miss_;
    double worst_ = 0;
};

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
        return TrainedModel{discretisation, std::move(model)};
    });
}

void answer(const Discretisation& discretisation, const Model* model, const Query& query,
            const std::string& origin) {
    std::ranges::for_each(query.outputs, check_output);
    if (query.grid > 0 && query.outputs.empty()) {
        spdlog::warn("--grid has no effect without --output");
    }
    at::Tensor points;
    std::optional<PointDigest> point_digest;
    if (!query.points.empty()) {
        points = read_points(query.points, discretisation.problem().geometry.dimension());
        point_digest.emplace(discretisation.problem(), points);
    }
    const Reporter reporter(discretisation, !query.outputs.empty(),
                            query.outputs.empty() ? 0 : query.grid, points);
    const auto report =
        at_place(origin, [&] { return Inspector(discretisation).inspect(query.cases); });
    const Solver solver(discretisation, query.cases, report.may_be_indefinite);

    Digest digest(discretisation.problem(), query.tolerance);
    const auto produce = [&](const Reporter::Append& append) {
        Progress progress;
        std::int64_t done = 0;
        for (const at::Tensor& parameters :
             to_tensor(query.cases, at::kCPU).split(reporter.cases_at_once())) {
            const Batch batch = discretisation.batch(parameters);

            const at::Tensor start = model != nullptr
                                         ? model->predict(batch.parameters, solver.lift()(batch))
                                         : solver.first_guess(batch);
            const State rows = reporter.rows(batch, solver.solve(batch, start, query.tolerance));
            append(rows);
            digest.add(batch, rows);
            if (point_digest) {
                point_digest->add(rows);
            }
            done += batch.size();
            if (done < query.cases.cases) {
                progress.show(static_cast<double>(done) / static_cast<double>(query.cases.cases),
                              counted(done, "case"));
            }
        }
    };
    if (query.outputs.empty()) {
        produce([](const State&) {});
        fmt::print("{}\n", digest.table());
        if (point_digest) {
            fmt::print("\n{}\n", point_digest->table());
        }
    }
    for (const fs::path& output : query.outputs) {
        if (&output == query.outputs.data()) {
            reporter.write(output, query.cases.cases, produce);
        } else {
            replace_file(output,
                         [&](const fs::path& part) { fs::copy_file(query.outputs.front(), part); });
        }
        spdlog::info("wrote {}: {}", output.string(), digest.summary());
    }
    if (point_digest) {
        point_digest->warn_of_points_outside();
    }
    digest.complain();
}

} // namespace iganet
