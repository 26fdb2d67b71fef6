#include "iganet/train/loss.h"

#include "iganet/base/error.h"
#include "iganet/operator/collocation.h"

namespace iganet {
namespace {

/// |c - c+| / |c+|, where c+ is c after some Krylov steps and counts as fixed.
Loss correction_loss(const Solver& solver) {
    return [&solver](const Batch& batch, const at::Tensor& coefficients, int steps) -> LossValues {
        at::Tensor correction = solver.correction(batch, coefficients, steps);
        at::Tensor better = coefficients + correction;
        at::Tensor units;
        if (const auto& sizes = solver.field_scales()) {
            units = sizes->units(sizes->of(better).maximum(sizes->of(correction)));
            correction = correction / units;
            better = better / units;
        }
        const at::Tensor distance = length(correction);
        // A wild early prediction must not dominate its batch.
        const at::Tensor size = length(better).maximum(distance);
        const at::Tensor gradient =
            correction * (distance * size).reciprocal_().neg_().masked_fill_(distance == 0, 0);
        return {quotient(distance, size), units.defined() ? gradient / units : gradient};
    };
}

/// The energy above that of the spread data, over roughly twice the most that it can fall. It is
/// the integral of the residual along the straight way there.
Loss energy_loss(const Solver& solver) {
    const Rule rule = gauss_rule(KnotVector::uniform(1, 1), 3);
    return [&solver, rule](const Batch& batch, const at::Tensor& coefficients, int) -> LossValues {
        const at::Tensor data = solver.spread_data(batch);
        const Linearisation first = solver.op().linearise(batch, data);
        const at::Tensor scale =
            (first.residual * solver.preconditioner_at(first)(first.residual)).sum(1, true);
        const at::Tensor residual = solver.op().linearise(batch, coefficients).residual;
        at::Tensor mean =
            solver.is_linear() ? (first.residual + residual) / 2 : at::zeros_like(residual);
        for (int i = 0; i < count(rule.points) && !solver.is_linear(); ++i) {
            mean += rule.weights[i] *
                    solver.op().linearise(batch, data.lerp(coefficients, rule.points[i])).residual;
        }
        return {quotient((mean * (coefficients - data)).sum(1, true), scale),
                quotient(residual, scale)};
    };
}

void require_energy(const Discretisation& discretisation, bool may_be_indefinite) {
    const Problem& problem = discretisation.problem();
    const std::vector<double> middle = middle_case(problem.parameters);
    const bool symmetric = std::ranges::all_of(problem.forms, [&](const auto& entry) {
        return seems_symmetric(linearise(entry.second), middle);
    });
    if (!symmetric || std::ranges::any_of(problem.fields, [](const Field& field) {
            return field.multiplier_of.has_value();
        })) {
        throw InputError("this problem has no energy to minimise, as its terms are not symmetric "
                         "or it has a pressure");
    }
    if (may_be_indefinite && problem.is_linear()) {
        throw InputError("the energy of this problem may have no minimum; its terms must be "
                         "positive, as in -lap(u) + u");
    }
}

/// Over its value at the spread data.
Loss collocation_loss(const Solver& solver) {
    return [&solver, residual = Collocation(solver.discretisation())](
               const Batch& batch, const at::Tensor& coefficients, int) -> LossValues {
        const at::Tensor scale = residual(batch, solver.spread_data(batch)).value;
        const Collocation::Values values = residual(batch, coefficients);
        return {quotient(values.value, scale), quotient(values.gradient, scale)};
    };
}

} // namespace

const std::map<std::string, LossType>& loss_types() {
    static const std::map<std::string, LossType> types = {
        {"correction", {.make = correction_loss, .takes_steps = true}},
        {"energy", {energy_loss, require_energy}},
        {"collocation", {collocation_loss, [](const Discretisation& given, bool) {
                             require_collocation(given.problem(), given.space());
                         }}}};
    return types;
}

void require_loss(const std::string& name, const Discretisation& discretisation,
                  bool may_be_indefinite) {
    if (const auto require = loss_types().at(name).require) {
        at_place("training.loss", [&] { require(discretisation, may_be_indefinite); });
    }
}

} // namespace iganet
