#include "iganet/query/head_rows.h"

#include <ATen/Parallel.h>

#include "iganet/query/gradients.h"
#include "iganet/query/sampled_modes.h"
#include "iganet/query/spot_checks.h"

namespace iganet {
namespace {

/// A chunk is large, as each has spot checks, whose first case costs as much as ten more.
constexpr std::int64_t head_cases_per_thread = 1 << 16;
constexpr std::int64_t max_head_cases = 1 << 21;
/// The host does so many in the time that a GPU's kernel takes to compile.
constexpr std::int64_t device_cases_per_thread = 1'000'000;
/// Sampling the modes pays after so many cases.
constexpr std::int64_t min_cases_for_modes = 2000;

/// The errors of some cases, for which the head has given these `values`.
State errors_of_head(const FieldRows& fields, const at::Tensor& parameters,
                     const at::Tensor& values) {
    const Batch batch = fields.discretisation.batch(parameters);
    const at::Tensor predictions = fields.predict(batch);
    State errors =
        fields.estimator ? (*fields.estimator)(batch, predictions, values).errors : State();
    if (!fields.discretisation.problem().exact.empty()) {
        errors["true_error"] = fields.post_processor->true_error(batch, predictions);
    }
    return errors;
}

} // namespace

HeadRows::HeadRows(const Model& model, std::int64_t cases, bool with_gradients)
    : problem_(&model.discretisation().problem()),
      cases_at_once_(std::min(max_head_cases, head_cases_per_thread * at::get_num_threads())) {
    const Backend& backend = model.discretisation().backend();
    const bool uses_device =
        !backend.device().is_cpu() && cases > device_cases_per_thread * at::get_num_threads();
    const auto compile = [&](const Pipeline& pipeline) {
        return uses_device ? backend.compile_pipeline(pipeline) : host_pipeline(pipeline);
    };
    quantities_ = compile(quantity_pipeline(model, {.takes_constants = true}));
    if (with_gradients) {
        jacobian_ = compile(jacobian_pipeline(model, {.takes_constants = true}));
    }
}

HeadRows::Answers HeadRows::operator()(const at::Tensor& parameters) const {
    const QuantityOutputs layout{count(problem_->quantities)};
    const at::Tensor outputs = quantities_(parameters).t();
    Answers answers{parameter_rows(*problem_, parameters), outputs.slice(1, 0, layout.quantities),
                    (outputs.select(1, layout.is_inside()) == 0).nonzero().flatten()};
    add_by_quantity(answers.rows, "quantities", *problem_, answers.values);
    add_by_quantity(answers.rows, "quantity_bounds", *problem_,
                    outputs.slice(1, layout.first_bound()));
    answers.rows["error_bound"] = outputs.select(1, layout.field_bound());
    if (jacobian_) {
        add_gradients(
            answers.rows, *problem_,
            jacobian_(parameters).slice(0, 0, -1).t().unflatten(1, {layout.quantities, -1}));
    }
    return answers;
}

RowSource rows_by_head(const Model& model, const std::shared_ptr<const HeadRows>& head,
                       const FieldRows& fields, const Contents& contents,
                       const CaseTable& extremes) {
    const bool takes_samples = contents.grid > 0 || contents.points.defined();
    const auto modes = takes_samples && fields.estimated.all >= min_cases_for_modes
                           ? SampledModes::make(model, *fields.post_processor, contents, extremes)
                           : std::nullopt;
    const std::int64_t with_fields =
        streamed_cases(fields.discretisation.backend(), fields.post_processor->cases_at_once());
    const auto rows_of = [=](const at::Tensor& parameters, std::int64_t first) {
        const Problem& problem = fields.discretisation.problem();
        HeadRows::Answers answers = (*head)(parameters);
        State& rows = answers.rows;
        // A polynomial is of no use outside the ranges, where the fields still make a guess.
        for (std::int64_t done = 0; done < answers.outside.size(0); done += with_fields) {
            const at::Tensor places = answers.outside.slice(0, done, done + with_fields);
            for (const auto& [name, own] :
                 fields.quantity_rows(parameters.index_select(0, places))) {
                rows.at(name).index_copy_(0, places, own); // The values share its memory.
            }
        }
        if (modes) {
            rows.merge((*modes)(parameters));
        } else if (takes_samples) {
            const Batch batch = fields.discretisation.batch(parameters);
            rows.merge(fields.post_processor->samples(batch, fields.predict(batch)));
        }
        State errors = unknown_errors(problem, parameters.size(0), false);
        if (!problem.exact.empty()) {
            errors["true_error"] = errors.at("error_estimate");
        }
        rows.merge(with_spot_checks(
            errors, fields.estimated, first, with_fields, [&](const at::Tensor& places) {
                return errors_of_head(fields, parameters.index_select(0, places),
                                      answers.values.index_select(0, places));
            }));
        return rows;
    };
    // A chunk has one batch of the cases that need fields.
    const std::int64_t stride =
        takes_samples ? 1
                      : fields.estimated.all / std::max<std::int64_t>(fields.estimated.chosen, 1);
    return {std::min(head->cases_at_once(), stride * with_fields), rows_of};
}

} // namespace iganet
