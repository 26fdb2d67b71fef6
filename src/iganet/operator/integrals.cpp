#include "iganet/operator/integrals.h"

#include "iganet/operator/gradient_points.h"

namespace iganet {
Integrals::Integrals(Discretisation discretisation, const std::vector<Region>& regions,
                     const std::vector<Expr>& integrands, int extra_points)
    : discretisation_(std::move(discretisation)) {
    const Space& space = discretisation_.space();
    for (const Region& region : regions) {
        const Chart chart = discretisation_.chart(region);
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
        kernels_.emplace_back(
            region.patch,
            discretisation_.compile(region.patch, grid, {},
                                    {Integral::of(densities, space.mesh(region.patch))}));
    }
}

at::Tensor Integrals::operator()(const Batch& batch, const at::Tensor& coefficients) const {
    at::Tensor sum;
    for (const auto& [patch, kernel] : kernels_) {
        const at::Tensor part =
            kernel(discretisation_.arguments(patch, batch, coefficients)).integrals[0];
        sum = sum.defined() ? sum + part : part;
    }
    return sum;
}

} // namespace iganet
