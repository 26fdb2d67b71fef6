#include "iganet/base/text.h"
#include "iganet/config/keys.h"
#include "iganet/config/sections.h"

namespace iganet {
namespace {

/// With time, a point without one lies at the end.
std::vector<Expr> read_place(const Node& node, const Scope& constant_scope,
                             const Problem& problem) {
    const int dimension = problem.geometry.dimension();
    const auto& span = problem.geometry.time;
    if (!span) {
        return node.at("at").vector(constant_scope, dimension);
    }
    std::vector<Expr> place;
    if (dimension > 0 || node.find("at")) {
        const Node at = node.at("at");
        const bool with_time = count(at.formula(constant_scope).entries) > dimension;
        place = at.vector(constant_scope, dimension + (with_time ? 1 : 0));
    }
    const auto time = node.find("time");
    if (count(place) > dimension) {
        if (time) {
            time->fail("\"at\" already ends in a time; keep one");
        }
    } else if (const std::string word = time ? lower_case(time->text()) : "end";
               time && word != "start" && word != "end") {
        place.push_back(time->scalar(constant_scope));
    } else {
        place.push_back(word == "end" ? span->end : span->start);
    }
    return place;
}

} // namespace

void bind_solution(Scope& scope, const Problem& problem) {
    bind_fields(scope, problem.fields);
    for (const auto& [name, value] : problem.derived) {
        if (!scope.knows(name)) {
            scope.bind(name, value);
        }
    }
}

Quantity read_quantity(const std::string& name, const Node& node, const Scope& constant_scope,
                       const Scope& scope, const Problem& problem) {
    if (trim(name).empty() || name == "." ||
        name.find_first_of(std::string("/\n\0", 3)) != std::string::npos) {
        node.fail("the name of a quantity must be one line of text without a \"/\"");
    }
    using enum Quantity::Kind;
    static const std::map<std::string, Quantity::Kind> kinds = {
        {"integral", integral}, {"max", max}, {"min", min}, {"value", value}};
    const std::string kind = rules::Section(node, rules::object_in("quantities")).leader();
    Quantity quantity{.name = name, .kind = kinds.at(kind), .regions = problem.interior()};
    Scope with_fields = scope;
    bind_solution(with_fields, problem);
    const auto time = node.find("time");
    if (time && !problem.geometry.time) {
        time->fail("the problem does not depend on time");
    }
    if (quantity.kind == value) {
        quantity.at = read_place(node, constant_scope, problem);
    }
    if (node.find("sides") || node.find("where")) {
        with_fields.enter_boundary();
        quantity.regions.clear();
        for (const Side& side : read_sides(node, scope, problem)) {
            quantity.regions.push_back(Region::of(side));
        }
    }
    for (Region& region : quantity.regions) {
        if (time && quantity.kind != value) {
            region.instant = read_instant(*time, constant_scope, problem);
        }
    }
    quantity.formula = node.at(kind).scalar(with_fields);
    return quantity;
}

} // namespace iganet
