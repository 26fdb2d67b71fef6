#include "iganet/operator/operator.h"

#include <cmath>

namespace iganet {
namespace {

/// Enough to show how a coefficient varies along each axis.
constexpr double max_samples = 2e6;

std::vector<Integral> tested(const Space& space, int patch, const std::vector<Term>& terms) {
    std::vector<Integral> fields;
    for (int field = 0; field < count(space.fields()); ++field) {
        fields.push_back(
            {space.basis(patch, field), space.fields()[field].components, {}, space.upwinding()});
    }
    for (const auto& [test, coefficient] : terms) {
        fields[test.index - field_slot(0)].terms.push_back(
            {test.component, test.orders, coefficient});
    }
    return fields;
}

/// Every so many points of a grid, so that not too many are left.
Grid thinned(const Grid& grid, int patches) {
    const auto most = static_cast<int>(std::pow(max_samples / patches, 1.0 / count(grid)));
    Grid result;
    for (const Rule& rule : grid) {
        const int size = count(rule.points);
        const int kept = std::min(size, most);
        std::vector<double> points(kept);
        for (int i = 0; i < kept; ++i) {
            points[i] = rule.points[(2 * std::int64_t{i} + 1) * size / (2 * kept)];
        }
        result.push_back(Rule::at(points));
    }
    return result;
}

} // namespace

Operator::Operator(Discretisation discretisation) : discretisation_(std::move(discretisation)) {
    for (const auto& [region, form] : discretisation_.forms()) {
        symmetric_ = symmetric_ && form.symmetric;
        kernels_.push_back(compile(region, form));
    }
    if (discretisation_.problem().geometry.time) {
        const KnotVector& time = discretisation_.space().mesh(0).back();
        const at::Tensor knots = to_tensor(time.knots(), {count(time.knots())}, at::kDouble);
        const at::Tensor supports =
            knots.slice(0, time.degree() + 1) - knots.slice(0, 0, time.size());
        to_means_ = (supports.reciprocal() * (time.degree() + 1)).to(discretisation_.options());
    }
}

Operator::Kernels Operator::compile(const Region& region, const PulledForm& form) {
    const Space& space = discretisation_.space();
    const Grid grid = space.quadrature(region);
    std::vector<Integral> residual = tested(space, region.patch, form.residual);
    std::vector<Expr> terms;
    for (const auto& [test, trial, coefficient] : form.separable) {
        terms.push_back(coefficient);
        terms_.push_back({region, test, trial});
    }
    Kernels kernels{.patch = region.patch, .terms = count(terms)};
    if (!terms.empty()) {
        residual.push_back(Integral::of(terms, space.mesh(region.patch)));
        if (discretisation_.problem().geometry.time) {
            residual.back().basis.back() = space.mesh(region.patch).back();
        }
    }
    kernels.linearise = discretisation_.compile(region.patch, grid, form.stored, residual);
    if (!form.action.empty()) {
        kernels.apply = discretisation_.compile(region.patch, grid, {},
                                                tested(space, region.patch, form.action));
    }
    if (!terms.empty() && !region.side) {
        const Grid samples = thinned(grid, space.patches());
        kernels.sample_shape = shape_of(samples);
        kernels.sample = discretisation_.compile(region.patch, samples, terms);
    }
    return kernels;
}

std::vector<at::Tensor> Operator::sample_terms(const Batch& batch,
                                               const at::Tensor& coefficients) const {
    std::vector<at::Tensor> samples;
    for (const Kernels& kernels : kernels_) {
        if (!kernels.sample) {
            samples.resize(samples.size() + kernels.terms);
            continue;
        }
        const std::vector<std::int64_t> shape(kernels.sample_shape.rbegin(),
                                              kernels.sample_shape.rend());
        const at::Tensor values =
            kernels.sample(discretisation_.arguments(kernels.patch, batch, coefficients)).stored;
        for (const at::Tensor& one : values.unflatten(2, shape).unbind(1)) {
            samples.push_back(one);
        }
    }
    return samples;
}

void Operator::add_fields(at::Tensor& sum, int patch, const GridResults& results) const {
    const Space& space = discretisation_.space();
    for (int field = 0; field < count(space.fields()); ++field) {
        discretisation_.block(patch, field).add(sum, space.size(), results.integrals[field]);
    }
}

Linearisation Operator::linearise(const Batch& batch, const at::Tensor& coefficients) const {
    Linearisation result{.batch = batch, .coefficients = coefficients};
    std::vector<at::Tensor> means;
    for (const Kernels& kernels : kernels_) {
        const GridResults results =
            kernels.linearise(discretisation_.arguments(kernels.patch, batch, coefficients));
        add_fields(result.residual, kernels.patch, results);
        result.stored.push_back(results.stored);
        if (results.integrals.size() > discretisation_.space().fields().size()) {
            means.push_back(results.integrals.back());
        }
    }
    result.means = (means.size() == 1 ? means.front() : at::cat(means, 1))
                       .view({batch.size(), count(terms_), -1});
    if (to_means_.defined()) {
        result.means.mul_(to_means_);
    }
    return result;
}

at::Tensor Operator::apply(const Linearisation& jacobian, const at::Tensor& direction) const {
    at::Tensor image;
    for (std::size_t form = 0; form < kernels_.size(); ++form) {
        if (const Kernels& kernels = kernels_[form]; kernels.apply) {
            GridArguments arguments =
                discretisation_.arguments(kernels.patch, jacobian.batch, direction);
            arguments.stored = jacobian.stored[form];
            add_fields(image, kernels.patch, kernels.apply(arguments));
        }
    }
    return image;
}

} // namespace iganet
