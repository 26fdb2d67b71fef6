#include "iganet/operator/ties.h"

#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_qr.h>

namespace iganet {

at::Tensor untied_directions(int functions, const FunctionRange& range,
                             const std::vector<Tie>& ties) {
    at::Tensor directions = at::eye(functions, at::kDouble).slice(1, range.begin, range.end);
    if (ties.empty()) {
        return directions;
    }
    std::vector<at::Tensor> rows;
    rows.reserve(ties.size());
    for (const Tie& tie : ties) {
        rows.push_back(to_tensor(tie, {functions}, at::kDouble));
    }
    const at::Tensor turn =
        std::get<0>(at::linalg_qr(at::stack(rows).mm(directions).t(), "complete"));
    return directions.mm(turn.slice(1, count(ties)));
}

Ties::Ties(Discretisation discretisation)
    : discretisation_(std::move(discretisation)), joints_(discretisation_) {
    const Space& space = discretisation_.space();
    for (int field = 0; field < count(space.fields()); ++field) {
        for (const Region& region : discretisation_.problem().interior()) {
            std::int64_t stride = 1;
            for (int axis = 0; const int size : shape_of(space.basis(region.patch, field))) {
                if (const auto& ties = space.ties(region.patch, field, axis++); !ties.empty()) {
                    const at::Tensor directions = untied_directions(size, {0, size}, ties);
                    projections_.push_back(
                        {region.patch, field,
                         directions.mm(directions.t()).to(discretisation_.options()), stride,
                         axis > discretisation_.problem().geometry.time_axis()});
                }
                stride *= size;
            }
        }
        if (space.fields()[field].floats) {
            floating_.emplace_back(space.layers(field, 0), discretisation_.backend().device());
        }
    }
    for (int patch = 0; patch < space.patches() && !floating_.empty(); ++patch) {
        const TensorBasis basis = space.mesh_in_space(patch);
        Grid grid = space.quadrature({patch});
        grid.resize(basis.size());
        const Integral volumes{basis, 1, {{0, {}, discretisation_.chart({patch}).measure()}}};
        volumes_.push_back(discretisation_.compile(patch, grid, {}, {volumes}));
    }
}

void Ties::apply(const Projection& projection, const at::Tensor& coefficients) const {
    const Selection& block = discretisation_.block(projection.patch, projection.field);
    block.put(coefficients, contract(projection.matrix.to(coefficients.scalar_type()),
                                     block.take(coefficients), projection.stride));
}

void Ties::project(const at::Tensor& coefficients) const {
    for (const Projection& projection : projections_) {
        apply(projection, coefficients);
    }
    joints_.average(coefficients);
}

void Ties::project_in_space(const at::Tensor& coefficients) const {
    for (const Projection& projection : projections_) {
        if (!projection.in_time) {
            apply(projection, coefficients);
        }
    }
    joints_.average(coefficients);
}

void Ties::level(const Batch& batch, const at::Tensor& coefficients) const {
    shift(batch, coefficients, false);
}

void Ties::balance(const Batch& batch, const at::Tensor& residual) const {
    shift(batch, residual, true);
}

void Ties::shift(const Batch& batch, const at::Tensor& values, bool transposed) const {
    for (const Selection& block : floating_) {
        std::vector<at::Tensor> parts;
        for (int patch = 0; patch < count(volumes_); ++patch) {
            parts.push_back(volumes_[patch](discretisation_.arguments(patch, batch)).integrals[0]);
        }
        const at::Tensor volumes = at::cat(parts, 1).unsqueeze(1);
        const at::Tensor shares = (volumes / volumes.sum(2, true)).to(values.scalar_type());
        const at::Tensor layers = block.take(values).reshape({batch.size(), -1, shares.size(2)});
        block.put(values, (layers - (transposed ? shares * layers.sum(2, true)
                                                : (layers * shares).sum(2, true)))
                              .flatten(1));
    }
}

} // namespace iganet
