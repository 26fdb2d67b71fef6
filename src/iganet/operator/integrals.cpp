#include "iganet/operator/integrals.h"

#include "iganet/operator/gradient_points.h"

namespace iganet {
Integrals::Integrals(const Discretisation& discretisation, const std::vector<Region>& regions,
                     const std::vector<Expr>& integrands, int extra_points) {
    const Space& space = discretisation.space();
    for (const GroupPtr& group : discretisation.groups(regions)) {
        const Region& region = group->region;
        const Chart chart = discretisation.chart(region);
        std::vector<Expr> densities;
        densities.reserve(integrands.size());
        for (const Expr& integrand : integrands) {
            // A side that collapses adds nothing, though gradients are undefined on it.
            const Expr density = chart.measure() * chart.pull_back(integrand);
            densities.push_back(region.side ? select(chart.measure(), density, 0) : density);
        }
        Grid grid = space.quadrature(region, extra_points);
        if (has_gradients(integrands)) {
            grid = just_inside(grid, space.mesh_in_space(region.patch));
        }
        kernels_.push_back(discretisation.compile(
            group, grid, {}, {Integral::of(densities, space.mesh(region.patch))}));
    }
}

at::Tensor Integrals::operator()(const Batch& batch, const at::Tensor& coefficients) const {
    at::Tensor sum;
    for (const PatchKernel& kernel : kernels_) {
        const at::Tensor parts = kernel.integrals(batch, coefficients);
        const at::Tensor part = parts.size(1) == 1 ? parts.squeeze(1) : parts.sum(1);
        sum = sum.defined() ? sum + part : part;
    }
    return sum;
}

} // namespace iganet
