#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/text.h"
#include "iganet/io/config_sections.h"

namespace iganet {
namespace {

/// Refuses a name that a formula could not use, or that is `taken`; then takes it.
void claim_name(const std::string& name, const Node& node, std::vector<std::string>& taken) {
    if (!is_name(name)) {
        node.fail("a name is made of letters, digits and underscores, and starts with no digit");
    }
    if (std::ranges::find(taken, name) != taken.end()) {
        node.fail(fmt::format("the name \"{}\" already has a meaning; choose another", name));
    }
    taken.push_back(name);
}

Parameter read_parameter(const std::string& name, const Node& node) {
    if (!node.is_list() && !node.is_object()) {
        return {name, node.number(), node.number()};
    }
    Parameter parameter{name};
    if (node.is_object()) {
        node.allow_keys({"range", "scale"});
        const auto scale = node.find("scale");
        parameter.logarithmic = scale && scale->choice({"linear", "log"}) == "log";
    }
    const Node range = node.is_object() ? node.at("range") : node;
    const std::vector<Node> ends = range.items();
    if (ends.size() != 2) {
        range.fail(
            fmt::format("a range is [low, high], but this has {}", counted(count(ends), "item")));
    }
    parameter.low = ends[0].number();
    parameter.high = ends[1].number();
    if (parameter.low > parameter.high) {
        range.fail(
            fmt::format("the range runs backwards; write [{}, {}]", parameter.high, parameter.low));
    }
    if (parameter.logarithmic && parameter.low <= 0) {
        range.fail("a range on a log scale must be positive");
    }
    return parameter;
}

/// Collects the formulas of a definition, a vector or a matrix, last index fastest.
void flatten(const Node& node, std::size_t depth, std::vector<std::string>& formulas,
             std::vector<int>& shape) {
    if (formulas.empty() && node.is_list()) {
        shape.push_back(count(node.items()));
    }
    if (node.is_list()
            ? depth >= shape.size() || count(node.items()) != shape[depth] || shape[depth] == 0
            : depth != shape.size()) {
        node.fail("the lists of a definition must be of one length, and not empty");
    }
    if (!node.is_list()) {
        formulas.push_back(node.text());
        return;
    }
    for (const Node& item : node.items()) {
        flatten(item, depth + 1, formulas, shape);
    }
}

std::vector<std::pair<std::string, Node>> members_of(const Node& root, const std::string& key) {
    const auto section = root.find(key);
    return section ? section->members() : std::vector<std::pair<std::string, Node>>();
}

/// Reads "parameters" and "define".
Scope read_names(const Node& root, Constants constants, Problem& problem) {
    Scope scope;
    std::vector<std::string> taken = {"x", "y", "z", "nx", "ny", "nz", "pi"};
    for (const Field& field : problem.fields) {
        const auto own = root.at("pde").find("fields");
        claim_name(field.name, own ? own->at(field.name) : root, taken);
        scope.forbid(field.name,
                     own ? "only the equations and the fluxes may depend on the solution"
                         : "the data of a built-in PDE cannot depend on the solution; "
                           "write \"fields\" and \"equations\" for that");
    }
    for (const auto& [name, node] : members_of(root, "parameters")) {
        claim_name(name, node, taken);
        const Expr symbol(Symbol{Symbol::Kind::parameter, count(problem.parameters)});
        const Parameter& parameter = problem.parameters.emplace_back(read_parameter(name, node));
        scope.bind(name,
                   Value::of(constants == Constants::folded && !parameter.varies() ? parameter.low
                                                                                   : symbol));
    }
    for (const auto& [name, node] : members_of(root, "define")) {
        claim_name(name, node, taken);
        std::vector<std::string> formulas;
        std::vector<int> shape;
        flatten(node, 0, formulas, shape);
        scope.define(name, formulas, shape);
    }
    return scope;
}

void read_exact(const Node& node, const Scope& scope, Problem& problem) {
    std::vector<std::string> names;
    for (const Field& field : problem.fields) {
        names.push_back(field.name);
    }
    if (node.is_object() || names.size() > 1) {
        node.allow_keys(names);
    }
    for (const Field& field : problem.fields) {
        const Node given = node.is_object() ? node.at(field.name) : node;
        problem.exact.push_back(given.vector(scope, field.components));
        for (const Region& region : problem.interior()) {
            problem.data.push_back({region, problem.exact.back(), given.place()});
        }
    }
}

/// A name of the user's own hides a derived field.
void bind_solution(Scope& scope, const Problem& problem) {
    bind_fields(scope, problem.fields);
    for (const auto& [name, value] : problem.derived) {
        if (!scope.knows(name)) {
            scope.bind(name, value);
        }
    }
}

/// `constant_scope` knows no coordinates; `scope` is that of the domain.
Quantity read_quantity(const std::string& name, const Node& node, const Scope& constant_scope,
                       const Scope& scope, const Problem& problem) {
    if (trim(name).empty() || name == "." ||
        name.find_first_of(std::string("/\n\0", 3)) != std::string::npos) {
        node.fail("the name of a quantity must be one line of text without a \"/\"");
    }
    using enum Quantity::Kind;
    static const std::map<std::string, Quantity::Kind> kinds = {
        {"integral", integral}, {"max", max}, {"min", min}, {"value", value}};
    node.allow_keys({"integral", "max", "min", "value", "at", "sides", "where"});
    const std::string kind = node.one_of(keys_of(kinds));
    Quantity quantity{.name = name, .kind = kinds.at(kind), .regions = problem.interior()};
    Scope with_fields = scope;
    bind_solution(with_fields, problem);
    if (quantity.kind == value) {
        node.allow_keys({kind, "at"});
        quantity.at = node.at("at").vector(constant_scope, scope.dimension());
    } else {
        node.allow_keys({kind, "sides", "where"});
    }
    if (node.find("sides") || node.find("where")) {
        with_fields.enter_boundary();
        quantity.regions.clear();
        for (const Side& side : read_sides(node, scope, problem)) {
            quantity.regions.push_back(Region::of(side));
        }
    }
    quantity.formula = node.at(kind).scalar(with_fields);
    return quantity;
}

} // namespace

Problem read_problem(const Node& root, const std::string& geometry_file, Constants constants) {
    Problem problem{.fields = read_fields(root.at("pde"))};
    const Scope constant_scope = read_names(root, constants, problem);
    problem.geometry = read_geometry_section(root.at("geometry"), constant_scope, geometry_file);
    problem.resolution = read_space_section(root.find("space"), problem.geometry);

    for (Field& field : problem.fields) {
        field.components = field.is_vector ? problem.geometry.dimension() : 1;
    }

    Scope scope = constant_scope;
    scope.enter_space(problem.geometry.dimension());
    read_pde_section(root.at("pde"), scope, problem);
    // A definition that nothing uses is checked too, with every name that it might meet.
    Scope anywhere = scope;
    anywhere.enter_boundary();
    bind_solution(anywhere, problem);
    for (const auto& [name, node] : members_of(root, "define")) {
        static_cast<void>(anywhere.read(name));
    }

    if (const auto boundary = root.find("boundary")) {
        read_boundary_section(*boundary, scope, problem);
    }
    if (const auto exact = root.find("exact")) {
        read_exact(*exact, scope, problem);
    }
    for (const auto& [name, node] : members_of(root, "quantities")) {
        problem.quantities.push_back(read_quantity(name, node, constant_scope, scope, problem));
    }
    for (const std::string& name : problem.unused_parameters()) {
        spdlog::warn("parameters.{} varies, but nothing depends on it", name);
    }
    return problem;
}

} // namespace iganet
