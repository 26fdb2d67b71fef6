#include <cmath>
#include <numeric>

#include "iganet/report/sections.h"

namespace iganet {
namespace {

constexpr int max_plotted_cases = 1024;
constexpr int max_plotted_parameters = 60;

} // namespace

Json validation_section(const Parameters& parameters, const ValidationRecord& record) {
    Packer packer;
    // The first cases are a fair sample.
    std::vector<std::int64_t> first(
        std::min<std::int64_t>(record.errors.size(0), max_plotted_cases));
    std::iota(first.begin(), first.end(), 0);
    first.back() = std::max(first.back(), record.worst.index);
    const at::Tensor rows = to_indices(first, at::kCPU);
    const auto column = [&](const at::Tensor& all, int index) {
        return all.select(1, index).index_select(0, rows);
    };
    Json inputs = Json::array();
    for (int i = 0; i < count(parameters) && count(inputs) < max_plotted_parameters; ++i) {
        const Parameter& parameter = parameters[i];
        const at::Tensor values = column(record.parameters, i);
        if (parameter.shapes) {
            Json files = Json::array();
            for (const double shape : to_vector(values)) {
                files.push_back(parameter.shapes->shapes().names.at(std::lround(shape)));
            }
            inputs.push_back({{"name", "shape"}, {"files", std::move(files)}});
        } else if (parameter.function) {
            inputs.push_back(
                {{"name", "mean of " + parameter.name}, {"values", packer.array(values)}});
            inputs.push_back({{"name", "spread of " + parameter.name},
                              {"values", packer.array(column(record.spreads, i))}});
        } else if (parameter.varies()) {
            inputs.push_back({{"name", parameter.name},
                              {"log", parameter.logarithmic},
                              {"values", packer.array(values)}});
        }
    }
    const at::Tensor known = record.estimates.isnan().logical_not();
    return {{"inputs", std::move(inputs)},
            {"errors", packer.array(record.errors.index_select(0, rows))},
            {"estimated", record.estimated},
            {"checked_errors", packer.array(record.errors.masked_select(known))},
            {"estimates", packer.array(record.estimates.masked_select(known))}};
}

} // namespace iganet
