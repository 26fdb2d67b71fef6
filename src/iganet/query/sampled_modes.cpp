#include "iganet/query/sampled_modes.h"

namespace iganet {
namespace {

bool any_varies(const std::vector<Expr>& formulas, const CaseTable& extremes) {
    return std::ranges::any_of(symbols_in(formulas, Symbol::Kind::parameter),
                               [&](const Symbol& symbol) {
                                   return extremes.values[symbol.index] !=
                                          extremes.values[extremes.parameters + symbol.index];
                               });
}

} // namespace

std::optional<SampledModes> SampledModes::make(const Model& model,
                                               const PostProcessor& post_processor,
                                               const Contents& contents,
                                               const CaseTable& extremes) {
    const Discretisation& discretisation = model.discretisation();
    const Problem& problem = discretisation.problem();
    std::vector<Expr> shape = problem.geometry.map;
    for (const Patch& patch : problem.geometry.patches) {
        std::ranges::copy(patch.homogeneous_points(), std::back_inserter(shape));
    }
    if (model.reduced() == nullptr || any_varies(shape, extremes) ||
        !has_one_time_span(problem, extremes) || (contents.grid > 0 && !problem.derived.empty())) {
        return std::nullopt;
    }
    SampledModes made(model, post_processor);
    const at::Tensor one = to_tensor(extremes, discretisation.backend().device()).slice(0, 0, 1);
    std::map<std::string, std::vector<at::Tensor>> parts;
    for (const at::Tensor& vectors :
         model.reduced()->linear_basis().split(post_processor.cases_at_once())) {
        const Batch batch = discretisation.batch(one.repeat({vectors.size(0), 1}));
        const at::Tensor fields =
            model.admissible(batch.parameters, at::zeros_like(vectors), model.free().take(vectors));
        for (const auto& [name, samples] : post_processor.samples(batch, fields)) {
            if (name != "grid/x" && name != "points/inside") {
                parts[name].push_back(samples.flatten(1).to(one.device()));
            }
        }
    }
    for (const auto& [name, own] : parts) {
        made.modes_[name] = at::cat(own);
    }
    std::vector<Expr> data;
    for (const Constraint& constraint : problem.constraints) {
        data.insert(data.end(), {constraint.value, constraint.slope.value_or(0)});
    }
    if (!any_varies(data, extremes)) {
        made.fixed_data_ = made.samples_of_data(one);
    }
    return made;
}

State SampledModes::samples_of_data(const at::Tensor& parameters) const {
    const Batch batch = model_->discretisation().batch(parameters);
    const at::Tensor lifted = lift_(batch);
    return post_processor_->samples(
        batch,
        model_->admissible(batch.parameters, lifted, at::zeros_like(model_->free().take(lifted))));
}

State SampledModes::operator()(const at::Tensor& parameters) const {
    const at::Tensor coordinates =
        model_->reduced()->linear_coordinates(parameters.to(model_->discretisation().options()));
    State rows = fixed_data_.empty() ? samples_of_data(parameters) : fixed_data_;
    for (auto& [name, samples] : rows) {
        std::vector<std::int64_t> shape = samples.sizes().vec();
        shape[0] = parameters.size(0);
        samples = modes_.contains(name)
                      ? coordinates.mm(modes_.at(name)).view(shape).to(samples.device()) + samples
                      : samples.expand(shape);
    }
    return rows;
}

} // namespace iganet
