#include "iganet/solve/fast_diagonalisation.h"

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
                space.ties(patch, first, axis) != space.ties(patch, second, axis)) {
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
    std::map<Symbol, Symbol> leader;
    for (const Symbol& component : components) {
        leader[component] = component;
    }
    for (const SampledPiece& piece : source.among(components)) {
        const Symbol kept = leader[component_of(piece.test)];
        const Symbol joined = leader[component_of(piece.trial)];
        if (kept != joined && share_modes(source.discretisation().problem(),
                                          source.discretisation().space(), kept, joined)) {
            for (auto& [component, own] : leader) {
                own = own == joined ? kept : own;
            }
        }
    }
    std::map<Symbol, std::vector<Symbol>> members;
    for (const auto& [component, own] : leader) {
        members[own].push_back(component);
    }
    std::vector<std::vector<Symbol>> groups;
    std::ranges::transform(members, std::back_inserter(groups),
                           [](const auto& entry) { return entry.second; });
    return groups;
}

} // namespace

FastDiagonalisation::FastDiagonalisation(const Operator& op, const Joints& joints,
                                         const Batch& typical, const at::Tensor& coefficients,
                                         const Options& options)
    : op_(&op), joints_(&joints), definite_(options.definite) {
    const Problem& problem = op.discretisation().problem();
    const Linearisation jacobian = op.linearise(typical, coefficients);
    const BlockSource source{&op, options.precision, sample_pieces(op, jacobian)};
    std::vector<Symbol> components;
    for (int field = 0; field < count(problem.fields); ++field) {
        for (int component = 0; component < problem.fields[field].components; ++component) {
            const Symbol spline{Symbol::Kind::spline, field_slot(field), component};
            if (problem.fields[field].restrains) {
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
        std::ranges::any_of(problem.fields, &Field::needs_slopes) ||
        (joints.empty() && !problem.seams.empty())) {
        return;
    }
    if (options.scaling == Scaling::always) {
        scaling_.emplace(source, joints);
    } else if (options.scaling == Scaling::if_it_helps) {
        try_scaling(source, jacobian);
    }
}

double FastDiagonalisation::trial(const Linearisation& jacobian, const at::Tensor& error,
                                  int steps) const {
    const LinearMap a = [&](const at::Tensor& direction) {
        at::Tensor image = op_->apply(jacobian, direction);
        joints_->average(image);
        return image;
    };
    const KrylovResult found =
        definite_ && op_->is_symmetric()
            ? conjugate_gradients(a, bind(jacobian), a(error), {steps})
            : conjugate_residuals(a, bind(jacobian), a(error), {steps}, steps);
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
        scaling_.emplace(source, *joints_);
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
                scale.defined() ? given * scale : (joints_->empty() ? given : given.clone());
            joints_->confine(residual);
            at::Tensor result;
            for (const BlockInverse& inverse : first) {
                inverse(residual, result);
            }
            if (!second.empty()) {
                joints_->confine(result);
                const at::Tensor left = residual - op_->apply(jacobian, result);
                joints_->confine(left);
                for (const BlockInverse& inverse : second) {
                    inverse(left, result);
                }
            }
            joints_->confine(result);
            return scale.defined() ? result.mul_(scale) : result;
        };
}

} // namespace iganet
