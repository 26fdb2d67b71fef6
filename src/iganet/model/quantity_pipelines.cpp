#include "iganet/model/quantity_pipelines.h"

#include <ATen/ops/full_like.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "iganet/backend/pipeline_kernel.h"
#include "iganet/formula/calculus.h"

namespace iganet {
namespace {

using Single = PipelineOptions::Single;

constexpr double single_rounding = std::numeric_limits<float>::epsilon();
/// In single precision, the parameters and the sums are off by so many roundings.
constexpr double input_roundings = 4;
constexpr double sum_roundings = 32;
/// What they do to the quantities is judged from so many cases.
constexpr std::int64_t rounded_cases = 256;

int count_inputs(const Problem& problem, const PipelineOptions& options) {
    return options.takes_constants ? count(problem.parameters)
                                   : count(varying_columns(problem.parameters));
}

std::vector<Expr> add_quantities(Pipeline& pipeline, const Model& model, const HeldParameters& held,
                                 Head::Seeds* seeds) {
    const Problem& problem = model.discretisation().problem();
    std::vector<Expr> quantities(problem.quantities.size());
    if (const auto& head = model.head()) {
        const std::vector<Expr> outputs = head->add_to(pipeline, held.varying, seeds);
        for (int i = 0; const int position : head_quantities(problem)) {
            quantities[position] = outputs[i++];
        }
    }
    for (int i = 0; const Quantity& quantity : problem.quantities) {
        if (quantity.kind == Quantity::Kind::formula) {
            quantities[i] = substitute(quantity.formula, [&](const Symbol& symbol) {
                return (symbol.kind == Symbol::Kind::stored ? quantities : held.all)[symbol.index];
            });
        }
        ++i;
    }
    return quantities;
}

/// What single precision may do to each of the `quantities`.
std::vector<Expr> rounding_errors(const Model& model, const std::vector<Expr>& quantities,
                                  Single single) {
    const Parameters& family = model.discretisation().problem().parameters;
    const std::vector<int> columns = varying_columns(family);
    const at::Tensor cases = to_tensor(screening_cases(family, rounded_cases), at::kCPU);
    const at::Tensor values = head_values(model, cases).t();
    const at::Tensor slopes = host_pipeline(jacobian_pipeline(model, {true}))(cases);
    std::vector<Expr> errors;
    for (std::int64_t row = 0; const Expr& quantity : quantities) {
        const at::Tensor own = values[row];
        at::Tensor moved = own.abs();
        for (std::int64_t place = row * count(columns); const int column : columns) {
            const Parameter& parameter = family[column];
            const at::Tensor value = cases.select(1, column);
            const at::Tensor reach = parameter.logarithmic
                                         ? value * std::log(parameter.high / parameter.low)
                                         : at::full_like(value, parameter.high - parameter.low);
            moved = moved + slopes[place++].abs() *
                                (input_roundings * value.abs() + sum_roundings * reach / 2);
        }
        // One that keeps its sign is rounded in proportion to its size.
        const bool is_relative = all_of(own > 0) || all_of(own < 0);
        const auto most =
            (is_relative ? moved / own.abs() : moved).nan_to_num(0, 0).max().item<double>();
        const Expr magnitude = call(Op::abs, quantity);
        errors.push_back(single_rounding * (single == Single::everywhere
                                                ? (is_relative ? most * magnitude : Expr(most))
                                                : magnitude));
        ++row;
    }
    return errors;
}

} // namespace

std::vector<int> head_quantities(const Problem& problem) {
    std::vector<int> positions;
    for (int i = 0; i < count(problem.quantities); ++i) {
        if (problem.quantities[i].kind != Quantity::Kind::formula) {
            positions.push_back(i);
        }
    }
    return positions;
}

std::optional<std::string> why_family_has_no_head(const Parameters& parameters) {
    const int varying = count(varying_columns(parameters));
    if (shapes_of(parameters) != nullptr) {
        return "this model takes its shape from a file, and not from a few numbers";
    }
    if (count_functions(parameters) > 0) {
        return "this model takes a whole function, and not only a few numbers";
    }
    if (varying == 0) {
        return "no parameter of this model has a range";
    }
    if (varying > max_head_parameters) {
        return fmt::format("{} parameters vary, and the limit is {}", varying, max_head_parameters);
    }
    return std::nullopt;
}

bool has_direct_quantities(const Model& model) {
    const Problem& problem = model.discretisation().problem();
    return !why_family_has_no_head(problem.parameters) &&
           (model.head() || head_quantities(problem).empty());
}

std::string why_no_head(const Model& model) {
    return why_family_has_no_head(model.discretisation().problem().parameters)
        .value_or("this model has no head, which gives the quantities straight from the "
                  "parameters. A run fits "
                  "one as it ends, so finish it, or repeat its iganet-train command with --resume. "
                  "There is none "
                  "if a quantity is no number in a part of the ranges");
}

Head::Accuracy head_accuracy(const Model& model) {
    const std::optional<Head>& head = model.head();
    return head ? head->accuracy
                : (has_direct_quantities(model) ? Head::Accuracy::equal : Head::Accuracy::rough);
}

HeldParameters::HeldParameters(Pipeline& pipeline, const Parameters& family,
                               const PipelineOptions& options) {
    const double rounding = options.single == Single::nowhere ? range_slack : single_rounding;
    std::vector<Expr> held;
    for (int input = 0; const Parameter& parameter : family) {
        all.emplace_back(parameter.low);
        if (!parameter.varies() && !options.takes_constants) {
            continue;
        }
        const Expr value = Pipeline::slot(input++);
        const Interval range = accepted_range(parameter, rounding);
        const Expr holds =
            call(Op::less_equal, range.low, value) * call(Op::less_equal, value, range.high);
        is_inside = is_inside * holds;
        if (parameter.varies()) {
            is_within.push_back(holds);
            held.push_back(call(Op::min, call(Op::max, value, parameter.low), parameter.high));
        }
    }
    varying = pipeline.keep(held);
    for (int i = 0; const int column : varying_columns(family)) {
        all[column] = varying[i++];
    }
}

Expr HeldParameters::in(const Expr& formula) const {
    return substitute(formula, [&](const Symbol& symbol) { return all[symbol.index]; });
}

Pipeline quantity_pipeline(const Model& model, const PipelineOptions& options) {
    const Problem& problem = model.discretisation().problem();
    Pipeline pipeline(count_inputs(problem, options));
    const HeldParameters held(pipeline, problem.parameters, options);
    std::vector<Expr> outputs = add_quantities(pipeline, model, held, nullptr);

    const int size = count(outputs);
    std::vector<Expr> bounds(size + 1, NAN);
    if (const auto& calibrated = model.bounds()) {
        std::vector<std::int64_t> columns(size + 1);
        std::iota(columns.begin(), columns.end() - 1, model.head() ? 1 + size : 1);
        bounds = calibrated->add_to(pipeline, std::bind_front(&HeldParameters::in, &held), columns);
    }
    if (options.single != Single::nowhere) {
        const std::vector<Expr> least = rounding_errors(model, outputs, options.single);
        for (int i = 0; i < size; ++i) {
            bounds[i] = call(Op::max, bounds[i], least[i]);
        }
    }
    for (const Expr& bound : bounds) {
        outputs.push_back(select(held.is_inside, bound, NAN));
    }
    outputs.push_back(held.is_inside);
    pipeline.finish(outputs);
    return pipeline;
}

at::Tensor head_values(const Model& model, const at::Tensor& parameters) {
    return host_pipeline(quantity_pipeline(model, {.takes_constants = true}))(parameters)
        .slice(0, 0, count(model.discretisation().problem().quantities))
        .t();
}

Pipeline jacobian_pipeline(const Model& model, const PipelineOptions& options) {
    const Problem& problem = model.discretisation().problem();
    Pipeline pipeline(count_inputs(problem, options));
    const HeldParameters held(pipeline, problem.parameters, options);
    Head::Seeds seeds;
    const std::vector<Expr> quantities = add_quantities(pipeline, model, held, &seeds);
    seeds.resize(held.varying.size());
    std::vector<Expr> outputs;
    for (const Expr& quantity : quantities) {
        for (int i = 0; i < count(seeds); ++i) {
            seeds[i][held.varying[i].symbol()] = 1;
            outputs.push_back(held.is_within[i] * derivative(quantity, [&](const Symbol& symbol) {
                                  return seeds[i].contains(symbol) ? seeds[i].at(symbol) : Expr();
                              }));
        }
    }
    outputs.push_back(held.is_inside);
    pipeline.finish(outputs);
    return pipeline;
}

} // namespace iganet
