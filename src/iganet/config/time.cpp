#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/text.h"
#include "iganet/config/keys.h"
#include "iganet/config/sections.h"
#include "iganet/formula/program.h"

namespace iganet {

TimeSpan read_time_span(const Node& node, const Scope& constant_scope) {
    node.allow_keys(rules::object_in("time").names());
    const auto start = node.find("start");
    TimeSpan span{start ? start->scalar(constant_scope) : 0, node.at("end").scalar(constant_scope)};
    if (const auto duration = span.duration().constant();
        duration && !(*duration > 0 && std::isfinite(*duration))) {
        node.at("end").fail("the end must be a finite time after the start");
    }
    return span;
}

void read_time_resolution(const Node& root, Problem& problem) {
    const auto read = [&](const char* key, int otherwise, int margin = 0) {
        const rules::Rule& range = rules::object_in("time").of(key);
        auto given = root.at("time").find(key);
        // An ODE has no other space than that in time.
        if (const auto space = root.find("space"); !given && space && problem.is_ode()) {
            given = space->find(key);
        }
        return given ? static_cast<int>(given->whole_number(range.low + margin, range.high))
                     : otherwise;
    };
    Resolution& resolution = problem.resolution;
    const int degree = read("degree", problem.is_ode() ? 3 : std::ranges::max(resolution.degree));
    const bool all_evolve = std::ranges::all_of(problem.fields, &Field::is_transient);
    resolution.degree.push_back(degree);
    resolution.elements.push_back(read("elements", problem.is_ode() ? 64 : 16, all_evolve ? 0 : 1));
    resolution.quadrature.push_back(degree + 1);
    const Expr duration = problem.geometry.time.value_or(TimeSpan()).duration();
    problem.data.push_back({{Region()},
                            {duration},
                            "time.end",
                            call(Op::less, 0, duration),
                            "come after the start, but does not"});
}

std::optional<Node> find_initial(const Node& root, const std::vector<Field>& fields, int field) {
    auto section = root.find("initial");
    if (!section || (!section->is_object() && fields.size() == 1)) {
        return section;
    }
    section->allow_keys(names_of(fields));
    return section->find(fields[field].name);
}

void read_initial_section(const Node& root, const Scope& scope, Problem& problem) {
    for (int field = 0; field < count(problem.fields); ++field) {
        const Field& own = problem.fields[field];
        const auto given = find_initial(root, problem.fields, field);
        if (!given && own.is_transient) {
            throw InputError(fmt::format(
                R"(initial: {0} has no initial value, though the equations have dt({0}); write "initial": {{"{0}": ...}})",
                own.name));
        }
        if (!given) {
            continue;
        }
        const std::vector<Expr> values = given->vector_or_zero(scope, own.components);
        if (!own.is_transient) {
            spdlog::warn("{} has no effect, since no equation has dt({})", given->place(),
                         own.name);
        }
        for (int component = 0; component < own.components && own.is_transient; ++component) {
            for (const Region& region : problem.interior()) {
                problem.add(Constraint{{region.patch, problem.geometry.time_axis(), false},
                                       field,
                                       component,
                                       values[component],
                                       given->place()});
            }
        }
    }
}

double read_instant(const Node& node, const Scope& constant_scope, const Problem& problem) {
    const std::string word = lower_case(node.text());
    if (word == "start" || word == "end") {
        return word == "end" ? 1 : 0;
    }
    const Program share(
        {problem.geometry.time.value_or(TimeSpan()).parametric(node.scalar(constant_scope))});
    const CaseTable cases = screening_cases(problem.parameters, 16);
    const auto in_case = [&](std::int64_t row) {
        return share.run([&](const Symbol& symbol) { return cases.row(row)[symbol.index]; })[0];
    };
    for (std::int64_t row = 0; row < cases.cases; ++row) {
        if (!TimeSpan::holds(in_case(row)) || std::abs(in_case(row) - in_case(0)) > 1e-12) {
            node.fail("this must lie between the start and the end, at the same share of that span "
                      "in every case");
        }
    }
    return std::clamp(in_case(0), 0.0, 1.0);
}

} // namespace iganet
