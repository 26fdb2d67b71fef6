#include "iganet/study/goals.h"

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/formula/scope.h"
#include "iganet/operator/quantities.h"

namespace iganet::study {
namespace {

void require_known(const Problem& problem, const std::string& name) {
    std::vector<std::string> known;
    std::ranges::transform(problem.quantities, std::back_inserter(known), &Quantity::name);
    for (const Parameter& parameter : problem.parameters) {
        if (parameter.varies() && !parameter.shapes) {
            known.push_back(parameter.name);
        }
    }
    if (std::ranges::find(known, name) == known.end()) {
        if (name.find_first_of("*/^+(") != std::string::npos) {
            throw InputError(fmt::format(
                R"("{}" is no name; make a formula one of the config's "quantities", and train on with --resume)",
                name));
        }
        throw InputError(fmt::format("unknown quantity \"{}\"{}", name,
                                     problem.quantities.empty()
                                         ? "; the model's config has no \"quantities\""
                                         : suggestion(name, known)));
    }
}

/// A quantity hides a parameter of its name.
int position_of(const Problem& problem, const std::string& name) {
    const auto quantity = std::ranges::find(problem.quantities, name, &Quantity::name);
    const auto parameter = std::ranges::find(problem.parameters, name, &Parameter::name);
    return static_cast<int>(
        quantity - problem.quantities.begin() +
        (quantity != problem.quantities.end() ? 0 : parameter - problem.parameters.begin()));
}

} // namespace

std::string Goal::bound() const { return fmt::format("{} {:.9g}", sign > 0 ? "<=" : ">=", limit); }

bool Goal::is_met(double value) const { return sign * (value - limit) <= 1e-13 * std::abs(limit); }

Goal read_objective(const Problem& problem, const std::string& name, bool greatest) {
    require_known(problem, name);
    return {name, greatest ? -1.0 : 1.0};
}

Goal read_bound(const Problem& problem, std::string_view text, const Goals& earlier) {
    const std::string no_equations =
        "no design meets an equation to the last digit; give two bounds with some room between";
    // The name of a quantity may hold any sign, and a number holds none.
    const std::size_t mark = text.find_last_of("<>");
    if (mark == std::string_view::npos) {
        throw InputError(text.find('=') != std::string_view::npos
                             ? no_equations
                             : "write 'NAME<=LIMIT' or 'NAME>=LIMIT', in quotes for the shell");
    }
    Goal goal{std::string(trim(text.substr(0, mark))), text[mark] == '<' ? 1.0 : -1.0};
    require_known(problem, goal.name);
    const std::string_view limit = text.substr(mark + (text.substr(mark + 1, 1) == "=" ? 2 : 1));
    Scope numbers;
    for (const Parameter& parameter : problem.parameters) {
        numbers.forbid(
            parameter.name,
            "a limit is a number; bound a quantity that holds the ratio or the difference");
    }
    goal.limit = numbers.read(limit).scalar().constant().value_or(NAN);
    if (!std::isfinite(goal.limit)) {
        throw InputError("the limit is not a finite number");
    }
    for (const Goal& other : std::span(earlier).subspan(1)) {
        if (other.name == goal.name && other.sign != goal.sign && other.limit == goal.limit) {
            throw InputError(no_equations);
        }
    }
    return goal;
}

Response response_of(const Problem& problem, const Goals& goals, const Response& all) {
    std::vector<int> positions;
    for (const Goal& goal : goals) {
        positions.push_back(position_of(problem, goal.name));
    }
    return all.then(
        [positions](const Vector&, const Vector& values) -> Vector { return values(positions); });
}

bool has_extremes(const Problem& problem, const Goals& goals) {
    return std::ranges::any_of(problem.quantities, [&](const Quantity& quantity) {
        return quantity.kind != Quantity::Kind::integral &&
               quantity.kind != Quantity::Kind::value &&
               std::ranges::count(goals, quantity.name, &Goal::name) > 0;
    });
}

} // namespace iganet::study
