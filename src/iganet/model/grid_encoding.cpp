#include "iganet/model/encoding.h"
#include "iganet/model/scaling.h"
#include "iganet/operator/transfer.h"
#include "iganet/solve/solver.h"

namespace iganet {
namespace {

/// [axis, point]: the Greville points, from -1 to 1.
at::Tensor grid_positions(const TensorBasis& basis) {
    const Grid grid = greville_grid(basis);
    std::vector<double> values;
    for (int axis = 0; axis < count(basis); ++axis) {
        for (std::int64_t i = 0; i < size_of(grid); ++i) {
            values.push_back(2 * (point_of(grid, i)[axis] - basis[axis].low()) /
                                 (basis[axis].high() - basis[axis].low()) -
                             1);
        }
    }
    return to_tensor(values, {1, -1}, at::kDouble);
}

CaseTable only_middle(const Problem& problem) {
    CaseTable table;
    table.append(middle_case(problem.parameters));
    return table;
}

/// Time and components are channels. The solver is fitted to the middle case alone, so that it is
/// the same wherever the model is loaded.
class GridEncoding final : public Encoding {
public:
    explicit GridEncoding(const Discretisation& discretisation)
        : solver_(discretisation, only_middle(discretisation.problem()), true),
          free_(free_coefficients(discretisation)),
          features_(discretisation.problem().parameters, discretisation.backend().device()),
          basis_(network_grid(discretisation.space())),
          functions_(discretisation.problem().function_basis, basis_, discretisation.options()),
          positions_(grid_positions(basis_).to(discretisation.options())),
          field_of_(to_indices(discretisation.space().field_of_each(),
                               discretisation.backend().device())),
          fitted_(at::ones({4, count(discretisation.space().fields())}, discretisation.options())) {
        const Space& space = discretisation.space();
        for (int field = 0; field < count(space.fields()); ++field) {
            TensorBasis own = space.basis(0, field);
            own.erase(own.begin() + count(basis_), own.end());
            fields_.push_back({{own, basis_, discretisation.options()},
                               {basis_, own, discretisation.options()},
                               discretisation.block(0, field).size() / size_of(own)});
        }
    }

    [[nodiscard]] NetworkShape shape() const override {
        const Problem& problem = solver_.discretisation().problem();
        NetworkShape shape{.grid = shape_of(basis_)};
        for (const FieldGrid& field : fields_) {
            shape.outputs += field.channels;
        }
        shape.inputs = 2 * shape.outputs + count(fields_) + features_.size() +
                       count_functions(problem.parameters) + count(basis_);
        for (int axis = 0; axis < count(basis_); ++axis) {
            shape.periodic.push_back(problem.is_periodic(0, axis, 0));
        }
        return shape;
    }

    void fit(const at::Tensor& parameters, const at::Tensor& solutions) override {
        const auto [data, step] = start(parameters);
        const auto positive = [](const at::Tensor& sizes) {
            return sizes.masked_fill(sizes == 0, 1);
        };
        fitted_[centre] = means(data).mean(0);
        fitted_[spread] =
            positive(means((data - by_coefficient(fitted_[centre])).square()).mean(0).sqrt() +
                     1e-6 * fitted_[centre].abs());
        fitted_[typical] = positive(means(step.square()).sqrt().mean(0));
        // A last layer learns fastest if outputs of a few tenths are all that is asked of it.
        fitted_[gain] =
            3 * (means((solutions - data - step).square()).sqrt() / sizes_of(step)).mean(0) +
            1e-200;
    }

    [[nodiscard]] Coded encode(const at::Tensor& parameters, at::ScalarType type) const override {
        const auto [data, step] = start(parameters);
        const at::Tensor sizes = sizes_of(step);
        const std::int64_t cases = parameters.size(0);
        const at::Tensor constants =
            at::cat({features_(parameters), (sizes / fitted_[typical]).log()}, 1);
        std::vector<at::Tensor> channels = {
            constants.unsqueeze(2).expand({-1, -1, size_of(basis_)}).flatten(1),
            positions_.expand({cases, -1})};
        if (features_.function_numbers() > 0) {
            channels.push_back(functions_(features_.functions(parameters)));
        }
        for (const at::Tensor& scaled :
             {(data - by_coefficient(fitted_[centre])) / by_coefficient(fitted_[spread]),
              step / by_coefficient(sizes)}) {
            for (int field = 0; field < count(fields_); ++field) {
                channels.push_back(fields_[field].to_grid(block(field).take(scaled)));
            }
        }
        return {at::cat(channels, 1), free_.take(data + step).to(type),
                free_.take(by_coefficient(sizes * fitted_[gain])).to(type)};
    }

    [[nodiscard]] at::Tensor decode(const at::Tensor& outputs) const override {
        at::Tensor coefficients;
        std::int64_t first = 0;
        for (int field = 0; field < count(fields_); ++field) {
            const std::int64_t size = fields_[field].channels * size_of(basis_);
            block(field).add(
                coefficients, field_of_.size(0),
                fields_[field].from_grid(outputs.narrow(1, first, size).to(at::kDouble)));
            first += size;
        }
        return free_.take(coefficients).to(outputs.scalar_type());
    }

    [[nodiscard]] at::Tensor pull(const at::Tensor& gradient) const override {
        at::Tensor whole;
        free_.add(whole, field_of_.size(0), gradient.to(at::kDouble));
        std::vector<at::Tensor> parts;
        parts.reserve(fields_.size());
        for (int field = 0; field < count(fields_); ++field) {
            parts.push_back(fields_[field].from_grid.transposed(block(field).take(whole)));
        }
        return at::cat(parts, 1);
    }

    [[nodiscard]] State state() const override { return {{"fields", fitted_}}; }

private:
    /// The rows of `fitted_`: of the spread data, of the step, and of what is left over the step.
    enum Fitted : std::uint8_t { centre, spread, typical, gain };

    struct FieldGrid {
        BasisChange to_grid;
        BasisChange from_grid;
        std::int64_t channels;
    };

    [[nodiscard]] const Selection& block(int field) const {
        return solver_.discretisation().block(0, field);
    }

    [[nodiscard]] std::pair<at::Tensor, at::Tensor> start(const at::Tensor& parameters) const {
        const Batch batch = solver_.discretisation().batch(parameters);
        const at::Tensor data = solver_.spread_data(batch);
        return {data, solver_.correction(batch, data, 1)};
    }

    /// [case, field].
    [[nodiscard]] at::Tensor means(const at::Tensor& coefficients) const {
        std::vector<at::Tensor> columns;
        columns.reserve(fields_.size());
        for (int field = 0; field < count(fields_); ++field) {
            columns.push_back(block(field).take(coefficients).mean(1));
        }
        return at::stack(columns, 1);
    }

    /// [case, field]: never far below the typical one, since a small step proves no small error.
    [[nodiscard]] at::Tensor sizes_of(const at::Tensor& step) const {
        return means(step.square()).sqrt().hypot(0.1 * fitted_[typical]);
    }

    [[nodiscard]] at::Tensor by_coefficient(const at::Tensor& by_field) const {
        return by_field.index_select(-1, field_of_);
    }

    Solver solver_;
    Selection free_;
    InputScaling features_;
    TensorBasis basis_;
    BasisChange functions_;
    at::Tensor positions_;
    at::Tensor field_of_;
    at::Tensor fitted_; ///< [Fitted, field]
    std::vector<FieldGrid> fields_;
};

} // namespace

TensorBasis network_grid(const Space& space) {
    int finest = 0;
    for (int field = 0; field < count(space.fields()); ++field) {
        finest = size_of(space.basis(0, field)) > size_of(space.basis(0, finest)) ? field : finest;
    }
    const TensorBasis& basis = space.basis(0, finest);
    return {basis.begin(), basis.begin() + std::max(1, count(space.mesh_in_space(0)))};
}

std::unique_ptr<Encoding> make_grid_encoding(const Discretisation& discretisation) {
    return std::make_unique<GridEncoding>(discretisation);
}

} // namespace iganet
