#include <fmt/format.h>

#include "iganet/geometry/gismo_writer.h"
#include "iganet/results/formats.h"
#include "iganet/results/text_file.h"

namespace iganet {
namespace {

/// `rows` are on the host.
void add_case(GismoWriter& writer, const OutputContext& context, const State& rows,
              std::int64_t row, const Clock& clock, const std::string& suffix) {
    const Problem& problem = context.problem();
    const auto numbers = [&](const std::string& dataset) { return span_of(rows.at(dataset)[row]); };
    std::vector<SplineData> patches(problem.geometry.patches.size());
    if (!problem.is_ode()) {
        for (int patch = 0; patch < count(patches); ++patch) {
            patches[patch] = {geometry_basis(context.discretisation, patch),
                              numbers(geometry_group(patch) + "/points"),
                              numbers(geometry_group(patch) + "/weights")};
        }
        writer.add("geometry" + suffix, patches);
    }
    for (int field = 0; field < count(problem.fields); ++field) {
        for (int patch = 0; patch < count(patches); ++patch) {
            TensorBasis basis = context.discretisation.space().basis(patch, field);
            if (problem.geometry.time) {
                // The spline is merely continuous at an anchor, so this is exact.
                std::vector<double> knots = basis.back().knots();
                std::ranges::transform(knots, knots.begin(), std::bind_front(&Clock::at, &clock));
                basis.back() = {basis.back().degree(), knots};
            }
            patches[patch] = {basis,
                              numbers(field_group(problem.fields[field], patch) + "/coefficients")};
        }
        writer.add(problem.fields[field].name + suffix, patches);
    }
}

} // namespace

void write_xml(const std::filesystem::path& path, const OutputContext& context,
               const Produce& produce) {
    const Problem& problem = context.problem();
    write_text_file(path, [&](std::ostream& stream) {
        GismoWriter writer(stream, problem.geometry);
        std::int64_t written = 0;
        produce([&](const at::Tensor& parameters, State rows) {
            for (auto& entry : rows) {
                entry.second = on_host(entry.second);
            }
            const CaseTable cases = to_table(parameters);
            const Clocks clocks(problem.geometry.time);
            for (std::int64_t row = 0; row < cases.cases; ++row) {
                ++written;
                writer.add_comment(fmt::format("case {}{}; error estimate {:.2e}", written,
                                               for_case(problem.parameters, cases.row(row)),
                                               rows.at("error_estimate")[row].item<double>()));
                add_case(writer, context, rows, row, clocks(cases.row(row)),
                         written == 1 ? "" : fmt::format(" {}", written));
                check_stream(stream);
            }
        });
        writer.finish();
    });
}

} // namespace iganet
