#pragma once

#include "iganet/operator/pulled_form.h"
#include "iganet/operator/selection.h"
#include "iganet/space/space.h"

namespace iganet {

/// Cases on the device.
struct Batch {
    at::Tensor parameters;          ///< [case, column of a CaseTable]
    std::vector<at::Tensor> points; ///< [patch]: [case, component * function], homogeneous

    [[nodiscard]] std::int64_t size() const { return parameters.size(0); }
    [[nodiscard]] Batch slice(std::int64_t first, std::int64_t most) const;
};

/// [case, column], in double precision.
at::Tensor to_tensor(const CaseTable& table, const at::Device& device);
CaseTable to_table(const at::Tensor& parameters);

/// A problem in its spline space, on a device, in one precision. Copies share everything.
/// Here and below, `coefficients` is [case, Space::size()].
class Discretisation {
public:
    Discretisation(const Problem& problem, std::shared_ptr<const Backend> backend,
                   at::ScalarType type = at::kDouble);

    /// The same in another precision, and with other Gauss points per element along each axis.
    [[nodiscard]] Discretisation variant(at::ScalarType type,
                                         const std::vector<int>& quadrature) const;

    [[nodiscard]] Discretisation for_problem(const Problem& other) const;

    [[nodiscard]] const Problem& problem() const;
    [[nodiscard]] const Space& space() const;
    [[nodiscard]] const Backend& backend() const;
    [[nodiscard]] at::ScalarType type() const;
    [[nodiscard]] at::TensorOptions options() const;
    [[nodiscard]] Chart chart(const Region& region) const;
    /// Those of the problem, as this device and precision compute them fastest.
    [[nodiscard]] const std::vector<std::pair<Region, PulledForm>>& forms() const;

    [[nodiscard]] Batch batch(const at::Tensor& parameters) const;
    [[nodiscard]] Batch batch(const CaseTable& cases) const;

    /// A kernel on a patch, for expressions that its Chart has pulled back. A grid without the axis
    /// of time lies at the start.
    [[nodiscard]] GridKernel compile(int patch, Grid grid, std::vector<Expr> stored,
                                     std::vector<Integral> integrals = {}) const;
    [[nodiscard]] GridArguments arguments(int patch, const Batch& batch,
                                          const at::Tensor& coefficients = {}) const;
    /// The coefficients of a field on a patch.
    [[nodiscard]] const Selection& block(int patch, int field) const;

    /// Those on all patches.
    [[nodiscard]] const Selection& field(int field) const;
    /// Roughly the memory that solving one case takes.
    [[nodiscard]] double bytes_per_case() const;
    /// How many cases to work on at once. Throws an InputError if not even one fits.
    [[nodiscard]] std::int64_t cases_at_once() const;

private:
    struct Shared;
    std::shared_ptr<const Shared> shared_;
};

} // namespace iganet
