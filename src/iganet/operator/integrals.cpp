#include "iganet/operator/integrals.h"

#include "iganet/operator/gradient_points.h"
#include "iganet/operator/operator.h"

namespace iganet {
namespace {

Expr density_on(const Discretisation& discretisation, const Region& region, const Expr& integrand) {
    const Chart chart = discretisation.chart(region);
    // A side that collapses adds nothing, though gradients are undefined on it.
    const Expr density = chart.measure() * chart.pull_back(integrand);
    return region.side ? select(chart.measure(), density, 0) : density;
}

Grid points_for(const Space& space, const Region& region, const std::vector<Expr>& integrands,
                int extra_points) {
    const Grid grid = space.quadrature(region, extra_points);
    return has_gradients(integrands) ? just_inside(grid, space.mesh_in_space(region.patch)) : grid;
}

} // namespace

Integrals::Integrals(const Discretisation& discretisation, const std::vector<Region>& regions,
                     const std::vector<Expr>& integrands, int extra_points) {
    const Space& space = discretisation.space();
    for (const GroupPtr& group : discretisation.groups(regions)) {
        const Region& region = group->region;
        std::vector<Expr> densities;
        densities.reserve(integrands.size());
        for (const Expr& integrand : integrands) {
            densities.push_back(density_on(discretisation, region, integrand));
        }
        kernels_.push_back(
            discretisation.compile(group, points_for(space, region, integrands, extra_points), {},
                                   {Integral::of(densities, space.mesh(region.patch))}));
    }
}

FunctionalGradient compile_integral_gradient(const Discretisation& discretisation,
                                             const std::vector<Region>& regions,
                                             const Expr& integrand, int extra_points) {
    const Space& space = discretisation.space();
    std::vector<PatchKernel> kernels;
    for (const GroupPtr& group : discretisation.groups(regions)) {
        const Region& region = group->region;
        const std::vector<Term> terms = partials_in_fields(
            discretisation.problem(), density_on(discretisation, region, integrand));
        if (!terms.empty()) {
            kernels.push_back(
                discretisation.compile(group, points_for(space, region, {integrand}, extra_points),
                                       {}, tested(space, region.patch, terms)));
        }
    }
    return [kernels](const Batch& batch, const at::Tensor& coefficients) {
        at::Tensor sum = at::zeros_like(coefficients);
        for (const PatchKernel& kernel : kernels) {
            kernel.add_fields(kernel(batch, coefficients), coefficients.size(1), sum);
        }
        return sum;
    };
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
