#pragma once

#include "iganet/linear/krylov.h"
#include "iganet/precond/axis_weights.h"

namespace iganet {

/// Approximate eigenfunctions in space, for one component: the Jacobian is nearly diagonal in them.
/// Each mode is a sum of parts, tensor products whose coupling is neglected; on a single patch it
/// is one part.
class Modes {
public:
    /// Both take the means [row, term] to eigenvalues [row, part].
    struct Spectra {
        LinearMap values;
        LinearMap bounds; ///< with the absolute value of each term's contribution
    };

    /// Columns are the functions of one of Space::layers(), or modes. A steady problem needs only
    /// `solve`, and a transient one only the two before it.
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

    /// Of `terms`, whose means stand at their `index` among `total` columns.
    [[nodiscard]] virtual Spectra spectra(const std::vector<SampledTerm>& terms,
                                          int total) const = 0;
    /// `energies` [part] are the eigenvalues of a typical case.
    [[nodiscard]] virtual Transform transform(const at::Tensor& energies,
                                              Precision precision) const = 0;
};

/// Fast diagonalisation on a single patch: the modes are the columns of the Kronecker product U_d x
/// ... x U_1, where K_a U_a = M_a U_a Lambda_a along axis a. An ODE has one mode. Here and below,
/// `component` is a symbol of kind `spline`, and K and M are fitted to `terms`.
std::unique_ptr<Modes> product_modes(const Discretisation& discretisation, const Symbol& component,
                                     const std::vector<SampledTerm>& terms);

/// For a multipatch domain: such products inside each patch, discrete harmonic extensions from
/// every face, edge and vertex, and a coarse space. If it `is_scalable`, many patches share
/// their bases, and a large coarse space is sparse.
std::unique_ptr<Modes> multipatch_modes(const Discretisation& discretisation,
                                        const Symbol& component,
                                        const std::vector<SampledTerm>& terms, bool is_scalable);

} // namespace iganet
