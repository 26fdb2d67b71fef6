#include <fmt/format.h>

#include "iganet/base/text.h"
#include "iganet/config/keys.h"
#include "iganet/config/sections.h"
#include "iganet/formula/calculus.h"
#include "iganet/physics/builtin.h"
#include "iganet/physics/roles.h"
#include "iganet/physics/upwinding.h"

namespace iganet {
namespace {

const rules::Rule& pde_rule() { return rules::problem_sections().of("pde"); }

/// None for equations of the user's own.
const BuiltinPde* find_pde(const Node& node) {
    if (!node.find("type")) {
        const std::vector<std::string> own_keys = rules::object_in("pde").names();
        std::vector<std::string> keys = own_keys;
        for (const rules::Key& type : pde_rule().keys) {
            std::ranges::copy_if(type.rule.names(), std::back_inserter(keys), [&](const auto& key) {
                return std::ranges::count(keys, key) == 0;
            });
        }
        node.allow_keys(keys); // It may be there, but misspelt.
        if (node.find("fields") || node.find("equations")) {
            node.allow_keys(own_keys);
            return nullptr;
        }
    }
    const std::string type = node.at("type").choice(pde_rule().names());
    return &*std::ranges::find(builtin_pdes(), type, &BuiltinPde::type);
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

/// What must be finite in a form, whatever the fields are.
std::vector<Expr> data_in(const Form& form) {
    std::vector<Expr> roots;
    std::ranges::transform(form, std::back_inserter(roots), &Term::coefficient);
    const auto is_field = [](const Symbol& symbol) { return symbol.kind == Symbol::Kind::field; };
    if (is_linear(form)) {
        for (Expr& root : roots) {
            root = substitute(root, [&](const Symbol& symbol) {
                return is_field(symbol) ? Expr(1) : Expr(symbol);
            });
        }
        return roots;
    }
    // The largest parts without a field, except those that a choice by a field may pass over.
    const std::vector<Expr> parts = hoist(roots, std::not_fn(is_field), [](int index) {
        return Expr(Symbol{Symbol::Kind::stored, index});
    });
    std::vector<Expr> data;
    for (std::set<Expr::Id> seen; !roots.empty();) {
        const Expr node = roots.back();
        roots.pop_back();
        if (!seen.insert(node.id()).second) {
            continue;
        }
        if (node.op() == Op::constant) {
            data.push_back(node);
        } else if (node.op() == Op::symbol && !is_field(node.symbol())) {
            data.push_back(parts[node.symbol().index]);
        } else if (node.op() != Op::select && node.op() != Op::min && node.op() != Op::max) {
            std::ranges::copy(node.operands(), std::back_inserter(roots));
        }
    }
    return data;
}

void add_datum(Problem& problem, Datum datum) {
    datum.regions = problem.interior();
    problem.data.push_back(std::move(datum));
}

void bind_coefficient(const BuiltinPde::Coefficient& coefficient, const Node& node,
                      const Scope& scope, Scope& inner, Problem& problem) {
    if (coefficient.fallback && !node.find(coefficient.name)) {
        inner.bind(coefficient.name,
                   coefficient.shape == BuiltinPde::Shape::vector
                       ? Value::vector(std::vector<Expr>(scope.dimension(), *coefficient.fallback))
                       : Value::of(*coefficient.fallback));
        return;
    }
    const Node given = node.at(coefficient.name);
    const Value value = read_coefficient(coefficient, given, scope);
    inner.bind(coefficient.name, value);
    Datum datum{.entries = value.entries, .place = given.place()};
    if (coefficient.shape == BuiltinPde::Shape::positive_scalar_or_matrix) {
        const int size = value.rank() == 0 ? 1 : scope.dimension();
        datum.condition = is_positive_definite({{size, size}, value.entries});
        datum.rule = value.entries.size() == 1 ? "be positive, but is not"
                                               : "be positive definite, but is not";
    } else if (!coefficient.condition.empty()) {
        datum.condition = inner.read(coefficient.condition).scalar();
        datum.rule = coefficient.rule + ", but fails to";
    }
    add_datum(problem, std::move(datum));
}

Form read_builtin(const Node& node, const BuiltinPde& pde, const Scope& scope, Problem& problem) {
    node.allow_keys(pde_rule().of(pde.type).names());
    if (scope.dimension() < pde.min_dimension) {
        node.at("type").fail(fmt::format("{} needs a geometry of at least {}", pde.type,
                                         counted(pde.min_dimension, "dimension")));
    }
    if (pde.has_time != problem.geometry.time.has_value()) {
        node.at("type").fail(fmt::format(
            pde.has_time
                ? fmt::runtime(R"({} needs "time" and "initial")")
                : fmt::runtime(
                      R"({} is steady, but there is a "time" section; use "heat", or write "fields" and "equations" with dt())"),
            pde.type));
    }
    // The equation has a scope of its own, so that its names and the user's never meet.
    Scope inner;
    inner.enter_space(scope.dimension());
    inner.enter_time();
    inner.bind("dimension", Value::of(scope.dimension()));
    bind_fields(inner, problem.fields);
    for (const auto& coefficient : pde.coefficients) {
        bind_coefficient(coefficient, node, scope, inner, problem);
    }
    for (const auto& [name, description, words, planar] : pde.choices) {
        const auto given = node.find(name);
        if (given && planar && scope.dimension() != 2) {
            given->fail("this is for a 2D geometry only");
        }
        const auto word = given ? std::ranges::find(words, given->choice(words)) : words.begin();
        inner.bind(name, Value::of(static_cast<double>(word - words.begin())));
    }
    for (const auto& [name, formula] : pde.definitions) {
        inner.define(name, {formula});
    }
    for (const std::string& name : pde.derived) {
        problem.derived.push_back({name, inner.read(name)});
    }
    Form form;
    for (int field = 0; field < count(pde.fields); ++field) {
        std::ranges::copy(weak_form(pde.equations[field], field, problem.fields, inner),
                          std::back_inserter(form));
    }
    return assign_roles(form, problem.fields, scope.dimension());
}

Form read_equations(const Node& node, const Scope& scope, Problem& problem) {
    const std::vector<Node> equations = node.one_or_more();
    if (equations.size() != problem.fields.size()) {
        node.fail(fmt::format("{} for {}; write one for each field, in the same order",
                              counted(count(equations), "equation"),
                              counted(count(problem.fields), "field")));
    }
    Scope with_fields = scope;
    bind_fields(with_fields, problem.fields);
    Form form;
    for (int field = 0; field < count(equations); ++field) {
        const std::string text = equations[field].text();
        const Form part = equations[field].blame(
            [&] { return weak_form(text, field, problem.fields, with_fields); });
        add_datum(problem, {.entries = data_in(part), .place = equations[field].place()});
        std::ranges::copy(part, std::back_inserter(form));
    }
    form = assign_roles(form, problem.fields, scope.dimension());
    if (problem.geometry.time && std::ranges::none_of(problem.fields, &Field::is_transient)) {
        node.fail(R"(there is a "time" section, but no equation has dt() of a field)");
    }
    for (int field = 0; field < count(equations); ++field) {
        equations[field].blame([&] { require_diagonal_terms(form, field, problem.fields); });
    }
    return form;
}

} // namespace

std::vector<Field> read_fields(const Node& node) {
    if (const BuiltinPde* pde = find_pde(node)) {
        return pde->fields;
    }
    const rules::Rule& kinds = rules::object_in("pde").of("fields").part(rules::Rule::Kind::word);
    std::vector<Field> fields;
    for (const auto& [name, kind] : node.at("fields").members()) {
        fields.push_back({.name = name, .is_vector = kind.choice(kinds.words) == "vector"});
    }
    if (fields.empty()) {
        node.at("fields").fail(R"(name at least one, as in {"u": "scalar"})");
    }
    return fields;
}

void read_pde_section(const Node& node, const Scope& scope, bool stabilises_by_default,
                      Problem& problem) {
    const BuiltinPde* pde = find_pde(node);
    const Form form = pde != nullptr ? read_builtin(node, *pde, scope, problem)
                                     : read_equations(node.at("equations"), scope, problem);
    problem.forms.emplace_back(problem.interior(), form);
    const auto given = node.find("stabilisation");
    const bool stabilises =
        given ? given->choice(rules::object_in("pde").of("stabilisation").words) == "auto"
              : stabilises_by_default;
    if (stabilises && (pde == nullptr || pde->has_convection) && !problem.is_ode()) {
        problem.stabilisation = streamline_upwinding(problem);
    }
}

} // namespace iganet
