#pragma once

#include "iganet/precond/axis_weights.h"

namespace iganet {

/// An enriched (redundant) basis along an axis: the interior eigenfunctions, which vanish at the
/// ends, and at each end a few enrichment functions. These approximately span the discrete harmonic
/// extensions from that end, for any frequency along the other axes. The order is low end,
/// interior, high end, and all have norm 1 in the mass matrix.
class AxisBasis {
public:
    enum class End : std::uint8_t {
        natural,   ///< natural, so the eigenfunctions need not vanish there
        dirichlet, ///< Dirichlet
        extended   ///< with enrichment functions
    };

    /// Both matrices are for an axis of length 1. A `mirrored` basis is symmetric under reversing
    /// the axis. The first `low_modes` eigenfunctions are the low-frequency modes, which couple
    /// the opposite interfaces of thin patches. If `is_lean`, an axis of few functions has only one
    /// enrichment function at each end.
    AxisBasis(at::Tensor stiffness, at::Tensor mass, const std::array<End, 2>& ends, bool mirrored,
              int low_modes, bool is_lean);

    [[nodiscard]] AxisBasis flipped() const;

    /// [function, column].
    [[nodiscard]] const at::Tensor& columns() const { return columns_; }
    [[nodiscard]] int size() const { return count(slots_); }
    [[nodiscard]] int low_modes() const { return low_modes_; }
    [[nodiscard]] int enrichments(bool high) const { return enrichments_[high ? 1 : 0]; }
    [[nodiscard]] bool is_enrichment(int column) const {
        return column < enrichments_[0] || column >= size() - enrichments_[1];
    }
    /// The value of an enrichment function at its end; 1 for the others.
    [[nodiscard]] double end_value(int column) const { return end_values_[column]; }
    /// With the enrichment functions of an end counted as one, the columns are numbered like the
    /// B-splines, and are merged across interfaces like them.
    [[nodiscard]] int slot(int column) const { return slots_[column]; }

    /// A smooth function in the span of the columns.
    struct Smooth {
        int slot = 0;
        bool is_inner = false;
        std::vector<std::pair<int, double>> shares; ///< columns, with their coefficients
    };
    /// The harmonic extension from each extended end, and about so many of the lowest
    /// eigenfunctions.
    [[nodiscard]] std::vector<Smooth> smoothest(int eigenfunctions) const;

private:
    int low_modes_;
    at::Tensor columns_;
    std::array<int, 2> enrichments_{};
    std::vector<int> slots_;
    std::vector<double> end_values_;
    std::array<std::vector<std::pair<int, double>>, 2> harmonic_; ///< [end]: as Smooth::shares
    std::vector<int> ranks_; ///< [column]: of an interior one by its eigenvalue
};

using AxisBasisPtr = std::shared_ptr<const AxisBasis>;

/// [patch][axis of space]. The axes of an AxisClass have the same basis. With `share_bases` it is
/// lean and ignores the weights, so that all classes with the same knots and ends have the same.
std::vector<std::vector<AxisBasisPtr>>
axis_bases_of_patches(const Problem& problem, const Symbol& component,
                      const std::vector<std::vector<AxisWeights>>& weights, bool share_bases);

} // namespace iganet
