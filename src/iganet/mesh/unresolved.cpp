#include <fmt/format.h>

#include "iganet/base/option_names.h"
#include "iganet/mesh/features.h"
#include "iganet/mesh/fit.h"

namespace iganet {
namespace {

/// A smaller jump bends the solution too little for a warning.
constexpr double min_warned_contrast = 0.05;
/// A cell that holds a jump may be this share of the piece beside it, for a total to 0.1%.
constexpr double max_jump_cell_share = 0.02;

/// What is wrong, and where.
using Fault = std::optional<std::pair<std::string, Point>>;

constexpr const char* smoothed_jump =
    "jumps inside elements{0}, where the spline cannot follow it, so results converge slowly, "
    "gradients near it are wrong, and {1} may understate that. Let patches meet there";
constexpr const char* unfelt_layer =
    "has a layer that is thinner than the elements and follows none of their lines{0}. The "
    "solution "
    "may not feel it at all, and {1} cannot show that. Give the layer patches of its own";
constexpr const char* missed_jump = "jumps between the points of the quadrature{0}, so its total "
                                    "may be wrong; {1} shows how much that matters";
constexpr const char* narrow_feature = "has a feature that is narrower than the elements{0}, so "
                                       "values near it may be further off than {1} says";

/// How often a knot at the line repeats.
int repeats_at(const KnotVector& axis, const SwitchLine& line) {
    return static_cast<int>(std::ranges::upper_bound(axis.knots(), line.at + line.slack) -
                            std::ranges::lower_bound(axis.knots(), line.at - line.slack));
}

Fault fault_of(const DataTerm& term, const Sighting& sighting, const Problem& problem,
               const TensorBasis& mesh, const TensorBasis& cells) {
    const bool judges_space = !problem.resolution.is_verified;
    const bool is_coefficient = term.role == DataTerm::Role::coefficient;
    const bool bends = is_coefficient || (term.role != DataTerm::Role::source && judges_space);
    const auto& thin = sighting.thin_cut;
    if (const auto place = thin && is_too_narrow(*thin, mesh[thin->axis]) ? thin->physical
                                                                          : sighting.too_intricate;
        place) {
        return std::pair(is_coefficient ? unfelt_layer : narrow_feature, *place);
    }
    for (const SwitchLine& line : sighting.lines) {
        const KnotVector& axis = cells[line.axis];
        double gap = std::min(line.at - axis.low(), axis.high() - line.at);
        for (const SwitchLine& other : sighting.lines) {
            gap = other.axis == line.axis && &other != &line
                      ? std::min(gap, std::abs(other.at - line.at))
                      : gap;
        }
        const Interval place = Interval::at(line.at);
        if (line.contrast < min_warned_contrast) {
            continue;
        }
        const bool is_followed =
            repeats_at(mesh[line.axis], line) > 0 ||
            longest_element(mesh[line.axis], place) < max_jump_cell_share * gap;
        if (bends && !is_followed) {
            return std::pair(smoothed_jump, line.physical);
        }
        if (repeats_at(axis, line) == 0 &&
            longest_element(axis, place) > max_jump_cell_share * gap) {
            return std::pair(missed_jump, line.physical);
        }
    }
    if (bends && sighting.cut_contrast >= min_warned_contrast) {
        return std::pair(smoothed_jump, sighting.cut_place);
    }
    for (const auto* stretches : {&sighting.peaks, &sighting.cuts}) {
        for (const Stretch& feature : *stretches) {
            if (is_too_narrow(feature, (judges_space ? mesh : cells)[feature.axis])) {
                return std::pair(narrow_feature, feature.physical);
            }
        }
    }
    return std::nullopt;
}

} // namespace

std::vector<std::string> unresolved_features(const Problem& problem, const CaseTable& cases) {
    const FamilyBounds family(problem.geometry, problem.parameters, cases);
    std::vector<std::string> warnings = problem.resolution.shortfalls;
    for (const Quantity& quantity : problem.quantities) {
        if (const auto own = quantity.kind == Quantity::Kind::integral
                                 ? with_cuts_for(problem, quantity)
                                 : std::nullopt) {
            std::ranges::copy(
                std::span(own->resolution.shortfalls).subspan(problem.resolution.shortfalls.size()),
                std::back_inserter(warnings));
        }
    }
    std::vector<TensorBasis> meshes;
    for (const DataTerm& term : data_terms(problem)) {
        const auto is_named = [&] {
            return std::ranges::any_of(warnings, [&](const std::string& text) {
                return text.starts_with(term.place + " ");
            });
        };
        for (const Sighting& sighting :
             is_named() ? std::vector<Sighting>() : survey(term, family)) {
            if (meshes.empty()) {
                meshes = problem.meshes();
            }
            const TensorBasis& mesh = meshes[sighting.patch];
            const std::vector<Cuts>& cuts = problem.resolution.cuts;
            if (const Fault fault =
                    fault_of(term, sighting, problem, mesh,
                             cuts.empty() ? mesh : cells_of(mesh, cuts[sighting.patch]))) {
                warnings.push_back(term.place + " " +
                                   fmt::format(fmt::runtime(fault->first),
                                               family.describe(fault->second, sighting.row,
                                                               !problem.parameters.empty()),
                                               option_names().mesh_error));
                break;
            }
        }
    }
    return warnings;
}

} // namespace iganet
