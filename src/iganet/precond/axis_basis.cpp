#include "iganet/precond/axis_basis.h"

#include <numbers>

#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_eigh.h>

namespace iganet {
namespace {

/// The least positive shift of the harmonic extensions, and the ratio of each to the last.
/// Frequencies a factor 10 apart represent all between them to a few percent in energy.
constexpr int min_extension_shift = 250;
constexpr int extension_shift_ratio = 100;
/// One more shift lies this many times above the highest eigenvalue.
constexpr double top_shift_factor = 1e3;
/// Below this eigenvalue of their Gram matrix, normalised extensions are linearly dependent.
constexpr double extension_rank_tolerance = 1e-11;
/// The harmonic extension of a mode decays over a third of its half wavelength.
constexpr int decays_per_half_wavelength = 3;
/// The most modes of an axis that count as coupling two interfaces.
constexpr double max_coupling_modes = 64;

/// Up to so many interior functions span too few frequencies for a lean basis to need more than one
/// shift, which lies this factor above their geometric mean.
constexpr int max_lean_functions = 3;
constexpr double lean_shift_factor = 1.5;

/// Even and odd eigenfunctions, added and subtracted so that column k mirrors the k-th from the
/// end.
at::Tensor mirrored_pairs(const at::Tensor& stiffness, const at::Tensor& mass,
                          const at::Tensor& inner) {
    const std::int64_t pairs = inner.size(1) / 2;
    const at::Tensor even =
        eigenfunctions(stiffness, mass, (inner + inner.flip(1)).slice(1, 0, inner.size(1) - pairs));
    const at::Tensor odd =
        eigenfunctions(stiffness, mass, (inner - inner.flip(1)).slice(1, 0, pairs));
    const at::Tensor left = (even.slice(1, 0, pairs) + odd) / std::numbers::sqrt2;
    return at::cat({left, even.slice(1, pairs), left.flip({0, 1})}, 1);
}

/// The enrichment functions [function, enrichment] of the B-spline `end`, and its discrete harmonic
/// extension. They span the extensions u that solve (K + s M) u = 0
/// in the interior, for a few shifts s that stand for the eigenvalues of the other axes.
std::pair<at::Tensor, at::Tensor> enrichments_of(const at::Tensor& stiffness,
                                                 const at::Tensor& mass, const at::Tensor& modes,
                                                 const at::Tensor& end, bool is_lean) {
    const at::Tensor eigenvalues = diagonal_in(modes, stiffness).unsqueeze(1);
    const double highest = modes.size(1) == 0 ? 1 : eigenvalues.max().item<double>();
    std::vector<double> shifts = {0, top_shift_factor * highest};
    for (int power = 0; min_extension_shift * std::pow(extension_shift_ratio, power) < highest;
         ++power) {
        shifts.push_back(min_extension_shift * std::pow(extension_shift_ratio, power));
    }
    const bool has_one = is_lean && modes.size(1) > 0 && modes.size(1) <= max_lean_functions;
    if (has_one) {
        shifts = {0, lean_shift_factor * std::sqrt(highest * eigenvalues.min().item<double>())};
    }
    const at::Tensor shift = to_tensor(shifts, {1, -1}, at::kDouble);
    const at::Tensor extensions =
        end - modes.mm((modes.t().mm(stiffness.mm(end)) + modes.t().mm(mass.mm(end)) * shift) /
                       (eigenvalues + shift));
    const at::Tensor unit = extensions / diagonal_in(extensions, mass).sqrt();
    if (has_one) {
        return {unit.slice(1, 1), extensions.select(1, 0)};
    }
    const auto [sizes, eigenvectors] = at::linalg_eigh(unit.t().mm(mass).mm(unit));
    const auto dependent = (sizes < extension_rank_tolerance).sum().item<std::int64_t>();
    const at::Tensor enrichments = eigenfunctions(
        stiffness, mass, unit.mm((eigenvectors / sizes.abs().sqrt()).slice(1, dependent)));
    return {enrichments, extensions.select(1, 0)};
}

/// What all axes of a class have at one of its ends.
AxisBasis::End end_of(const AxisClass& axes, bool high, const Problem& problem,
                      const Symbol& component, const std::set<Side>& joined,
                      const std::vector<std::vector<AxisWeights>>& weights) {
    bool natural = true;
    bool dirichlet = true;
    for (const auto& [patch, axis, flipped] : axes.members) {
        for (const bool other : {false, axes.mirrored}) {
            const Side side{patch, axis, (high != flipped) != other};
            const bool prescribed =
                problem.is_prescribed(side, component.index - field_slot(0), component.component);
            dirichlet = dirichlet && prescribed;
            natural = natural && !prescribed && !joined.contains(side) &&
                      weights[patch][axis].robin_coefficients()[side.high ? 1 : 0] == 0;
        }
    }
    return natural ? AxisBasis::End::natural
                   : (dirichlet ? AxisBasis::End::dirichlet : AxisBasis::End::extended);
}

/// The harmonic extension of a mode couples the two interfaces of a patch that is thinner than the
/// length over which it decays.
int low_modes_of(const AxisClass& axes, const std::set<Side>& joined,
                 const std::vector<std::vector<AxisWeights>>& weights) {
    double slenderness = 0;
    for (const auto& [patch, axis, flipped] : axes.members) {
        for (int other = 0; other < count(weights[patch]); ++other) {
            if (other != axis && joined.contains({patch, other, false}) &&
                joined.contains({patch, other, true})) {
                slenderness =
                    std::fmax(slenderness, std::sqrt(weights[patch][other].stiffness_factor() /
                                                     weights[patch][axis].stiffness_factor()));
            }
        }
    }
    return static_cast<int>(std::min(slenderness / decays_per_half_wavelength, max_coupling_modes));
}

} // namespace

AxisBasis::AxisBasis(at::Tensor stiffness, at::Tensor mass, const std::array<End, 2>& ends,
                     bool mirrored, int low_modes, bool is_lean)
    : low_modes_(low_modes) {
    if (mirrored) {
        stiffness = (stiffness + stiffness.flip({0, 1})) / 2;
        mass = (mass + mass.flip({0, 1})) / 2;
    }
    const auto functions = static_cast<int>(mass.size(0));
    const at::Tensor all = at::eye(functions, at::kDouble);
    const int first = ends[0] == End::natural ? 0 : 1;
    const int inner = functions - first - (ends[1] == End::natural ? 0 : 1);
    const at::Tensor modes = eigenfunctions(stiffness, mass, all.narrow(1, first, inner));
    std::array<std::pair<at::Tensor, at::Tensor>, 2> enrichments;
    for (int end = 0; end < 2; ++end) {
        enrichments[end] =
            ends[end] == End::extended
                ? enrichments_of(stiffness, mass, modes, all.narrow(1, -end, 1), is_lean)
                : std::pair(all.narrow(1, 0, 0), at::zeros({0}, at::kDouble));
    }
    if (mirrored) {
        enrichments[1] = {enrichments[0].first.flip(0), enrichments[0].second.flip(0)};
    }
    const at::Tensor& low = enrichments[0].first;
    const at::Tensor& high = enrichments[1].first;
    columns_ = at::cat(
        {low, mirrored ? mirrored_pairs(stiffness, mass, all.narrow(1, first, inner)) : modes,
         high.flip(1)},
        1);
    enrichments_ = {static_cast<int>(low.size(1)), static_cast<int>(high.size(1))};
    const at::Tensor ones = at::ones({inner}, at::kDouble);
    end_values_ = to_vector(at::cat({low[0], ones, high[-1].flip(0)}));
    columns_ = columns_.contiguous();
    const int last = count(end_values_) - 1;
    for (int end = 0; end < 2; ++end) {
        const auto& [own, extension] = enrichments[end];
        const auto add = [&](const at::Tensor& shares, int column, int step) {
            for (const double share : to_vector(shares)) {
                harmonic_[end].emplace_back(std::exchange(column, column + step), share);
            }
        };
        if (own.size(1) == 1) {
            // A single one leaves a rest in the interior.
            const at::Tensor share = extension[-end] / own[-end];
            add(share, end * last, 0);
            add(columns_.narrow(1, enrichments_[0], inner)
                    .t()
                    .mv(mass.mv(extension - own.mv(share))),
                enrichments_[0], 1);
        } else if (own.size(1) > 1) {
            add(own.t().mv(mass.mv(extension)), end * last, 1 - 2 * end);
        }
    }
    slots_.assign(enrichments_[0], 0);
    ranks_.assign(enrichments_[0], 0);
    for (int k = 0; k < inner; ++k) {
        slots_.push_back(first + k);
        ranks_.push_back(mirrored ? 2 * std::min(k, inner - 1 - k) : k);
    }
    slots_.insert(slots_.end(), enrichments_[1], functions - 1);
    ranks_.resize(slots_.size());
    // Where both ends are open, the lowest eigenfunction is the constant, which is always wanted.
    for (int& rank : ranks_) {
        rank -= inner == functions ? 1 : 0;
    }
}

AxisBasis AxisBasis::flipped() const {
    AxisBasis result = *this;
    result.columns_ = columns_.flip({0, 1});
    std::ranges::reverse(result.enrichments_);
    std::ranges::reverse(result.slots_);
    std::ranges::reverse(result.end_values_);
    std::ranges::reverse(result.harmonic_);
    for (auto& shares : result.harmonic_) {
        for (auto& [column, share] : shares) {
            column = size() - 1 - column;
        }
    }
    std::ranges::reverse(result.ranks_);
    for (int& slot : result.slots_) {
        slot = static_cast<int>(columns_.size(0)) - 1 - slot;
    }
    return result;
}

std::vector<AxisBasis::Smooth> AxisBasis::smoothest(int eigenfunctions) const {
    std::vector<Smooth> result;
    for (int column = 0; column < size(); ++column) {
        if (!is_enrichment(column)) {
            if (ranks_[column] < eigenfunctions) {
                result.push_back({slots_[column], true, {{column, 1}}});
            }
        } else if (result.empty() || result.back().slot != slots_[column]) {
            result.push_back({slots_[column], false, harmonic_[column < enrichments_[0] ? 0 : 1]});
        }
    }
    return result;
}

std::vector<std::vector<AxisBasisPtr>>
axis_bases_of_patches(const Problem& problem, const Symbol& component,
                      const std::vector<std::vector<AxisWeights>>& weights, bool share_bases) {
    std::set<Side> joined;
    for (const Interface& interface : problem.interfaces(component.index - field_slot(0))) {
        joined.insert({interface.first, interface.second});
    }
    std::vector bases(weights.size(), std::vector<AxisBasisPtr>(problem.geometry.axes()));
    using Key = std::tuple<KnotVector, std::array<AxisBasis::End, 2>, bool, int>;
    std::map<Key, std::array<AxisBasisPtr, 2>> known;
    for (const AxisClass& axes : problem.axis_classes()) {
        const AxisClass::Member& first = axes.members.front();
        if (first.axis == problem.geometry.time_axis()) {
            continue;
        }
        const std::array ends = {end_of(axes, false, problem, component, joined, weights),
                                 end_of(axes, true, problem, component, joined, weights)};
        const int low_modes = low_modes_of(axes, joined, weights);
        auto& both_ways =
            known[{weights[first.patch][first.axis].knots().mapped(0, 1, first.flipped), ends,
                   axes.mirrored, low_modes}];
        if (!share_bases || !both_ways[0]) {
            std::vector<at::Tensor> matrices;
            for (const auto& [patch, axis, flipped] :
                 std::span(axes.members).first(share_bases ? 1 : axes.members.size())) {
                const AxisWeights own =
                    share_bases ? weights[patch][axis].unweighted() : weights[patch][axis];
                const at::Tensor both =
                    at::stack({own.stiffness() * own.length() * own.length(), own.mass()});
                matrices.push_back(flipped ? both.flip({1, 2}) : both);
            }
            const at::Tensor mean = at::stack(matrices).mean(0);
            const AxisBasis basis(mean[0], mean[1], ends, axes.mirrored, low_modes, share_bases);
            both_ways = {std::make_shared<const AxisBasis>(basis),
                         std::make_shared<const AxisBasis>(basis.flipped())};
        }
        for (const auto& [patch, axis, flipped] : axes.members) {
            bases[patch][axis] = both_ways.at(flipped ? 1 : 0);
        }
    }
    return bases;
}

} // namespace iganet
