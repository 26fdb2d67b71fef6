#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/text.h"
#include "iganet/io/config_sections.h"
#include "iganet/physics/builtin.h"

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
        taken.push_back(field.name);
        scope.forbid(field.name, "the PDE is linear, so its data cannot depend on the solution");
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

BuiltinPde find_pde(const Node& node) {
    std::vector<std::string> types;
    std::vector<std::string> keys = {"type"};
    for (const BuiltinPde& pde : builtin_pdes()) {
        types.push_back(pde.type);
        for (const auto& coefficient : pde.coefficients) {
            keys.push_back(coefficient.name);
        }
    }
    if (!node.find("type")) {
        node.allow_keys(keys); // It may be there, but misspelt.
    }
    return *std::ranges::find(builtin_pdes(), node.at("type").choice(types), &BuiltinPde::type);
}

Value read_coefficient(const BuiltinPde::Coefficient& coefficient, const Node& node,
                       const Scope& scope) {
    const int dimension = scope.dimension();
    switch (coefficient.shape) {
    case BuiltinPde::Shape::scalar: return Value::of(node.scalar(scope));
    case BuiltinPde::Shape::vector: return Value::vector(node.vector(scope, dimension));
    default: break;
    }
    Value value = node.formula(scope);
    if (value.rank() != 0 && value.shape != std::vector{dimension, dimension}) {
        node.fail(fmt::format("this needs a scalar or a {0}x{0} matrix, not {1}", dimension,
                              value.describe()));
    }
    return value;
}

void read_pde(const Node& node, const BuiltinPde& pde, const Scope& scope, Problem& problem) {
    std::vector<std::string> keys = {"type"};
    for (const auto& coefficient : pde.coefficients) {
        keys.push_back(coefficient.name);
    }
    node.allow_keys(keys);

    // The equation has a scope of its own, so that its names and the user's never meet.
    Scope inner;
    inner.enter_space(scope.dimension());
    bind_fields(inner, pde.fields);
    for (const auto& coefficient : pde.coefficients) {
        Value value =
            coefficient.shape == BuiltinPde::Shape::vector
                ? Value::vector(std::vector<Expr>(scope.dimension(), coefficient.fallback))
                : Value::of(coefficient.fallback);
        if (const auto given = node.find(coefficient.name)) {
            value = read_coefficient(coefficient, *given, scope);
            for (const Region& region : problem.interior()) {
                problem.data.push_back(
                    {region, value.entries, given->place(),
                     coefficient.shape == BuiltinPde::Shape::positive_scalar_or_matrix});
            }
        }
        inner.bind(coefficient.name, value);
    }
    Form form;
    for (int field = 0; field < count(pde.fields); ++field) {
        const Form part = weak_form(pde.equations[field], field, pde.fields, inner);
        form.insert(form.end(), part.begin(), part.end());
    }
    for (const Region& region : problem.interior()) {
        problem.forms.emplace_back(region, form);
    }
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
    bind_fields(with_fields, problem.fields);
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
    const BuiltinPde pde = find_pde(root.at("pde"));
    Problem problem{.fields = pde.fields};
    const Scope constant_scope = read_names(root, constants, problem);
    problem.geometry = read_geometry_section(root.at("geometry"), constant_scope, geometry_file);
    problem.resolution = read_space_section(root.find("space"), problem.geometry);

    Scope scope = constant_scope;
    scope.enter_space(problem.geometry.dimension());
    // A definition that nothing uses is checked too, with every name that it might meet.
    Scope anywhere = scope;
    anywhere.enter_boundary();
    bind_fields(anywhere, problem.fields);
    for (const auto& [name, node] : members_of(root, "define")) {
        static_cast<void>(anywhere.read(name));
    }

    read_pde(root.at("pde"), pde, scope, problem);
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
