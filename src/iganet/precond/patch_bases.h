#pragma once

#include "iganet/precond/axis_basis.h"

namespace iganet {

/// The tensor products of the enriched axis bases of each patch, for one component. Each product is
/// a part, and those whose slots are one shared DOF make up one mode.
struct PatchBases {
    /// `component` is a symbol of kind `spline`; `share_bases` as for axis_bases_of_patches().
    PatchBases(const Discretisation& discretisation, const Symbol& component,
               const std::vector<SampledTerm>& terms, bool share_bases);

    [[nodiscard]] int patches() const { return count(bases); }
    [[nodiscard]] std::int64_t parts() const { return part_starts.back(); }
    /// The mode of a slot of a patch; -1 if it is prescribed.
    [[nodiscard]] std::int64_t mode_at(int patch, const std::array<int, max_axes>& slots) const;

    /// [part]: its coefficient in its mode. The modes are continuous, of mass 1, and discrete
    /// harmonic: of least energy for their values on the face, edge or vertex that they belong to.
    [[nodiscard]] std::vector<double> harmonic_coefficients(std::span<const double> energies) const;

    std::vector<Interface> interfaces;
    bool jumps = false;                            ///< across some others
    std::vector<std::vector<AxisWeights>> weights; ///< [patch][axis]
    std::vector<std::vector<AxisBasisPtr>> bases;
    std::vector<std::vector<int>> function_shapes; ///< which are also those of the slots
    std::vector<std::int64_t> function_starts;
    std::vector<std::vector<int>> part_shapes;
    std::vector<std::int64_t> part_starts;
    std::vector<std::int64_t> mode_of_slot;
    std::vector<std::int64_t> mode_of_part;
    std::int64_t modes = 0;
};

} // namespace iganet
