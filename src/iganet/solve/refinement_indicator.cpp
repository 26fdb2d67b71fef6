#include "iganet/solve/refinement_indicator.h"

#include <ATen/ops/arange.h>

namespace iganet {
namespace {

/// A quantity is evaluated for at most so many blocks of elements.
constexpr int max_indicator_blocks = 192;

} // namespace

RefinementIndicator::RefinementIndicator(const Discretisation& own, const Discretisation& finer,
                                         const AxisClasses& classes)
    : finer_(finer), starts_{0}, axes_(own.space().mesh(0).size()),
      field_of_(to_indices(finer.space().field_of_each(), at::kCPU)) {
    const Space& space = finer.space();
    for (int number = 0; number < classes.size(); ++number) {
        const AxisClass::Member& first = classes[number].members.front();
        starts_.push_back(starts_.back() + own.space().mesh(first.patch)[first.axis].elements());
    }
    std::vector<double> volumes(space.size(), 1);
    for (int axis = 0; axis < count(axes_); ++axis) {
        std::vector<std::int64_t> element_of(space.size());
        for (int field = 0; field < count(space.fields()); ++field) {
            for (int patch = 0; patch < space.patches(); ++patch) {
                const std::vector<double> ends = own.space().mesh(patch)[axis].breakpoints();
                const KnotVector& knots = space.basis(patch, field)[axis];
                const std::vector<double> points = knots.greville_points();
                const std::vector<int> shape = shape_of(space.basis(patch, field));
                const int number = classes.number_of(patch, axis);
                for (std::int64_t i = 0; i < space.fields()[field].components * product(shape);
                     ++i) {
                    const int k = unflatten(i, shape)[axis];
                    const auto element =
                        std::upper_bound(ends.begin() + 1, ends.end() - 1, points[k]) -
                        ends.begin() - 1;
                    const std::int64_t position = space.offset(patch, field) + i;
                    element_of[position] = classes.is_flipped(patch, axis)
                                               ? starts_[number + 1] - 1 - element
                                               : starts_[number] + element;
                    volumes[position] *=
                        (knots.knots()[k + knots.degree() + 1] - knots.knots()[k]) /
                        (knots.high() - knots.low());
                }
            }
        }
        axes_[axis].element_of = to_indices(element_of, at::kCPU);
        for (const GroupPtr& group : finer.groups(finer.problem().interior(),
                                                  [&](int patch) { return own.kind_of(patch); })) {
            for (int field = 0; field < count(space.fields()); ++field) {
                const TensorBasis& fine = space.basis(group->region.patch, field);
                TensorBasis mixed = fine;
                mixed[axis] = own.space().basis(group->region.patch, field)[axis];
                axes_[axis].changes.emplace_back(group->fields[field],
                                                 BasisChange(fine, mixed, finer.options()),
                                                 BasisChange(mixed, fine, finer.options()));
            }
        }
    }
    volumes_ = to_tensor(volumes, {-1}, at::kDouble);
}

at::Tensor RefinementIndicator::surplus(const Axis& axis, const at::Tensor& coefficients) const {
    at::Tensor kept;
    for (const auto& [block, there, back] : axis.changes) {
        block.add(kept, finer_.space().size(), back(there(block.take(coefficients))));
    }
    return coefficients - kept;
}

std::vector<RefinementIndicator::Shares>
RefinementIndicator::of_fields(const Solver& finer, const Batch& one,
                               const at::Tensor& coefficients) const {
    const Operator& op = finer.system().op();
    const Linearisation jacobian = op.linearise(one, coefficients);
    const std::int64_t fields = count(finer_.space().fields());
    const at::Tensor sums = at::zeros({2, fields * starts_.back()}, at::kDouble);
    for (const Axis& axis : axes_) {
        const at::Tensor lost = surplus(axis, coefficients);
        const at::Tensor measures = at::cat(
            {on_host(lost * op.apply(jacobian, lost)).abs(), on_host(lost).square() * volumes_});
        sums.index_add_(1, field_of_ * starts_.back() + axis.element_of, measures.nan_to_num(0, 0));
    }
    const at::Tensor by_field = sums.view({2, fields, -1});
    std::vector<Shares> shares;
    std::ranges::transform(
        quotient(by_field, by_field.sum(2, true).expand_as(by_field)).mean(0).unbind(0),
        std::back_inserter(shares), to_vector);
    return shares;
}

std::vector<RefinementIndicator::Shares>
RefinementIndicator::of_quantities(const QuantitySet& finer, const Batch& one,
                                   const at::Tensor& coefficients) const {
    const int width = parts_of(starts_.back(), max_indicator_blocks);
    const at::Tensor whole = finer(one, coefficients);
    std::vector<at::Tensor> surpluses;
    surpluses.reserve(axes_.size());
    for (const Axis& axis : axes_) {
        surpluses.push_back(surplus(axis, coefficients));
    }
    std::vector<at::Tensor> changes;
    for (const at::Tensor& blocks :
         at::arange(parts_of(starts_.back(), width)).split(finer_.cases_at_once())) {
        at::Tensor without = coefficients;
        for (int axis = 0; axis < count(axes_); ++axis) {
            without = without - surpluses[axis] * (axes_[axis].element_of.div(width, "floor") ==
                                                   blocks.unsqueeze(1))
                                                      .to(coefficients.device());
        }
        changes.push_back(
            finer(finer_.batch(one.parameters.expand({blocks.size(0), -1})), without) - whole);
    }
    const at::Tensor by_element =
        (at::cat(changes).abs().nan_to_num(0, 0) / width).repeat_interleave(width, 0);
    std::vector<Shares> shares;
    std::ranges::transform(by_element.narrow(0, 0, starts_.back()).unbind(1),
                           std::back_inserter(shares), to_vector);
    return shares;
}

} // namespace iganet
