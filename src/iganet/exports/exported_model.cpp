#include "iganet/exports/exported_model.h"

#include <cfloat>

#include "iganet/base/error.h"
#include "iganet/exports/coefficient_pipeline.h"

namespace iganet {
namespace {

/// Single precision has room for the products of numbers between this and its reciprocal.
constexpr double max_single_magnitude = 1e30;
/// It must tell apart so many values in a range.
constexpr double min_single_steps = 100;

const Model* exportable(const Model& model, const ExportRequest& request) {
    if (!has_direct_quantities(model)) {
        throw InputError("it cannot be exported: " + why_no_head(model));
    }
    if (model.discretisation().problem().quantities.empty() && !request.coefficients) {
        throw InputError(
            R"(there is nothing to export: add "quantities" to the config and repeat its )"
            "iganet-train command with --resume, or export the fields with --keep all");
    }
    return &model;
}

PipelineOptions options_for(const ExportRequest& request, bool in_and_out) {
    using Single = PipelineOptions::Single;
    return {.single = request.single_precision
                          ? Single::everywhere
                          : (in_and_out ? Single::inputs_and_outputs : Single::nowhere)};
}

void require_single_precision(const ExportedModel& exported) {
    const auto require = [](const std::string& name, double size, bool is_resolved) {
        if (!is_resolved || size > max_single_magnitude ||
            (size > 0 && size < 1 / max_single_magnitude)) {
            throw InputError(fmt::format(
                "single precision cannot hold {}; choose other units or another origin for "
                "it, or export .c or .fmu in float64",
                name));
        }
    };
    for (const Parameter& parameter : exported.parameters) {
        const double size = std::max(std::abs(parameter.low), std::abs(parameter.high));
        require(parameter.name, size,
                parameter.high - parameter.low > min_single_steps * FLT_EPSILON * size);
    }
    const Parameters& family = exported.model->discretisation().problem().parameters;
    const at::Tensor values =
        head_values(*exported.model, to_tensor(screening_cases(family, 64), at::kCPU));
    for (int i = 0; const std::string& name : exported.names) {
        require(name, values.select(1, i++).nan_to_num(0, 0, 0).abs().max().item<double>(), true);
    }
}

} // namespace

ExportedModel::ExportedModel(const Model& source, const ExportRequest& request, bool in_and_out)
    : model(exportable(source, request)), single_precision(request.single_precision),
      quantities(quantity_pipeline(source, options_for(request, in_and_out))),
      jacobian(jacobian_pipeline(source, options_for(request, in_and_out))) {
    const Problem& problem = source.discretisation().problem();
    for (const int column : varying_columns(problem.parameters)) {
        parameters.push_back(problem.parameters[column]);
    }
    std::ranges::transform(problem.quantities, std::back_inserter(names), &Quantity::name);
    if (single_precision || in_and_out) {
        require_single_precision(*this);
    }
    if (request.coefficients) {
        coefficients = at_place("--keep all", [&] {
            return coefficient_pipeline(source, options_for(request, in_and_out));
        });
    }
}

} // namespace iganet
