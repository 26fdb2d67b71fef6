#include "iganet/precond/patch_bases.h"

#include <numeric>

namespace iganet {
namespace {

/// A row is linearly dependent once elimination has left this share of its diagonal entry.
constexpr double constraint_pivot_tolerance = 1e-12;
/// Stands for the largest energy of a mode's parts where all are zero.
constexpr double negligible_energy = 1e-300;
/// A part's energy counts as at least this share of the largest, so that it has an inverse.
constexpr double min_part_energy_share = 1e-8;

/// One entry of a linear constraint on the coefficients of a mode's parts. Condition 0 says that
/// the mode is 1 on its face, edge or vertex; the others, that it is continuous.
struct Link {
    std::int64_t mode;
    std::int64_t part;
    std::int64_t condition;
    double factor;
};

/// Solves S x = the last unit vector up to a factor, for a positive semi-definite S whose other
/// rows may be linearly dependent. It overwrites S.
std::vector<double> solve_for_last(std::vector<double>& matrix, int size) {
    const auto entry = [&](int row, int column) -> double& { return matrix[row * size + column]; };
    std::vector<double> original(size);
    for (int i = 0; i < size; ++i) {
        original[i] = entry(i, i);
    }
    const auto counts = [&](int i) {
        return entry(i, i) > constraint_pivot_tolerance * original[i];
    };
    for (int pivot = 0; pivot < size; ++pivot) {
        for (int row = pivot + 1; row < size && counts(pivot); ++row) {
            const double factor = entry(pivot, row) / entry(pivot, pivot);
            for (int column = row; column < size && factor != 0; ++column) {
                entry(row, column) -= factor * entry(pivot, column);
            }
        }
    }
    // Only the direction matters.
    std::vector<double> x(size);
    x.back() = 1;
    for (int row = size - 2; row >= 0; --row) {
        for (int column = row + 1; column < size && counts(row); ++column) {
            x[row] -= entry(row, column) * x[column] / entry(row, row);
        }
    }
    return x;
}

/// Minimises sum_p energies[p] shares[p]^2 under the constraints, by Lagrange multipliers. `links`
/// are those of one mode, sorted by part.
void share_out_mode(std::span<const Link> links, std::span<const double> energies,
                    std::vector<double>& shares) {
    std::vector<std::int64_t> conditions;
    double largest = negligible_energy;
    for (const Link& link : links) {
        conditions.push_back(link.condition);
        largest = std::fmax(largest, energies[link.part]);
    }
    std::ranges::sort(conditions, std::greater());
    conditions.erase(std::ranges::unique(conditions).begin(), conditions.end());
    const int size = count(conditions);
    const auto row_of = [&](const Link& link) {
        return std::ranges::lower_bound(conditions, link.condition, std::greater()) -
               conditions.begin();
    };
    const auto inverse_energy = [&](const Link& link) {
        return 1 / std::fmax(energies[link.part] / largest, min_part_energy_share);
    };
    std::vector<double> matrix(size * size);
    for (std::size_t first = 0, i = 0; i < links.size(); ++i) {
        first = links[i].part == links[first].part ? first : i;
        for (std::size_t j = first; j < links.size() && links[j].part == links[i].part; ++j) {
            matrix[row_of(links[i]) * size + row_of(links[j])] +=
                links[i].factor * links[j].factor * inverse_energy(links[i]);
        }
    }
    const std::vector<double> multipliers = solve_for_last(matrix, size);
    for (const Link& link : links) {
        shares[link.part] += link.factor * multipliers[row_of(link)] * inverse_energy(link);
    }
}

void add_continuity(const PatchBases& all, std::vector<Link>& links) {
    std::int64_t condition = 0;
    const auto add_line = [&](const Side& side, std::int64_t outermost, double sign) {
        const AxisBasis& basis = *all.bases[side.patch][side.axis];
        const std::int64_t stride = stride_of(all.part_shapes[side.patch], side.axis);
        for (int k = 0; k < basis.enrichments(side.high); ++k) {
            const std::int64_t part =
                all.part_starts[side.patch] + outermost + (side.high ? -k : k) * stride;
            if (all.mode_of_part[part] >= 0) {
                links.push_back({all.mode_of_part[part], part, condition,
                                 sign * basis.end_value(side.high ? basis.size() - 1 - k : k)});
            }
        }
    };
    for (const Interface& interface : all.interfaces) {
        for (const auto& [here, there] :
             matching_entries(interface, all.part_shapes[interface.first.patch],
                              all.part_shapes[interface.second.patch])) {
            ++condition;
            add_line(interface.first, here, 1);
            add_line(interface.second, there, -1);
        }
    }
}

} // namespace

PatchBases::PatchBases(const Discretisation& discretisation, const Symbol& component,
                       const std::vector<SampledTerm>& terms, bool share_bases) {
    const Space& space = discretisation.space();
    const int field = component.index - field_slot(0);
    interfaces = discretisation.problem().interfaces(field);
    jumps = std::ranges::any_of(discretisation.problem().in_contact,
                                [&](const auto& entry) { return entry.second == field; });
    weights = weights_of_patches(discretisation, field, terms);
    bases = axis_bases_of_patches(discretisation.problem(), component, weights, share_bases);
    function_shapes = space.shapes_in_space(field);
    function_starts = starts_of(function_shapes);

    const std::vector<std::int64_t> masters = master_dofs(function_shapes, interfaces);
    std::vector<bool> prescribed(masters.size());
    for (const Side& side : discretisation.problem().geometry.all_sides()) {
        if (discretisation.problem().is_prescribed(side, field, component.component)) {
            for (const std::int64_t entry : entries_on(side, function_shapes[side.patch])) {
                prescribed[masters[function_starts[side.patch] + entry]] = true;
            }
        }
    }
    for (std::int64_t slot = 0; slot < std::ssize(masters); ++slot) {
        mode_of_slot.push_back(masters[slot] < slot ? mode_of_slot[masters[slot]]
                                                    : (prescribed[slot] ? -1 : modes++));
    }
    for (int patch = 0; patch < patches(); ++patch) {
        std::vector<int>& shape = part_shapes.emplace_back();
        std::ranges::transform(bases[patch], std::back_inserter(shape), &AxisBasis::size);
        for (std::int64_t part = 0; part < product(shape); ++part) {
            auto index = unflatten(part, shape);
            for (int axis = 0; axis < count(shape); ++axis) {
                index[axis] = bases[patch][axis]->slot(index[axis]);
            }
            mode_of_part.push_back(mode_at(patch, index));
        }
    }
    part_starts = starts_of(part_shapes);
}

std::int64_t PatchBases::mode_at(int patch, const std::array<int, max_axes>& slots) const {
    std::int64_t flat = 0;
    for (int axis = count(function_shapes[patch]) - 1; axis >= 0; --axis) {
        flat = flat * function_shapes[patch][axis] + slots[axis];
    }
    return mode_of_slot[function_starts[patch] + flat];
}

std::vector<double> PatchBases::harmonic_coefficients(std::span<const double> energies) const {
    std::vector<double> shares(parts());
    std::vector<Link> links;
    add_continuity(*this, links);
    for (int patch = 0; patch < patches(); ++patch) {
        for (std::int64_t part = part_starts[patch]; part < part_starts[patch + 1]; ++part) {
            const auto index = unflatten(part - part_starts[patch], part_shapes[patch]);
            bool is_inner = true;
            double value = 1;
            for (int axis = 0; axis < count(bases[patch]); ++axis) {
                is_inner = is_inner && !bases[patch][axis]->is_enrichment(index[axis]);
                value *= bases[patch][axis]->end_value(index[axis]);
            }
            // All patches have the same value there, so their sum may be fixed in place of one.
            if (mode_of_part[part] >= 0 && !is_inner) {
                links.push_back({mode_of_part[part], part, 0, value});
            }
            shares[part] = is_inner ? 1 : 0;
        }
    }
    std::ranges::sort(links, {}, [](const Link& link) {
        return std::tuple(link.mode, link.part, link.condition);
    });
    for (auto first = links.begin(); first != links.end();) {
        const auto last = std::find_if(first, links.end(),
                                       [&](const Link& link) { return link.mode != first->mode; });
        share_out_mode({first, last}, energies, shares);
        first = last;
    }
    std::vector<double> masses(modes);
    for (std::int64_t part = 0; part < parts(); ++part) {
        if (mode_of_part[part] >= 0) {
            masses[mode_of_part[part]] += shares[part] * shares[part];
        }
    }
    for (std::int64_t part = 0; part < parts(); ++part) {
        shares[part] =
            mode_of_part[part] < 0 ? 0 : shares[part] / std::sqrt(masses[mode_of_part[part]]);
    }
    return shares;
}

} // namespace iganet
