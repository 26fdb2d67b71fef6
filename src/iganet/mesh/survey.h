/// Finds where a formula switches or varies fast, by bisecting each patch until interval
/// arithmetic shows that nothing is hidden between the samples.
#pragma once

#include "iganet/mesh/data_terms.h"

namespace iganet {

/// A switch that follows a parametric line.
struct SwitchLine {
    enum class Kind : std::uint8_t { jump, kink, smooth };

    int axis = 0;
    double at = 0;
    double slack = 0; ///< how far it may be from there, as by the rounding of a file
    Kind kind = Kind::smooth;
    double contrast = 0; ///< of a jump, over the larger value
    Point parametric{};  ///< a point of it
    Point physical{};
    Expr level; ///< smooth, and zero on it
};

/// A part of an axis.
struct Stretch {
    int axis = 0;
    Interval range;
    double size = 0; ///< the cells in it that resolve a feature; infinite if there is no need
    Point physical{};
};

/// What a formula does on one region in one case.
struct Sighting {
    std::int64_t row = 0;
    int patch = 0;
    std::vector<SwitchLine> lines;
    /// Where it is smooth but varies fast.
    std::vector<Stretch> peaks;
    /// The extents of the switches that follow no line, and so cut elements.
    std::vector<Stretch> cuts;
    /// The elements that would resolve the gaps between those switches, as of a slanted strip.
    std::optional<Stretch> thin_cut;
    /// Where a load grows without bound.
    std::vector<Stretch> poles;
    double cut_contrast = 0; ///< the largest jump among those
    Point cut_place{};
    /// Where it has more detail than could be followed.
    std::optional<Point> too_intricate;
};

class FormulaBounds;
class PatchWindow;

/// In the case that `bounds` has entered.
Sighting survey(const FormulaBounds& bounds, const PatchWindow& window, DataTerm::Role role);

/// The regions and cases of `family` on which there is something to say.
std::vector<Sighting> survey(const DataTerm& term, const FamilyBounds& family);

/// Whether it can look different on the parametric domain from one case to the next. If not, only
/// the first is surveyed.
bool is_moving(const DataTerm& term, const FamilyBounds& family);

} // namespace iganet
