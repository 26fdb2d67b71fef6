#include "iganet/results/differences.h"

#include "iganet/base/files.h"
#include "iganet/plot/curve_plot.h"

namespace iganet {
namespace {

/// An estimate is good to about this factor.
constexpr double estimate_margin = 1.5;
constexpr int max_difference_panels = 12;

/// The one parameter in which the cases differ, if there is just one.
std::optional<int> only_varied(const Problem& problem, const CaseTable& extremes) {
    std::vector<int> varied;
    for (int i = 0; i < count(problem.parameters); ++i) {
        varied.insert(varied.end(),
                      extremes.values[i] == extremes.values[extremes.parameters + i] ? 0 : 1, i);
    }
    return varied.size() == 1 ? std::optional(varied.front()) : std::nullopt;
}

} // namespace

std::vector<Difference> differences_in(const Problem& problem, const State& rows) {
    std::vector<Difference> all;
    for (int position = 0; position < count(problem.quantities); ++position) {
        const std::string& name = problem.quantities[position].name;
        if (!rows.contains("reference/" + name)) {
            continue;
        }
        at::Tensor own = estimate_margin * on_host(rows.at("quantity_errors/" + name));
        // An answer that has been iterated is far better than its bound.
        own = at::where(rows.at("iterations").cpu() > 0, own,
                        own.fmax(rows.at("quantity_bounds/" + name)));
        if (const auto mesh = rows.find("quantity_mesh_errors/" + name); mesh != rows.end()) {
            own = own + estimate_margin * on_host(mesh->second);
        }
        all.push_back(
            {name, position, rows.at("reference/" + name), rows.at("difference/" + name), own});
    }
    return all;
}

void write_differences(const std::filesystem::path& path, const OutputContext& context,
                       const Produce& produce) {
    const Problem& problem = context.problem();
    const std::optional<int> axis = only_varied(problem, context.extremes);
    std::vector<at::Tensor> places;
    std::map<int, std::vector<at::Tensor>>
        values; // [case, difference and own error], by the quantity
    std::int64_t cases = 0;
    produce([&](const at::Tensor& parameters, const State& rows) {
        places.push_back(axis ? on_host(parameters.select(1, *axis))
                              : at::ones({parameters.size(0)}, at::kDouble).cumsum(0) + cases);
        cases += parameters.size(0);
        for (const Difference& own : differences_in(problem, rows)) {
            values[own.position].push_back(at::stack({own.difference, own.own_error}, 1));
        }
    });
    const auto [sorted, order] = at::cat(places).sort();
    const bool is_logarithmic = axis && problem.parameters[*axis].logarithmic && all_of(sorted > 0);
    const std::vector<double> x = to_vector(is_logarithmic ? sorted.log10() : sorted);
    const std::string name = axis ? problem.parameters[*axis].name : "case";
    std::vector<Panel> panels;
    for (const auto& [position, parts] : values) {
        const at::Tensor all = at::cat(parts).index_select(0, order);
        panels.push_back({problem.quantities[position].name,
                          {{x, to_vector(all.select(1, 1)), 1},
                           {x, to_vector(-all.select(1, 1)), 1},
                           {x, to_vector(all.select(1, 0)), 0, true}}});
    }
    panels.resize(std::min(count(panels), max_difference_panels));
    write_file(path, render_png(plot_curves(
                         {context.view.title.empty() ? "Model less reference" : context.view.title},
                         is_logarithmic ? "log10(" + name + ")" : name, panels,
                         {"difference", "the model's own error"})));
}

} // namespace iganet
