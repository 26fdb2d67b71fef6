#include "iganet/exports/formats.h"

#include <numbers>

#include <nlohmann/json.hpp>

#include "iganet/exports/onnx_graph.h"
#include "iganet/formula/program.h"

namespace iganet {
namespace {

using Type = OnnxGraph::Type;

/// Terms and centres go in blocks of so many, so that a large batch takes little memory.
constexpr int onnx_block = 256;

/// A Pipeline as nodes on arrays [case, slot].
class OnnxPipeline {
public:
    OnnxPipeline(OnnxGraph& graph, const Pipeline& pipeline, Type type)
        : graph_(&graph), type_(type) {
        values_.push_back({{0, pipeline.input_count()}, graph.cast("parameters", type)});
        // It gives a constant its axis of cases, whatever the parameters are.
        const std::string first = slots({0, 1});
        zeros_ = graph.cast(graph.node("Less", {first, first}), type);
        for (const Pipeline::Layer& layer : pipeline.layers()) {
            std::string value =
                std::visit([&](const auto& rule) { return add(rule, layer); }, layer.rule);
            values_.emplace_back(layer.out, std::move(value));
        }
    }

    std::string outputs(const Pipeline::Range& range) {
        return slots({values_.back().first.first + range.first, range.size});
    }

private:
    std::string number(double value) { return graph_->constant({value}, {}, type_); }
    std::string indices(const std::vector<double>& values) {
        return graph_->constant(values, {count(values)}, Type::int64);
    }
    std::string joined(const std::vector<std::string>& parts) {
        return parts.size() == 1 ? parts[0] : graph_->node("Concat", parts, {{"axis", 1}});
    }
    /// So many rows of a table, from `first` on.
    std::string rows(const std::vector<double>& table, std::ptrdiff_t first, int size, int width) {
        return graph_->constant(
            {table.begin() + first * width, table.begin() + (first + size) * width}, {size, width},
            type_);
    }
    void add_to(std::string& sum, const std::string& part) {
        sum = sum.empty() ? part : graph_->node("Add", {sum, part});
    }

    std::string slots(const Pipeline::Range& range) {
        std::vector<std::string> parts;
        for (const auto& [own, value] : values_) {
            const double first = std::max(range.first - own.first, 0);
            const double last = std::min(range.first + range.size - own.first, own.size);
            if (first < last) {
                parts.push_back(last - first == own.size
                                    ? value
                                    : graph_->node("Slice", {value, indices({first}),
                                                             indices({last}), indices({1})}));
            }
        }
        return joined(parts);
    }

    std::string operation(Op op, const std::vector<std::string>& x) {
        static const std::map<Op, const char*> plain = {
            {Op::negate, "Neg"}, {Op::abs, "Abs"},      {Op::floor, "Floor"},  {Op::sqrt, "Sqrt"},
            {Op::exp, "Exp"},    {Op::log, "Log"},      {Op::sin, "Sin"},      {Op::tanh, "Tanh"},
            {Op::add, "Add"},    {Op::subtract, "Sub"}, {Op::multiply, "Mul"}, {Op::divide, "Div"},
            {Op::pow, "Pow"},    {Op::min, "Min"},      {Op::max, "Max"}};
        static const std::map<Op, const char*> comparisons = {
            {Op::less, "Less"}, {Op::less_equal, "LessOrEqual"}, {Op::equal, "Equal"}};
        // Runtimes have these only in single precision.
        static const std::map<Op, const char*> single = {
            {Op::cos, "Cos"},     {Op::tan, "Tan"},     {Op::asin, "Asin"}, {Op::acos, "Acos"},
            {Op::atan, "Atan"},   {Op::sinh, "Sinh"},   {Op::cosh, "Cosh"}, {Op::asinh, "Asinh"},
            {Op::acosh, "Acosh"}, {Op::atanh, "Atanh"}, {Op::erf, "Erf"}};
        if (plain.contains(op)) {
            return graph_->node(plain.at(op), x);
        }
        if (comparisons.contains(op)) {
            return graph_->cast(graph_->node(comparisons.at(op), x), type_);
        }
        if (single.contains(op)) {
            return graph_->cast(graph_->node(single.at(op), {graph_->cast(x[0], Type::float32)}),
                                type_);
        }
        if (op == Op::select) {
            return graph_->node("Where", {graph_->node("Equal", {x[0], number(0)}), x[2], x[1]});
        }
        const Expr rise = Pipeline::slot(0);
        const Expr run = Pipeline::slot(1);
        const Expr half_turn = select(call(Op::less, rise, 0), -std::numbers::pi, std::numbers::pi);
        const Expr angle =
            call(Op::atan, select(rise, rise / run, 0)) + call(Op::less, run, 0) * half_turn;
        return formulas({angle}, [&](int slot) { return x[slot]; }).front();
    }

    std::vector<std::string> formulas(const std::vector<Expr>& roots,
                                      const std::function<std::string(int)>& slot) {
        const Program program(roots);
        std::vector<std::string> values;
        for (const auto& [op, operands, value] : program.instructions) {
            std::vector<std::string> inputs(arity(op));
            for (int i = 0; i < arity(op); ++i) {
                inputs[i] = values[operands.at(i)];
            }
            values.push_back(op == Op::constant
                                 ? number(value)
                                 : (op == Op::symbol ? slot(program.inputs[operands[0]].index)
                                                     : operation(op, inputs)));
        }
        std::vector<std::string> outputs;
        for (const int output : program.outputs) {
            outputs.push_back(program.instructions[output].op == Op::constant
                                  ? graph_->node("Add", {zeros_, values[output]})
                                  : values[output]);
        }
        return outputs;
    }

    /// For Formulas and Chebyshev.
    std::string add(const auto& /*rule*/, const Pipeline::Layer& layer) {
        return joined(formulas(layer.formulas(), [&](int slot) { return slots({slot, 1}); }));
    }

    std::string add(const Pipeline::Map& rule, const Pipeline::Layer& layer) {
        return formulas({rule.formula}, [&](int) { return slots(layer.in); }).front();
    }

    std::string add(const Pipeline::Dense& rule, const Pipeline::Layer& layer) {
        return graph_->node(
            "Add", {graph_->node("MatMul", {slots(layer.in),
                                            rows(*rule.weights, 0, layer.in.size, layer.out.size)}),
                    rows(*rule.weights, layer.in.size, 1, layer.out.size)});
    }

    std::string add(const Pipeline::Radial& rule, const Pipeline::Layer& layer) {
        const int inputs = layer.in.size;
        const int centres = count(*rule.centres) / inputs;
        std::string sum;
        for (int first = 0; first < centres; first += onnx_block) {
            const int size = std::min(onnx_block, centres - first);
            std::string total = number(4);
            for (int axis = 0; axis < inputs; ++axis) {
                std::vector<double> places(size);
                for (int i = 0; i < size; ++i) {
                    places[i] = (*rule.centres)[(first + i) * inputs + axis];
                }
                const std::string gap = graph_->node(
                    "Sub", {slots({layer.in.first + axis, 1}), rows(places, 0, 1, size)});
                add_to(total, graph_->node("Mul", {gap, gap}));
            }
            const std::string values =
                graph_->node("Div", {number(16), graph_->node("Mul", {total, total})});
            add_to(sum, graph_->node("MatMul",
                                     {values, rows(*rule.weights, first, size, layer.out.size)}));
        }
        return sum;
    }

    std::string add(const Pipeline::Products& rule, const Pipeline::Layer& layer) {
        // As [input, case], whose rows are quick to gather. The last is 1, for terms with few
        // factors.
        const std::string table = graph_->node(
            "Transpose", {joined({slots(layer.in), graph_->node("Add", {zeros_, number(1)})})});
        const int terms = count(*rule.terms);
        std::vector<double> path;
        std::string sum;
        for (int first = 0; first < terms; first += onnx_block) {
            const int size = std::min(onnx_block, terms - first);
            std::vector<std::vector<double>> factors;
            for (int i = 0; i < size; ++i) {
                const auto [depth, input] = (*rule.terms)[first + i];
                path.resize(depth);
                path.push_back(input);
                factors.resize(std::max(factors.size(), path.size()),
                               std::vector<double>(size, layer.in.size));
                for (int level = 0; level <= depth; ++level) {
                    factors[level][i] = path[level];
                }
            }
            std::string product;
            for (const std::vector<double>& level : factors) {
                const std::string own = graph_->node("Gather", {table, indices(level)});
                product = product.empty() ? own : graph_->node("Mul", {product, own});
            }
            add_to(sum,
                   graph_->node("Gemm", {product, rows(*rule.weights, first, size, layer.out.size)},
                                {{"transA", 1}}));
        }
        return sum;
    }

    OnnxGraph* graph_;
    Type type_;
    std::vector<std::pair<Pipeline::Range, std::string>> values_;
    std::string zeros_; ///< [case, 1]
};

} // namespace

std::string onnx_file(const ExportedModel& model, const std::string& name) {
    OnnxGraph graph;
    graph.add_input("parameters", count(model.parameters));
    const Type type = model.single_precision ? Type::float32 : Type::float64;
    if (const QuantityOutputs layout{count(model.names)}; layout.quantities > 0) {
        OnnxPipeline pipeline(graph, model.quantities, type);
        graph.add_output("quantities", pipeline.outputs({0, layout.quantities}), layout.quantities);
        graph.add_output("bounds", pipeline.outputs({layout.first_bound(), layout.quantities}),
                         layout.quantities);
    }
    if (const auto& coefficients = model.coefficients) {
        const int size = coefficients->output_count();
        graph.add_output("coefficients",
                         OnnxPipeline(graph, *coefficients, type).outputs({0, size}), size);
    }
    nlohmann::json names;
    nlohmann::json ranges;
    for (const Parameter& parameter : model.parameters) {
        names.push_back(parameter.name);
        ranges.push_back({parameter.low, parameter.high});
    }
    return graph.model(name, {{"parameters", names.dump()},
                              {"ranges", ranges.dump()},
                              {"quantities", nlohmann::json(model.names).dump()}});
}

} // namespace iganet
