#pragma once

#include "iganet/linear/krylov.h"
#include "iganet/precond/patch_bases.h"

namespace iganet {

/// The coarse space of a multipatch domain: its smoothest functions, for a global correction. If
/// they are few, its modes are the generalised eigenfunctions of the sum of `terms`. Else they are
/// the functions themselves and their ever larger aggregates, which makes the correction a sparse
/// additive multilevel method.
class CoarseSpace {
public:
    enum class Kind : std::uint8_t {
        complete, ///< with all functions, and so with exact modes
        dense,    ///< with eigenfunctions, however many
        scalable
    };

    /// `bases` must outlive it.
    CoarseSpace(const PatchBases& bases, const std::vector<SampledTerm>& terms, Kind kind,
                bool is_pressure);

    [[nodiscard]] std::int64_t functions() const { return functions_; }
    [[nodiscard]] std::int64_t modes() const { return modes_; }

    /// [coarse function, part].
    [[nodiscard]] const std::vector<SparseMatrix::Entry>& shares() const { return shares_; }

    /// Appends the diagonal of a separable term whose mean is 1, in the rows from `first` on and in
    /// the term's column.
    void add_spectrum(const SampledTerm& term, std::int64_t first,
                      std::vector<SparseMatrix::Entry>& entries) const;

    /// [case, function] to [case, mode] for a residual, and the transpose for a correction.
    [[nodiscard]] std::pair<LinearMap, LinearMap> transforms(const Backend& backend,
                                                             at::ScalarType type) const;

private:
    /// Those of one AxisBasis.
    struct SmoothFunctions {
        std::vector<AxisBasis::Smooth> functions;
        at::Tensor columns; ///< [B-spline, smooth function]
    };

    /// The products of the smooth functions along the axes of one patch that are part of a coarse
    /// function.
    struct Local {
        std::vector<const SmoothFunctions*> axes;
        std::vector<std::array<int, max_axes>> kept;
        std::vector<std::int64_t> owners;
    };

    const SmoothFunctions& smooth_functions(const AxisBasis& basis, int eigenfunctions);
    void add_patch(int patch, int max_low_modes, bool complete, std::vector<std::int64_t>& by_mode);

    /// Between the kept products of its patch.
    [[nodiscard]] std::vector<double> local_matrix(const Operator::SeparableTerm& term) const;

    /// What a term of a pressure adds to a constant, in parts of its mass. Else the eigenvalue
    /// would be a quotient of zeros.
    [[nodiscard]] double least_value(const Operator::SeparableTerm& term) const;

    /// The sum of some terms, each times a factor.
    [[nodiscard]] SparseMatrix
    assembled(const std::vector<std::pair<Operator::SeparableTerm, double>>& terms) const;

    void find_eigenfunctions(const SparseMatrix& energy, const std::vector<SampledTerm>& terms);
    void find_aggregates(const SparseMatrix& energy);

    const PatchBases* bases_;
    bool is_pressure_;
    std::map<const AxisBasis*, SmoothFunctions> smooth_;
    std::vector<Local> locals_;
    std::vector<SparseMatrix::Entry> shares_;
    std::int64_t functions_ = 0;
    std::int64_t modes_ = 0;
    at::Tensor eigenfunctions_; ///< [coarse function, mode], the lowest first
    std::vector<SparseMatrix> prolongations_;
    std::optional<SparseMatrix> aggregates_; ///< [coarse function, mode], of all levels
};

} // namespace iganet
