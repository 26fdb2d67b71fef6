#include "iganet/solve/field_scales.h"

#include "iganet/operator/lift.h"

namespace iganet {
namespace {

std::vector<Expr> squares_of(const std::vector<Field>& fields) {
    std::vector<Expr> sums(fields.size());
    for (int field = 0; field < count(fields); ++field) {
        for (int component = 0; component < fields[field].components; ++component) {
            const Expr value(Symbol{Symbol::Kind::field, field, component});
            sums[field] = sums[field] + value * value;
        }
    }
    return sums;
}

} // namespace

FieldScales::FieldScales(
    const Discretisation& discretisation, std::int64_t cases,
    const std::function<at::Tensor(const at::Tensor&, const at::Tensor&)>& response) {
    const Space& space = discretisation.space();
    const at::TensorOptions options = discretisation.options();
    field_of_ = to_indices(space.field_of_each(), options.device());
    std::vector<at::Tensor> members;
    members.reserve(space.fields().size());
    for (int field = 0; field < count(space.fields()); ++field) {
        members.push_back((field_of_ == field).to(options));
    }
    averaging_ = at::stack(members, 1);
    roots_ = averaging_.sum(0).sqrt();
    averaging_ = averaging_ / averaging_.sum(0);

    const Draws draws(0, Purpose::screening);
    std::vector<double> signs(space.size());
    for (std::size_t i = 0; i < signs.size(); ++i) {
        signs[i] = draws.uniform(0, i) < 0.5 ? -1 : 1;
    }
    const at::Tensor rough = to_tensor(signs, {1, space.size()}, options).repeat({cases, 1});
    std::vector<at::Tensor> columns;
    for (const at::Tensor& member : members) {
        const at::Tensor sizes = of(response(rough * member, 1 - member)).nan_to_num(0, 0, 0);
        // Where the answer comes back larger, it shows an instability and not a scale.
        columns.push_back((sizes / sizes.narrow(1, count(columns), 1).clamp_min(1)).mean(0));
    }
    floors_ = 1e-3 * at::stack(columns, 1);
}

at::Tensor FieldScales::of(const at::Tensor& coefficients) const {
    return coefficients.square().mm(averaging_).sqrt();
}

at::Tensor FieldScales::floored(const at::Tensor& sizes) const {
    return sizes.maximum((sizes.unsqueeze(1) * floors_).amax(2));
}

at::Tensor FieldScales::units(const at::Tensor& sizes) const {
    const at::Tensor raised = floored(sizes);
    const at::Tensor known = at::where(raised > 0, raised, raised.amax(1, true));
    return (known.masked_fill(known == 0, 1) * roots_).index_select(1, field_of_);
}

Norm::Norm(const Discretisation& discretisation, std::optional<FieldScales> sizes)
    : squares_(discretisation, discretisation.problem().interior(),
               squares_of(discretisation.problem().fields)),
      sizes_(std::move(sizes)) {}

} // namespace iganet
