#include <stdexcept>

#include <ATen/ops/arange.h>

#include "iganet/backend/backend.h"
#include "iganet/backend/contraction.h"
#include "iganet/backend/grid_plan.h"
#include "iganet/backend/tensor_spline.h"
#include "iganet/formula/program.h"

namespace iganet {
namespace {

using Tensors = std::vector<at::Tensor>;

at::Tensor apply(Op op, const at::Tensor& a, const at::Tensor& b, const at::Tensor& c) {
    switch (op) {
    case Op::negate: return -a;
    case Op::abs: return a.abs();
    case Op::floor: return a.floor();
    case Op::sqrt: return a.sqrt();
    case Op::exp: return a.exp();
    case Op::log: return a.log();
    case Op::sin: return a.sin();
    case Op::cos: return a.cos();
    case Op::tan: return a.tan();
    case Op::asin: return a.asin();
    case Op::acos: return a.acos();
    case Op::atan: return a.atan();
    case Op::sinh: return a.sinh();
    case Op::cosh: return a.cosh();
    case Op::tanh: return a.tanh();
    case Op::asinh: return a.asinh();
    case Op::acosh: return a.acosh();
    case Op::atanh: return a.atanh();
    case Op::erf: return a.erf();
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::pow: return a.pow(b);
    case Op::atan2: return a.atan2(b);
    case Op::min: return a.minimum(b);
    case Op::max: return a.maximum(b);
    case Op::less: return (a < b).to(a.dtype());
    case Op::less_equal: return (a <= b).to(a.dtype());
    case Op::equal: return (a == b).to(a.dtype());
    case Op::select: return at::where(a != 0, b, c);
    case Op::constant:
    case Op::symbol: break;
    }
    throw std::logic_error("a leaf is no operation");
}

class AtenKernel {
public:
    AtenKernel(const GridSpec& spec, const at::TensorOptions& options)
        : plan_(spec), program_(plan_.outputs), options_(options),
          evaluation_(dense(plan_.evaluation)), integration_(dense(plan_.integration)),
          last_use_(program_.instructions.size()) {
        for (int i = 0; i < count(last_use_); ++i) {
            const auto& instruction = program_.instructions[i];
            for (int k = 0; k < arity(instruction.op); ++k) {
                last_use_[instruction.operands[k]] = i;
            }
        }
        for (const int output : program_.outputs) {
            last_use_[output] = -1;
        }
    }

    GridResults operator()(const GridArguments& arguments) const {
        const Tensors outputs = compute(arguments, evaluate(arguments));
        const auto split = outputs.begin() + plan_.stored;
        return {plan_.stored > 0 ? at::stack(Tensors(outputs.begin(), split), 1) : at::Tensor(),
                integrate({split, outputs.end()}, arguments.parameters.size(0))};
    }

private:
    [[nodiscard]] Tensors dense(const Forest& forest) const {
        Tensors matrices;
        for (const BandMatrix& table : forest.tables) {
            matrices.push_back(to_tensor(table.dense(), {table.rows(), table.columns}, options_));
        }
        return matrices;
    }

    [[nodiscard]] std::int64_t points_before(int axis) const {
        return product(std::span(plan_.points).first(axis));
    }

    [[nodiscard]] Tensors evaluate(const GridArguments& arguments) const {
        Tensors arrays;
        for (const Forest::Root& root : plan_.evaluation.roots) {
            arrays.push_back(
                arguments.splines[root.tensor].narrow(1, root.offset, product(root.shape)));
        }
        for (int axis = 0; axis < plan_.axes(); ++axis) {
            Tensors next;
            for (const Forest::Node& node : plan_.evaluation.levels[axis]) {
                next.push_back(
                    contract(evaluation_[node.table], arrays[node.parent], points_before(axis)));
            }
            arrays = std::move(next);
        }
        return arrays;
    }

    [[nodiscard]] at::Tensor input(const Symbol& symbol, const GridArguments& arguments,
                                   const Tensors& leaves) const {
        switch (symbol.kind) {
        case Symbol::Kind::parameter: return arguments.parameters.narrow(1, symbol.index, 1);
        case Symbol::Kind::stored: return arguments.stored.select(1, symbol.index);
        default: return leaves[plan_.leaf_of.at(symbol)];
        }
    }

    [[nodiscard]] Tensors compute(const GridArguments& arguments, const Tensors& leaves) const {
        Tensors values(program_.instructions.size());
        for (int i = 0; i < count(values); ++i) {
            const auto& [op, operands, value] = program_.instructions[i];
            if (op == Op::constant) {
                values[i] = at::full({1, 1}, value, options_.dtype(at::kDouble)).to(options_);
            } else if (op == Op::symbol) {
                values[i] = input(program_.inputs[operands[0]], arguments, leaves);
            } else {
                values[i] =
                    apply(op, values[operands[0]], values[operands[1]], values[operands[2]]);
            }
            for (int k = 0; k < arity(op); ++k) {
                if (last_use_[operands[k]] == i) {
                    values[operands[k]].reset();
                }
            }
        }
        Tensors outputs;
        for (const int output : program_.outputs) {
            outputs.push_back(
                values[output].expand({arguments.parameters.size(0), product(plan_.points)}));
        }
        return outputs;
    }

    [[nodiscard]] Tensors integrate(Tensors arrays, std::int64_t cases) const {
        const Forest& forest = plan_.integration;
        for (int axis = plan_.axes() - 1; axis >= 0; --axis) {
            Tensors parents(axis == 0 ? forest.roots.size() : forest.levels[axis - 1].size());
            for (int i = 0; i < count(arrays); ++i) {
                const Forest::Node& node = forest.levels[axis][i];
                const at::Tensor part =
                    contract(integration_[node.table].t(), arrays[i], points_before(axis));
                at::Tensor& sum = parents[node.parent];
                sum = sum.defined() ? sum + part : part;
            }
            arrays = std::move(parents);
        }
        Tensors integrals;
        for (const std::int64_t size : plan_.integral_sizes) {
            integrals.push_back(at::zeros({cases, size}, options_));
        }
        for (int i = 0; i < count(arrays); ++i) {
            if (const Forest::Root& root = forest.roots[i]; arrays[i].defined()) {
                integrals[root.tensor].narrow(1, root.offset, product(root.shape)).copy_(arrays[i]);
            }
        }
        return integrals;
    }

    GridPlan plan_;
    Program program_;
    at::TensorOptions options_;
    Tensors evaluation_;
    Tensors integration_;
    std::vector<int> last_use_;
};

/// Each step is a grid kernel with a point for each case.
void repeat_steps(const RecurrenceSpec& spec, const at::Tensor& variables, const at::Tensor& table,
                  std::int64_t steps) {
    const AtenKernel step(
        {.grid = {Rule::at(std::vector<double>(variables.size(1)))}, .stored = spec.in_lockstep()},
        variables.options());
    for (std::int64_t i = 0; i < steps; ++i) {
        const at::Tensor next = step({.parameters = table.defined() ? table.narrow(0, i, 1)
                                                                    : variables.new_empty({1, 0}),
                                      .stored = variables.unsqueeze(0)})
                                    .stored[0];
        variables.slice(0, 0, count(spec.next)).copy_(next.slice(0, 0, -1));
        if (!spec.continues.is(1) && !any_of(next[-1] != 0)) {
            return;
        }
    }
}

class AtenBackend final : public Backend {
public:
    using Backend::Backend;

    [[nodiscard]] std::string name() const override { return "aten"; }

    [[nodiscard]] GridKernel compile(const GridSpec& spec, at::ScalarType type) const override {
        return AtenKernel(spec, at::device(device()).dtype(type));
    }

    [[nodiscard]] RecurrenceKernel compile_recurrence(const RecurrenceSpec& spec,
                                                      at::ScalarType /*type*/) const override {
        return std::bind_front(repeat_steps, spec);
    }

    [[nodiscard]] ScatteredKernel compile_scattered(const TensorBasis& basis, const Orders& orders,
                                                    at::ScalarType type) const override {
        return [orders, spline = TensorSpline(basis, at::device(device()).dtype(type))](
                   const at::Tensor& coefficients, const at::Tensor& points) {
            const at::Tensor all = points.flatten(0, -2);
            TensorSpline::Indices indices = spline.indices(all);
            if (coefficients.dim() == 2) {
                // Each spline's functions come after those of the splines before it.
                const at::Tensor starts =
                    at::arange(points.size(0), indices.functions.options()) * coefficients.size(1);
                indices.functions += starts.repeat_interleave(points.size(1)).unsqueeze(1);
            }
            return spline.step_by_step(coefficients, all, indices, orders)
                .view(points.sizes().slice(0, points.dim() - 1));
        };
    }
};

} // namespace

std::shared_ptr<Backend> make_aten_backend(const at::Device& device) {
    return std::make_shared<AtenBackend>(device);
}

} // namespace iganet
