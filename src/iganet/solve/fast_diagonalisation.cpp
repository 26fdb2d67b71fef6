#include "iganet/solve/fast_diagonalisation.h"

namespace iganet {
namespace {

bool share_modes(const Space& space, int patch, const Symbol& a, const Symbol& b) {
    const int first = a.index - field_slot(0);
    const int second = b.index - field_slot(0);
    for (int axis = 0; axis < count(space.mesh_in_space(patch)); ++axis) {
        if (space.free_ranges(patch, first, a.component)[axis] !=
                space.free_ranges(patch, second, b.component)[axis] ||
            space.ties(patch, first, axis) != space.ties(patch, second, axis)) {
            return false;
        }
    }
    return space.basis(patch, first) == space.basis(patch, second);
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
        if (kept != joined &&
            share_modes(source.discretisation().space(), source.patch, kept, joined)) {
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

FastDiagonalisation::FastDiagonalisation(const Operator& op, const Batch& typical,
                                         const at::Tensor& coefficients, Precision precision) {
    const Problem& problem = op.discretisation().problem();
    BlockSource source{&op, 0, precision, sample_pieces(op, typical, coefficients)};
    for (; source.patch < count(problem.geometry.patches); ++source.patch) {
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
    }
}

LinearMap FastDiagonalisation::bind(const Operator& op, const Linearisation& jacobian,
                                    bool definite) const {
    const auto bound = [&](const std::vector<Block>& blocks) {
        std::vector<BlockInverse> inverses;
        inverses.reserve(blocks.size());
        for (const Block& block : blocks) {
            inverses.push_back(block(jacobian.means, definite));
        }
        return inverses;
    };
    return [&op, jacobian, first = bound(blocks_),
            second = bound(pressures_)](const at::Tensor& residual) {
        at::Tensor result;
        for (const BlockInverse& inverse : first) {
            inverse(residual, result);
        }
        if (!second.empty()) {
            const at::Tensor left = residual - op.apply(jacobian, result);
            for (const BlockInverse& inverse : second) {
                inverse(left, result);
            }
        }
        return result;
    };
}

} // namespace iganet
