#pragma once

#include "iganet/mesh/survey.h"

namespace iganet {

/// What a term asks of one space for all cases of a family.
struct Features {
    /// The term is surveyed here.
    Features(DataTerm given, const FamilyBounds& family);

    DataTerm term;
    std::vector<Sighting> sightings;
    /// By patch: the lines that are the same in all cases.
    std::map<int, std::vector<SwitchLine>> lines;
    /// By patch: where it needs cells of a certain size, in some case.
    std::map<int, std::vector<Stretch>> narrow;
    /// By patch: where a Gauss rule is not exact, however small the cells.
    std::map<int, std::vector<Stretch>> rough;
};

/// Those of all data_terms() that have any.
std::vector<Features> features_of(const Problem& problem, const FamilyBounds& family);

/// Whether a feature is too narrow for the elements of `axis` that it lies in. Wider ones are left
/// to the user's choice of a mesh.
bool is_too_narrow(const Stretch& feature, const KnotVector& axis);

/// The longest element that meets the inside of a range.
double longest_element(const KnotVector& axis, const Interval& range);

} // namespace iganet
