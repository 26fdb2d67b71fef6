#include "iganet/precond/fast_diagonalisation.h"

#include <ATen/ops/arange.h>

namespace iganet {
namespace {

bool share_modes(const Problem& problem, const Space& space, const Symbol& a, const Symbol& b) {
    const int first = a.index - field_slot(0);
    const int second = b.index - field_slot(0);
    for (int patch = 0; patch < space.patches(); ++patch) {
        for (int axis = 0; axis < problem.geometry.axes(); ++axis) {
            if (space.free_ranges(patch, first, a.component)[axis] !=
                    space.free_ranges(patch, second, b.component)[axis] ||
                space.linear_constraints(patch, first, axis) !=
                    space.linear_constraints(patch, second, axis)) {
                return false;
            }
        }
    }
    return space.basis(0, first) == space.basis(0, second) &&
           problem.interfaces(first) == problem.interfaces(second);
}

/// Joins the components that a piece couples, where their modes allow it.
std::vector<std::vector<Symbol>> coupled_groups(const BlockSource& source,
                                                const std::vector<Symbol>& components) {
    std::map<Symbol, Symbol> master;
    for (const Symbol& component : components) {
        master[component] = component;
    }
    for (const SampledTerm& term : source.among(components)) {
        const Symbol kept = master[component_of(term.test)];
        const Symbol joined = master[component_of(term.trial)];
        if (kept != joined && share_modes(source.discretisation().problem(),
                                          source.discretisation().space(), kept, joined)) {
            for (auto& [component, own] : master) {
                own = own == joined ? kept : own;
            }
        }
    }
    std::map<Symbol, std::vector<Symbol>> members;
    for (const auto& [component, own] : master) {
        members[own].push_back(component);
    }
    std::vector<std::vector<Symbol>> groups;
    std::ranges::transform(members, std::back_inserter(groups),
                           [](const auto& entry) { return entry.second; });
    return groups;
}

} // namespace

FastDiagonalisation::FastDiagonalisation(const Operator& op, const SharedDofs& shared_dofs,
                                         const Batch& typical, const at::Tensor& coefficients,
                                         const Options& options)
    : op_(&op), shared_dofs_(&shared_dofs), definite_(options.definite) {
    const Problem& problem = op.discretisation().problem();
    const Linearisation jacobian = op.linearise(typical, coefficients);
    const BlockSource source{&op, options.precision, sample_terms(op, jacobian)};
    std::vector<Symbol> components;
    for (int field = 0; field < count(problem.fields); ++field) {
        for (int component = 0; component < problem.fields[field].components; ++component) {
            const Symbol spline{Symbol::Kind::spline, field_slot(field), component};
            if (problem.fields[field].multiplier_of) {
                pressures_.push_back(pressure_block(source, spline));
            } else {
                components.push_back(spline);
            }
        }
    }
    for (const std::vector<Symbol>& group : coupled_groups(source, components)) {
        blocks_.push_back(problem.geometry.time ? evolving_block(source, group)
                                                : steady_block(source, group.front()));
    }
    // A factor that differs from one coefficient to the next would break ties.
    if (problem.geometry.time || !pressures_.empty() ||
        std::ranges::any_of(problem.fields, &Field::needs_c1) ||
        (shared_dofs.empty() && !problem.periodic_pairs.empty())) {
        return;
    }
    if (options.scaling == Scaling::always) {
        scaling_.emplace(source, shared_dofs);
    } else if (options.scaling == Scaling::if_it_helps) {
        try_scaling(source, jacobian);
    }
}

double FastDiagonalisation::trial(const Linearisation& jacobian, const at::Tensor& error,
                                  int steps) const {
    const LinearMap a = [&](const at::Tensor& direction) {
        at::Tensor image = op_->apply(jacobian, direction);
        shared_dofs_->average(image);
        return image;
    };
    const KrylovResult found = definite_ && op_->is_symmetric()
                                   ? conjugate_gradients(a, bind(jacobian), a(error), {steps})
                                   : gcr(a, bind(jacobian), a(error), {steps}, steps);
    return (length(error - found.x) + 1e-6).log10().mean().item<double>();
}

void FastDiagonalisation::try_scaling(const BlockSource& source, const Linearisation& jacobian) {
    const at::Tensor& residual = jacobian.residual;
    const at::Tensor rough =
        at::arange(residual.size(1), at::kDouble).square().sin().to(residual.options());
    at::Tensor error = bind(jacobian)(rough.repeat({residual.size(0), 1}));
    error = error / error.abs().amax(1, true);
    error = error / length(error);
    int steps = 6;
    double plain = trial(jacobian, error, steps);
    // A slow solver shows its rate only later, and makes a longer trial cheap.
    if (plain > -1.3) {
        steps = 16;
        plain = trial(jacobian, error, steps);
    }
    if (plain > -0.5 * steps) {
        scaling_.emplace(source, *shared_dofs_);
        // It costs a little, and where a coefficient jumps within a patch the first steps are
        // worse.
        if (!(trial(jacobian, error, steps) < 1.15 * plain - 0.05)) {
            scaling_.reset();
        }
    }
}

LinearMap FastDiagonalisation::bind(const Linearisation& jacobian) const {
    const auto bound = [&](const std::vector<Block>& blocks) {
        std::vector<BlockInverse> inverses;
        for (const Block& block : blocks) {
            inverses.push_back(block(jacobian.means, definite_));
        }
        return inverses;
    };
    return
        [this, jacobian, first = bound(blocks_), second = bound(pressures_),
         scale = scaling_ ? scaling_->factors(jacobian) : at::Tensor()](const at::Tensor& given) {
            const at::Tensor residual =
                scale.defined() ? given * scale : (shared_dofs_->empty() ? given : given.clone());
            shared_dofs_->project(residual);
            at::Tensor result;
            for (const BlockInverse& inverse : first) {
                inverse(residual, result);
            }
            if (!second.empty()) {
                shared_dofs_->project(result);
                const at::Tensor left = residual - op_->apply(jacobian, result);
                shared_dofs_->project(left);
                for (const BlockInverse& inverse : second) {
                    inverse(left, result);
                }
            }
            shared_dofs_->project(result);
            return scale.defined() ? result.mul_(scale) : result;
        };
}

} // namespace iganet
