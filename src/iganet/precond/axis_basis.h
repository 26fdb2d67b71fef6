#pragma once

#include "iganet/precond/axis_weights.h"

namespace iganet {

/// More functions along an axis than a basis: the inner eigenfunctions, which vanish at the ends,
/// and at each end a few bumps, whose span holds the harmonic extension of any wave across the
/// axis. They are in the order of the ends, and all of mass 1.
class AxisBasis {
public:
    enum class End : std::uint8_t {
        open,    ///< free, so the eigenfunctions need not vanish there
        held,    ///< prescribed
        extended ///< with bumps
    };

    /// Both matrices are for an axis of length 1. A `mirrored` frame is its own mirror image. The
    /// first
    /// `long_waves` eigenfunctions reach across thin patches.
    AxisBasis(at::Tensor stiffness, at::Tensor mass, const std::array<End, 2>& ends, bool mirrored,
              int long_waves);

    [[nodiscard]] AxisBasis flipped() const;

    /// [function, column].
    [[nodiscard]] const at::Tensor& columns() const { return columns_; }
    [[nodiscard]] int size() const { return count(slots_); }
    [[nodiscard]] int long_waves() const { return long_waves_; }
    [[nodiscard]] int enrichments(bool high) const { return enrichments_[high ? 1 : 0]; }
    [[nodiscard]] bool is_enrichment(int column) const {
        return column < enrichments_[0] || column >= size() - enrichments_[1];
    }
    /// Of a bump at its end; 1 for the others.
    [[nodiscard]] double end_value(int column) const { return end_values_[column]; }
    /// With the bumps of an end counted as one, the columns are numbered like the basis functions,
    /// and are joined like them.
    [[nodiscard]] int slot(int column) const { return slots_[column]; }

    /// A smooth function in the frame's span.
    struct Smooth {
        int slot = 0;
        bool is_inner = false;
        std::vector<std::pair<int, double>> shares; ///< of columns
    };
    /// The harmonic function of each extended end, and about so many of the lowest eigenfunctions.
    [[nodiscard]] std::vector<Smooth> smoothest(int eigenfunctions) const;

private:
    int long_waves_;
    at::Tensor columns_;
    std::array<int, 2> enrichments_{};
    std::vector<int> slots_;
    std::vector<double> end_values_;
    std::vector<double> harmonic_shares_; ///< [column], for the bumps
    std::vector<int> ranks_;              ///< [column]: of an inner one by its eigenvalue
};

/// [patch][axis of space]. Axes that run side by side have one frame.
std::vector<std::vector<AxisBasis>>
axis_bases_of_patches(const Problem& problem, const Symbol& component,
                      const std::vector<std::vector<AxisWeights>>& weights);

} // namespace iganet
