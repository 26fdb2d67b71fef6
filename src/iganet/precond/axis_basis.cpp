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

/// The enrichment functions [function, enrichment] of the B-spline `end`, and the coefficients in
/// them of its discrete harmonic extension. They span the extensions u that solve (K + s M) u = 0
/// in the interior, for a few shifts s that stand for the eigenvalues of the other axes.
std::pair<at::Tensor, at::Tensor> enrichments_of(const at::Tensor& stiffness,
                                                 const at::Tensor& mass, const at::Tensor& modes,
                                                 const at::Tensor& end) {
    const at::Tensor eigenvalues = diagonal_in(modes, stiffness).unsqueeze(1);
    const double highest = modes.size(1) == 0 ? 1 : eigenvalues.max().item<double>();
    std::vector<double> shifts = {0, top_shift_factor * highest};
    for (int power = 0; min_extension_shift * std::pow(extension_shift_ratio, power) < highest;
         ++power) {
        shifts.push_back(min_extension_shift * std::pow(extension_shift_ratio, power));
    }
    const at::Tensor shift = to_tensor(shifts, {1, -1}, at::kDouble);
    const at::Tensor extensions =
        end - modes.mm((modes.t().mm(stiffness.mm(end)) + modes.t().mm(mass.mm(end)) * shift) /
                       (eigenvalues + shift));
    const at::Tensor unit = extensions / diagonal_in(extensions, mass).sqrt();
    const auto [sizes, eigenvectors] = at::linalg_eigh(unit.t().mm(mass).mm(unit));
    const auto dependent = (sizes < extension_rank_tolerance).sum().item<std::int64_t>();
    const at::Tensor enrichments = eigenfunctions(
        stiffness, mass, unit.mm((eigenvectors / sizes.abs().sqrt()).slice(1, dependent)));
    return {enrichments, enrichments.t().mv(mass.mv(extensions.select(1, 0)))};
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
                     bool mirrored, int low_modes)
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
        enrichments[end] = ends[end] == End::extended
                               ? enrichments_of(stiffness, mass, modes, all.narrow(1, -end, 1))
                               : std::pair(all.narrow(1, 0, 0), at::zeros({0}, at::kDouble));
    }
    if (mirrored) {
        enrichments[1] = {enrichments[0].first.flip(0), enrichments[0].second};
    }
    const auto& [low, low_shares] = enrichments[0];
    const auto& [high, high_shares] = enrichments[1];
    columns_ = at::cat(
        {low, mirrored ? mirrored_pairs(stiffness, mass, all.narrow(1, first, inner)) : modes,
         high.flip(1)},
        1);
    enrichments_ = {static_cast<int>(low.size(1)), static_cast<int>(high.size(1))};
    const at::Tensor ones = at::ones({inner}, at::kDouble);
    end_values_ = to_vector(at::cat({low[0], ones, high[-1].flip(0)}));
    harmonic_coefficients_ = to_vector(at::cat({low_shares, ones, high_shares.flip(0)}));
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
    std::ranges::reverse(result.harmonic_coefficients_);
    std::ranges::reverse(result.ranks_);
    for (int& slot : result.slots_) {
        slot = static_cast<int>(columns_.size(0)) - 1 - slot;
    }
    return result;
}

std::vector<AxisBasis::Smooth> AxisBasis::smoothest(int eigenfunctions) const {
    std::vector<Smooth> result;
    for (int column = 0; column < size(); ++column) {
        if (is_enrichment(column) || ranks_[column] < eigenfunctions) {
            if (result.empty() || result.back().slot != slots_[column]) {
                result.push_back({slots_[column], !is_enrichment(column)});
            }
            result.back().shares.emplace_back(column, harmonic_coefficients_[column]);
        }
    }
    return result;
}

std::vector<std::vector<AxisBasis>>
axis_bases_of_patches(const Problem& problem, const Symbol& component,
                      const std::vector<std::vector<AxisWeights>>& weights) {
    std::set<Side> joined;
    for (const Interface& interface : problem.interfaces(component.index - field_slot(0))) {
        joined.insert({interface.first, interface.second});
    }
    std::map<std::pair<int, int>, AxisBasis> by_axis;
    for (const AxisClass& axes : problem.axis_classes()) {
        if (axes.members.front().axis == problem.geometry.time_axis()) {
            continue;
        }
        std::vector<at::Tensor> matrices;
        for (const auto& [patch, axis, flipped] : axes.members) {
            const AxisWeights& own = weights[patch][axis];
            const at::Tensor both =
                at::stack({own.stiffness() * own.length() * own.length(), own.mass()});
            matrices.push_back(flipped ? both.flip({1, 2}) : both);
        }
        const at::Tensor mean = at::stack(matrices).mean(0);
        const AxisBasis basis(mean[0], mean[1],
                              {end_of(axes, false, problem, component, joined, weights),
                               end_of(axes, true, problem, component, joined, weights)},
                              axes.mirrored, low_modes_of(axes, joined, weights));
        for (const auto& [patch, axis, flipped] : axes.members) {
            by_axis.emplace(std::pair(patch, axis), flipped ? basis.flipped() : basis);
        }
    }
    std::vector<std::vector<AxisBasis>> bases(weights.size());
    for (auto& [place, basis] : by_axis) {
        bases[place.first].push_back(std::move(basis));
    }
    return bases;
}

} // namespace iganet
