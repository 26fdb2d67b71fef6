#include "iganet/query/gradients.h"

#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/formula/switches.h"
#include "iganet/model/head.h"

namespace iganet {
namespace {

/// A stencil reaches this share of a parameter's range, or of its value if that is less. Both the
/// curvature and the rounding of a residual then leave about eight digits.
constexpr double gradient_step = 1e-4;

} // namespace

void check_gradients(const Problem& problem, const Query& query) {
    const std::vector<int> columns = varying_columns(problem.parameters);
    if (problem.quantities.empty() || columns.empty()) {
        throw InputError(
            fmt::format("a gradient is that of the quantities in the parameters that have a "
                        "range, and the config has no such {}",
                        columns.empty() ? "parameter" : "quantity"));
    }
    for (const auto& [index, formula] : query.formulas) {
        for (const Symbol& symbol : symbols_in({formula}, Symbol::Kind::parameter)) {
            if (problem.parameters[symbol.index].varies()) {
                throw InputError(fmt::format(
                    "a gradient holds each function fixed, but the formula of {} has {}",
                    problem.parameters[index].name, problem.parameters[symbol.index].name));
            }
        }
    }
    for (const Quantity& quantity : problem.quantities) {
        const auto switches = [&](Symbol::Kind kind) {
            return switches_with({quantity.formula}, kind);
        };
        if (quantity.kind == Quantity::Kind::integral &&
            (switches(Symbol::Kind::field) ||
             (switches(Symbol::Kind::coordinate) &&
              (switches(Symbol::Kind::parameter) || problem.geometry.has_parameters())))) {
            spdlog::warn(
                "{} integrates a condition whose edge may move, and its gradient may miss that; "
                "smooth it, as in (1 + tanh((u - 5)/0.1))/2 for u > 5",
                quantity.name);
        }
    }
    if (!problem.resolution.shortfalls.empty()) {
        spdlog::warn("the gradients may miss the motion of data that the space does not resolve");
    }
    for (const int column : columns) {
        if (const auto fitted = problem.fitted_to.find(column);
            fitted != problem.fitted_to.end() && fitted->second.low == fitted->second.high) {
            spdlog::warn(
                "there is no gradient in {}, as the mesh has been fitted to its one value; "
                "widen its range in the config",
                problem.parameters[column].name);
        }
    }
}

std::vector<Stencil> stencils_around(const Problem& problem, const at::Tensor& cases) {
    const at::Tensor host = on_host(cases);
    std::vector<Stencil> stencils;
    for (const int column : varying_columns(problem.parameters)) {
        const Parameter& parameter = problem.parameters[column];
        const auto fitted = problem.fitted_to.find(column);
        const Interval room = fitted != problem.fitted_to.end()
                                  ? fitted->second
                                  : Interval{parameter.low, parameter.high};
        const at::Tensor values = host.narrow(1, column, 1);
        const double span = parameter.high - parameter.low;
        const at::Tensor step =
            gradient_step *
            (parameter.low * parameter.high > 0
                 ? values.abs().clamp(
                       std::min({span, std::abs(parameter.low), std::abs(parameter.high)}), span)
                 : at::full(values.sizes(), span, at::kDouble));
        const at::Tensor is_low = (values >= room.low) & (values - step < room.low);
        const at::Tensor is_high = (values <= room.high) & (values + step > room.high);
        Stencil& stencil = stencils.emplace_back();
        stencil.offsets = {at::where(is_high, -2 * step, step), at::where(is_low, 2 * step, -step)};
        for (int side = 0; side < 2; ++side) {
            stencil.parameters[side] = host.clone();
            const at::Tensor moved =
                stencil.parameters[side].narrow(1, column, 1).add_(stencil.offsets[side]);
            stencil.offsets[side] = (moved - values).masked_fill(is_low & is_high, NAN);
        }
    }
    return stencils;
}

at::Tensor gradients_from(const at::Tensor& values, const std::vector<Stencil>& stencils,
                          const std::vector<std::array<at::Tensor, 2>>& beside) {
    std::vector<at::Tensor> slopes;
    slopes.reserve(stencils.size());
    for (std::size_t i = 0; i < stencils.size(); ++i) {
        slopes.push_back(stencils[i].slope(values, beside[i]));
    }
    return at::stack(slopes, 2);
}

at::Tensor
gradients_by_differences(const Problem& problem, const at::Tensor& cases, const at::Tensor& values,
                         const std::function<at::Tensor(const at::Tensor&)>& quantities) {
    const std::vector<Stencil> stencils = stencils_around(problem, cases);
    std::vector<std::array<at::Tensor, 2>> beside;
    beside.reserve(stencils.size());
    for (const Stencil& stencil : stencils) {
        beside.push_back({quantities(stencil.parameters[0]), quantities(stencil.parameters[1])});
    }
    return gradients_from(values, stencils, beside);
}

void add_gradients(State& rows, const Problem& problem, const at::Tensor& gradients) {
    for (int i = 0; i < count(problem.quantities); ++i) {
        const std::string& name = problem.quantities[i].name;
        const at::Tensor is_missing = rows.at("quantities/" + name).isnan();
        for (int j = 0; const int column : varying_columns(problem.parameters)) {
            rows[fmt::format("gradients/{}/{}", name, problem.parameters[column].name)] =
                gradients.select(1, i).select(1, j++).masked_fill(is_missing.cpu(), NAN);
        }
    }
}

at::Tensor by_quantity(const State& rows, const std::string& group, const Problem& problem) {
    std::vector<at::Tensor> columns;
    columns.reserve(problem.quantities.size());
    for (const Quantity& quantity : problem.quantities) {
        columns.push_back(on_host(rows.at(group + "/" + quantity.name)));
    }
    return at::stack(columns, 1);
}

} // namespace iganet
