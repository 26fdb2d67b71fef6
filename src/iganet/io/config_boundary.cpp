#include <fmt/format.h>

#include "iganet/base/text.h"
#include "iganet/io/config_sections.h"

namespace iganet {
namespace {

int read_field(const Node& entry, const std::vector<Field>& fields) {
    if (fields.size() == 1 && !entry.find("field")) {
        return 0;
    }
    const Node name = entry.at("field");
    std::vector<std::string> known;
    for (const Field& field : fields) {
        if (field.name == name.text()) {
            return count(known);
        }
        known.push_back(field.name);
    }
    name.fail(fmt::format("unknown field \"{}\"{}", name.text(), suggestion(name.text(), known)));
}

/// A lone 0 will do for a vector of zeros.
std::vector<Expr> vector_or_zero(const Node& node, const Scope& scope, int size) {
    const Value value = node.formula(scope);
    return value.rank() == 0 && value.scalar().is(0) ? std::vector<Expr>(size)
                                                     : node.vector(scope, size);
}

void add_dirichlet(const Node& node, const Scope& scope, const Side& side, int field,
                   Problem& problem) {
    const int components = problem.fields[field].components;
    const std::vector<Node> items = node.one_or_more();
    // A list may leave components free; anything else gives them all.
    const bool itemised = count(items) == components;
    for (int component = 0; component < components; ++component) {
        if (!itemised || !items[component].is_null()) {
            problem.constraints.push_back({side, field, component,
                                           itemised
                                               ? items[component].scalar(scope)
                                               : vector_or_zero(node, scope, components)[component],
                                           node.place()});
        }
    }
}

void add_flux(const std::optional<Node>& alpha, const std::optional<Node>& value, Scope scope,
              const Side& side, int field, Problem& problem) {
    bind_fields(scope, problem.fields);
    const int components = problem.fields[field].components;
    const Expr factor = alpha ? alpha->scalar(scope) : 0;
    const std::vector<Expr> data =
        value ? vector_or_zero(*value, scope, components) : std::vector<Expr>(components);
    problem.add_flux_condition(side, field, factor, data);
    if (alpha && !depends_on({factor}, Symbol::Kind::field)) {
        problem.data.push_back({Region::of(side), {factor}, alpha->place()});
    }
    if (value && !depends_on(data, Symbol::Kind::field)) {
        problem.data.push_back({Region::of(side), data, value->place()});
    }
}

} // namespace

std::vector<Side> read_sides(const Node& entry, const Scope& scope, const Problem& problem) {
    const std::string key = entry.one_of({"sides", "where"});
    const Node node = entry.at(key);
    std::vector<Side> sides;
    if (key == "where") {
        Scope on_boundary = scope;
        on_boundary.enter_boundary();
        const Expr condition = node.scalar(on_boundary);
        sides = node.blame([&] { return problem.sides_where(condition); });
        if (sides.empty()) {
            node.fail(
                "this holds throughout no side; it must hold at a side's ends too, so allow for "
                "rounding, as in \"x < 1e-9\"");
        }
        return sides;
    }
    for (const Node& item : node.one_or_more()) {
        const std::string name = item.text();
        for (const Side& side : item.blame([&] { return problem.geometry.find_sides(name); })) {
            if (std::ranges::find(sides, side) != sides.end()) {
                item.fail(fmt::format("side {} is in this list twice", side.name()));
            }
            sides.push_back(side);
        }
    }
    if (sides.empty()) {
        node.fail("the list is empty");
    }
    return sides;
}

void read_boundary_section(const Node& node, const Scope& scope, Problem& problem) {
    Scope on_boundary = scope;
    on_boundary.enter_boundary();
    std::map<std::pair<Side, int>, std::string> taken;
    for (const Node& entry : node.one_or_more()) {
        entry.allow_keys({"sides", "where", "field", "dirichlet", "neumann", "robin"});
        const std::string kind = entry.one_of({"dirichlet", "neumann", "robin"});
        const Node condition = entry.at(kind);
        const int field = read_field(entry, problem.fields);
        for (const Side& side : read_sides(entry, scope, problem)) {
            if (const auto [earlier, is_new] = taken.try_emplace({side, field}, entry.place());
                !is_new) {
                entry.fail(fmt::format(
                    "side {} already has a condition for {}, from {}; name each side once",
                    side.name(), problem.fields[field].name, earlier->second));
            }
            if (kind == "dirichlet") {
                add_dirichlet(condition, on_boundary, side, field, problem);
            } else if (kind == "neumann") {
                add_flux(std::nullopt, condition, on_boundary, side, field, problem);
            } else {
                condition.allow_keys({"alpha", "value"});
                add_flux(condition.at("alpha"), condition.find("value"), on_boundary, side, field,
                         problem);
            }
        }
    }
}

} // namespace iganet
