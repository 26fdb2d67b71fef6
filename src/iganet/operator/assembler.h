#pragma once

#include "iganet/operator/operator.h"
#include "iganet/operator/unknowns.h"
#include "iganet/spline/band_matrix.h"

namespace iganet {

/// Assembles Jacobians on the host. A kernel gives each patch's entries by sum factorisation, and
/// each row of the matrix then gathers its own.
class Assembler {
public:
    /// The forms and the quadrature are those of `discretisation`. The test and trial functions are
    /// those of `functions`: the same, or a subspace, which gives the Galerkin coarse matrix.
    Assembler(const Discretisation& discretisation, Discretisation functions);

    [[nodiscard]] const SystemUnknowns& unknowns() const { return unknowns_; }

    /// With these values, or with none for its pattern alone.
    [[nodiscard]] SparseMatrix matrix(const at::Tensor& values = {}) const {
        return {starts_, columns_, values};
    }

    /// [case, entry]. Linearisation::shift counts only in the discretisation's own space.
    [[nodiscard]] at::Tensor values(const Linearisation& jacobian) const;

private:
    /// The entries between two components, on a group of regions.
    struct Block {
        int kernel = 0;
        int integral = 0;
        int trial_field = 0;
        int trial_component = 0;
        std::vector<FunctionPairs> pairs; ///< [axis]
        std::vector<int> trial_shape;
        /// [member]: Space::beyond(), if the trial function is a jump.
        std::vector<std::vector<std::int64_t>> beyond;
    };

    /// The rows of one component.
    struct Rows {
        int field = 0;
        int component = 0;
        std::vector<int> unknowns;
        std::vector<PatchKernel> kernels;
        std::vector<Block> blocks;
        std::vector<std::vector<std::pair<int, int>>> on_patch; ///< block, and member of its group
    };

    void add_blocks(Rows& rows, const GroupPtr& group, const PulledForm& form) const;
    void find_pattern();

    /// Calls visit(block, member, entry of the block, column, weight) for all that a row sums.
    template <class Visit> void for_parts(const Rows& rows, int row, const Visit& visit) const;

    void gather(const Rows& rows, const std::vector<GridResults>& parts, const at::Tensor& shift,
                const at::Tensor& values) const;

    Discretisation host_;
    Discretisation functions_;
    SystemUnknowns unknowns_;
    SparseMatrix::View trial_;
    SparseMatrix::View test_;
    std::vector<int> patch_of_; ///< [position]
    std::vector<Rows> components_;
    at::Tensor starts_;
    at::Tensor columns_;
};

} // namespace iganet
