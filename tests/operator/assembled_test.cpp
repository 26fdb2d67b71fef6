#include <ATen/ops/linalg_solve.h>
#include <fmt/ranges.h>

#include "iganet/check/case_checker.h"
#include "support/host_gpu.h"
#include "support/support.h"

namespace iganet::test::assembled_test {
namespace {

/// A perturbed NURBS box with a condition of each kind, as a config and, with none of the
/// library's evaluation, as a dense matrix and a load vector.
class AssembledProblem {
public:
    explicit AssembledProblem(unsigned seed)
        : axes_(1 + static_cast<int>(seed % 3)), moving_(seed % 2 == 1) {
        Random random(seed);
        std::vector<int> degrees;
        std::vector<std::vector<double>> knots;
        for (int axis = 0; axis < axes_; ++axis) {
            shape_.push_back(random.knots(random.integer(1, 2), random.integer(1, 2), 1, 3));
            degrees.push_back(shape_.back().degree());
            knots.push_back(shape_.back().knots());
        }
        const double mirror = seed % 4 < 2 ? 1 : -1;
        std::vector<std::vector<double>> points;
        std::vector<double> flat;
        for (std::int64_t i = 0; i < size_of(shape_); ++i) {
            auto& point = points.emplace_back();
            for (int axis = 0; axis < axes_; ++axis) {
                point.push_back((axis == 0 ? mirror : 1) *
                                    point_of(greville_grid(shape_), i)[axis] +
                                random.real(-0.04, 0.04));
            }
            flat.insert(flat.end(), point.begin(), point.end());
        }
        const std::vector<double> weights = random.reals(size_of(shape_), 0.8, 1.2);
        points_ = to_tensor(flat, {-1, axes_}, at::kDouble);
        weights_ = to_tensor(weights, {-1}, at::kDouble);
        json = fmt::format(R"json({{"parameters": {{"k": [1, 3]}},
            "geometry": {{"degree": {}, "knots": {}, "points": {}, "weights": {}}},
            "space": {{"degree": {}, "elements": {}}},
            "pde": {{"type": "poisson", "diffusion": "k + x^2", "velocity": {}, "reaction": "k", "source": "sin(k*x)"}},
            "boundary": [{{"sides": ["u0"], "dirichlet": "k"}},
                         {{"sides": ["u1"], "robin": {{"alpha": "x^2", "value": "k*nx"}}}}{}]}})json",
                           degrees, knots, points, weights, random.integer(1, axes_ == 3 ? 3 : 5),
                           axes_ == 3 ? 2 : 4, std::vector<int>(axes_, moving_ ? 2 : 0),
                           axes_ > 1 ? R"(, {"sides": ["v0"], "neumann": "x + ny"})" : "");
    }

    /// The matrix and the load for one value of k.
    [[nodiscard]] std::pair<at::Tensor, at::Tensor> assemble(const Space& space, double k) const {
        const Points in = look(space, {});
        const at::Tensor x = in.x.select(1, 0);
        at::Tensor matrix = gram(in.values, k * in.weights, in.values);
        for (int i = 0; i < axes_; ++i) {
            const at::Tensor slopes = in.gradients.select(1, i);
            matrix += gram(slopes, (k + x * x) * in.weights, slopes) +
                      gram(in.values, (moving_ ? 2 : 0) * in.weights, slopes);
        }
        at::Tensor load = in.values.t().mv((k * x).sin() * in.weights);

        const Points east = look(space, Region::of({0, 0, true}));
        matrix += gram(east.values, east.x.select(1, 0).square() * east.weights, east.values);
        load += east.values.t().mv(k * east.normals.select(1, 0) * east.weights);
        if (axes_ > 1) {
            const Points south = look(space, Region::of({0, 1, false}));
            load += south.values.t().mv((south.x.select(1, 0) + south.normals.select(1, 1)) *
                                        south.weights);
        }
        return {matrix, load};
    }

    std::string json;

private:
    struct Points {
        at::Tensor x;
        at::Tensor weights;
        at::Tensor normals;
        at::Tensor values;    ///< [point, function]
        at::Tensor gradients; ///< [point, coordinate, function]
    };

    static at::Tensor gram(const at::Tensor& test, const at::Tensor& weights,
                           const at::Tensor& trial) {
        return (test.t() * weights).mm(trial);
    }

    /// [point, function], differentiated along `derivative` unless that is -1.
    static at::Tensor table(const TensorBasis& basis, const Grid& grid, int derivative) {
        at::Tensor result = at::ones({1, 1}, at::kDouble);
        for (int axis = 0; axis < count(basis); ++axis) {
            std::vector<double> values;
            for (const double t : grid[axis].points) {
                for (int i = 0; i < basis[axis].size(); ++i) {
                    values.push_back(textbook_basis(basis[axis].knots(), basis[axis].degree(), i, t,
                                                    axis == derivative ? 1 : 0));
                }
            }
            result = to_tensor(values, {-1, basis[axis].size()}, at::kDouble).kron(result);
        }
        return result;
    }

    [[nodiscard]] Points look(const Space& space, const Region& region) const {
        const Grid grid = space.quadrature(region);
        const at::Tensor weight = table(shape_, grid, -1).mv(weights_).unsqueeze(1);
        Points result{.x = (table(shape_, grid, -1) * weights_).mm(points_) / weight,
                      .weights = at::ones({1}, at::kDouble),
                      .values = table(space.basis(0, 0), grid, -1)};
        std::vector<at::Tensor> tangents;
        std::vector<at::Tensor> slopes;
        for (int axis = 0; axis < axes_; ++axis) {
            const at::Tensor change = table(shape_, grid, axis) * weights_;
            tangents.push_back((change.mm(points_) - result.x * change.sum(1, true)) / weight);
            slopes.push_back(table(space.basis(0, 0), grid, axis));
            result.weights = to_tensor(grid[axis].weights, {-1}, at::kDouble).kron(result.weights);
        }
        const at::Tensor jacobian = at::stack(tangents, 2);
        result.gradients = jacobian.inverse().mT().bmm(at::stack(slopes, 1));
        result.weights = result.weights * jacobian.det().abs();
        if (region.side) {
            const at::Tensor across = jacobian.inverse().select(1, region.side->axis);
            result.weights = result.weights * length(across).squeeze(1);
            result.normals = (region.side->high ? 1 : -1) * across / length(across);
        }
        return result;
    }

    int axes_;
    bool moving_;
    TensorBasis shape_;
    at::Tensor points_;
    at::Tensor weights_;
};

} // namespace

TEST_CASE("operator: residual and Jacobian action equal an assembled matrix") {
    const unsigned seed = GENERATE(range(0U, 12U));
    const AssembledProblem reference(seed);
    CAPTURE(reference.json);
    Random random(seed);
    const CaseTable cases{seed % 3 + 1, 1, random.reals(seed % 3 + 1, 1, 3)};
    std::vector backends = {make_aten_backend(at::kCPU), best_backend()};
    if (seed < 3) {
        backends.push_back(make_host_gpu_backend()); // It recomputes what the others store.
    }
    for (const auto& backend : backends) {
        const Discretisation discretisation(read_config(parse_config(reference.json)).problem,
                                            backend);
        const Operator op(discretisation);
        const at::Tensor x = random.tensor({cases.cases, discretisation.space().size()});
        const at::Tensor direction = random.tensor(x.sizes());
        const Linearisation jacobian =
            op.linearise(discretisation.batch(cases), x.to(backend->device()));
        const at::Tensor image = op.apply(jacobian, direction.to(backend->device()));
        for (int row = 0; row < cases.cases; ++row) {
            const auto [matrix, load] =
                reference.assemble(discretisation.space(), cases.values[row]);
            CHECK(mismatch(jacobian.residual[row], matrix.mv(x[row]) - load) < 1e-13);
            CHECK(mismatch(image[row], matrix.mv(direction[row])) < 1e-13);
            CHECK(op.is_symmetric() == (mismatch(matrix, matrix.t()) < 1e-12));
        }
    }
}

TEST_CASE("solver: it agrees with elimination on an assembled matrix") {
    const AssembledProblem reference(GENERATE(range(0U, 12U)));
    const Config config = read_config(parse_config(reference.json));
    const Space space(config.problem);
    const auto [matrix, load] = reference.assemble(space, 2);
    for (std::int64_t row = 0; row < space.size(); row += space.basis(0, 0)[0].size()) {
        matrix[row] = 0;
        matrix[row][row] = 1;
        load[row] = 2;
    }
    CHECK(mismatch(solve_config(config).at("spline/fields/u/patch_0/coefficients").flatten(),
                   at::linalg_solve(matrix, load)) < 1e-10);
}

} // namespace iganet::test::assembled_test
