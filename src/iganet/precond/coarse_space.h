#pragma once

#include "iganet/precond/patch_bases.h"

namespace iganet {

/// The coarse space of a multipatch domain: its smoothest functions, for a global correction.
class CoarseSpace {
public:
    /// A `complete` one has all functions. Its modes are the generalised eigenfunctions of the sum
    /// of `terms`. `bases` must outlive it.
    CoarseSpace(const PatchBases& bases, const std::vector<SampledTerm>& terms, bool complete);

    [[nodiscard]] std::int64_t size() const { return size_; }
    /// [coarse function, part].
    [[nodiscard]] const std::vector<SparseMatrix::Entry>& shares() const { return shares_; }
    /// [coarse function, mode], the lowest first.
    [[nodiscard]] const at::Tensor& modes() const { return modes_; }
    /// [mode]: the diagonal of a separable term whose mean is 1.
    [[nodiscard]] at::Tensor spectrum(const Operator::SeparableTerm& term) const;

private:
    /// The products of the smooth functions along the axes of one patch.
    struct Local {
        std::vector<at::Tensor> columns; ///< [axis]: [function, smooth function]
        at::Tensor kept;                 ///< the products that are part of a coarse function
        at::Tensor owners;               ///< and of which
    };

    void add_patch(int patch, int max_low_modes, bool complete,
                   std::map<std::int64_t, std::int64_t>& by_mode);
    /// Between the kept products of its patch.
    [[nodiscard]] at::Tensor local_matrix(const Operator::SeparableTerm& term) const;
    void add_to(const at::Tensor& matrix, const Operator::SeparableTerm& term, double factor) const;

    const PatchBases* bases_;
    std::vector<Local> locals_;
    std::vector<SparseMatrix::Entry> shares_;
    std::int64_t size_ = 0;
    at::Tensor modes_;
};

} // namespace iganet
