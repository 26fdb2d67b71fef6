#pragma once

#include "iganet/linear/krylov.h"
#include "iganet/precond/axis_weights.h"

namespace iganet {

/// Functions in space, for one component, in which the Jacobian is nearly diagonal. Each mode is
/// a sum of parts that do not interact; on a lone patch it is one part.
class Modes {
public:
    /// Both take the means [row, piece] to eigenvalues [row, part].
    struct Spectra {
        LinearMap values;
        LinearMap bounds; ///< with the absolute value of each piece's share
    };

    /// Columns are the functions of one of Space::layers(), or modes. A steady problem needs only
    /// `solve`, and one in time only the two before it.
    struct Transform {
        std::int64_t size = 0;
        LinearMap to_modes;       ///< from a residual, into a new tensor
        LinearMap from_modes;     ///< which it may overwrite
        ContractionKernel solve;  ///< both, with a division between
        LinearMap sum_over_parts; ///< for eigenvalues
    };

    Modes() = default;
    Modes(const Modes&) = delete;
    Modes& operator=(const Modes&) = delete;
    virtual ~Modes() = default;

    /// Of `pieces`, whose means stand at their `index` among `total` columns.
    [[nodiscard]] virtual Spectra spectra(const std::vector<SampledTerm>& terms,
                                          int total) const = 0;
    /// `energies` [part] are the eigenvalues of a typical case.
    [[nodiscard]] virtual Transform transform(const at::Tensor& energies,
                                              Precision precision) const = 0;
};

/// The products of the eigenfunctions along the axes of a lone patch. An ODE has one mode. Here and
/// below, `component` is a symbol of kind `spline`, and the modes follow `pieces`.
std::unique_ptr<Modes> product_modes(const Discretisation& discretisation, const Symbol& component,
                                     const std::vector<SampledTerm>& terms);

/// For joined patches: such products inside each, their harmonic extensions from every face, edge
/// and vertex, and a coarse space.
std::unique_ptr<Modes> multipatch_modes(const Discretisation& discretisation,
                                        const Symbol& component,
                                        const std::vector<SampledTerm>& terms);

} // namespace iganet
