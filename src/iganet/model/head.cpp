#include "iganet/model/head.h"

#include <cmath>
#include <set>

#include "iganet/backend/pipeline_kernel.h"
#include "iganet/base/axes.h"
#include "iganet/base/error.h"
#include "iganet/formula/calculus.h"

namespace iganet {
namespace {

std::vector<Expr> bent_variables(const Head& head, const std::vector<Expr>& values) {
    std::vector<Expr> x;
    for (int i = 0; i < count(values); ++i) {
        const Parameter& parameter = head.parameters[i];
        const double bend = head.bends[i];
        const double span = parameter.high - parameter.low;
        const Expr rise = values[i] - parameter.low;
        x.push_back(bend == 0
                        ? rise * (2 / span) - 1
                        : call(Op::log, 1 + rise * (std::expm1(bend) / span)) * (2 / bend) - 1);
    }
    return x;
}

} // namespace

std::vector<int> varying_columns(const Parameters& parameters) {
    std::vector<int> columns;
    for (int i = 0; i < count(parameters); ++i) {
        if (parameters[i].varies() && !parameters[i].shapes) {
            columns.push_back(i);
        }
    }
    return columns;
}

at::Tensor Head::variables(const at::Tensor& values) const {
    Pipeline pipeline(count(parameters));
    pipeline.finish(bent_variables(*this, pipeline.inputs()));
    return host_pipeline(pipeline)(values).t();
}

at::Tensor Head::operator()(const at::Tensor& values) const {
    Pipeline pipeline(count(parameters));
    pipeline.finish(add_to(pipeline, pipeline.inputs()));
    return host_pipeline(pipeline)(values).t();
}

std::vector<Expr> Head::add_to(Pipeline& pipeline, const std::vector<Expr>& values,
                               Seeds* seeds) const {
    const std::vector<Expr> formulas = bent_variables(*this, values);
    const std::vector<Expr> x = pipeline.keep(formulas);
    std::vector<std::vector<Expr>> slopes;
    const std::vector<Expr> y =
        pipeline.keep(series.add_to(pipeline, x, seeds != nullptr ? &slopes : nullptr));
    for (int axis = 0; axis < count(slopes); ++axis) {
        const Expr rate = partial_derivative(formulas[axis], values[axis].symbol());
        std::map<Symbol, Expr>& own = seeds->emplace_back();
        own[x[axis].symbol()] = rate;
        for (int output = 0; output < count(y); ++output) {
            own[y[output].symbol()] = rate * slopes[axis][output];
        }
    }
    std::vector<Expr> outputs;
    for (int output = 0; const double sign : to_vector(signs)) {
        const std::vector<double> line = to_vector(trend.select(1, output));
        Expr size = line.back();
        for (int axis = 0; axis < count(x); ++axis) {
            size = size + line[axis] * x[axis];
        }
        outputs.push_back(sign == 0 ? call(Op::exp, size) * y[output]
                                    : sign * call(Op::exp, size + y[output]));
        ++output;
    }
    return outputs;
}

State Head::state() const {
    std::vector<int> degrees;
    for (const Degrees& term : series.terms) {
        degrees.insert(degrees.end(), term.begin(), term.end());
    }
    State result;
    nest(result, "head",
         {{"bends", to_tensor(bends, {-1}, at::kDouble)},
          {"degrees", to_tensor(degrees, {count(series.terms), -1}, at::kByte)},
          {"weights", series.weights},
          {"trend", trend},
          {"signs", signs},
          {"accuracy", as_dataset(static_cast<int>(accuracy))}});
    return result;
}

Head Head::from(const State& state, const Parameters& family, std::int64_t outputs) {
    Head head;
    for (const int column : varying_columns(family)) {
        head.parameters.push_back(family[column]);
    }
    const int size = count(head.parameters);
    const at::Tensor degrees = taken(state, "head/degrees", {any_size, size}, at::kDouble);
    for (const at::Tensor& row : degrees.clamp(0, max_head_degree).to(at::kInt).unbind()) {
        head.series.terms.emplace_back(row.const_data_ptr<int>(), row.const_data_ptr<int>() + size);
    }
    if (size == 0 || size > max_head_parameters || outputs == 0 ||
        any_of((degrees < 0) | (degrees > max_head_degree))) {
        throw InputError("the dataset /head/degrees does not fit the problem");
    }
    head.bends = to_vector(taken(state, "head/bends", {size}, at::kDouble));
    head.series.weights = taken(state, "head/weights", {degrees.size(0), outputs}, at::kDouble);
    head.trend = taken(state, "head/trend", {size + 1, outputs}, at::kDouble);
    head.signs = taken(state, "head/signs", {outputs}, at::kDouble);
    head.accuracy = static_cast<Accuracy>(taken_number(state, "head/accuracy", 0, 2));
    return head;
}

} // namespace iganet
