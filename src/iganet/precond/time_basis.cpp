#include "iganet/precond/time_basis.h"

#include "iganet/spline/band_matrix.h"

namespace iganet {

TimeBasis::TimeBasis(const Space& space, int field)
    : knots_(space.mesh(0).back()), rule_(space.quadrature({0}).back()),
      upwinding_(space.upwinding()) {
    for (const LinearConstraint& constraint :
         space.linear_constraints(0, field, count(space.mesh(0)) - 1)) {
        extrapolation_ =
            to_tensor(constraint, {count(constraint)}, at::kDouble).narrow(0, 1, degree() + 1) /
            -constraint[0];
    }
}

at::Tensor TimeBasis::weighted_bands(int order) const {
    const BandMatrix tests = test_matrix(knots_, rule_.points, 0, upwinding_).scaled(rule_.weights);
    const BandMatrix weights = collocation_matrix(knots_, rule_.points, 0);
    const BandMatrix trials = collocation_matrix(knots_, rule_.points, order);
    const int p = degree();
    const std::int64_t width = 2 * p + 1;
    std::vector<double> values(knots_.size() * width * width);
    for (int point = 0; point < tests.rows(); ++point) {
        const int first = tests.first[point];
        for (int i = first; i <= first + p; ++i) {
            for (int l = first; l <= first + p; ++l) {
                for (int j = first; j <= first + p; ++j) {
                    values[(i * width + l - i + p) * width + j - i + p] +=
                        tests.at(point, i) * weights.at(point, l) * trials.at(point, j);
                }
            }
        }
    }
    const at::Tensor bands = to_tensor(values, {-1, width, width}, at::kDouble);
    for (int i = 1; i <= p; ++i) {
        const at::Tensor first_column = bands[i].narrow(1, p - i, 1);
        if (extrapolation_.defined()) {
            bands[i].narrow(1, p - i + 1, p + 1).add_(first_column * extrapolation_);
        }
        first_column.zero_();
    }
    return bands.slice(0, 1);
}

at::Tensor TimeBasis::matrix(int order) const {
    const at::Tensor bands = weighted_bands(order).sum(1);
    const at::Tensor padded = at::zeros({size(), size() + 2 * degree()}, at::kDouble);
    padded.as_strided(bands.sizes(), {padded.stride(0) + 1, 1}).copy_(bands);
    return padded.narrow(1, degree(), size());
}

} // namespace iganet
