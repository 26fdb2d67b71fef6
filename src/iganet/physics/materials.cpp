#include "iganet/physics/materials.h"

#include "iganet/formula/materials.h"

namespace iganet {

std::map<int, std::vector<Region>> split_by_material(const Geometry& geometry,
                                                     const std::vector<Region>& regions,
                                                     const std::vector<Expr>& formulas) {
    if (!depends_on(formulas, Symbol::Kind::material)) {
        return {{0, regions}};
    }
    std::map<int, std::vector<Region>> parts;
    for (const Region& region : regions) {
        parts[geometry.patches[region.patch].material].push_back(region);
    }
    return parts;
}

std::vector<Interface> material_interfaces(const Geometry& geometry) {
    std::vector<Interface> interfaces = geometry.interfaces;
    std::erase_if(interfaces, [&](const Interface& interface) {
        return geometry.patches[interface.first.patch].material ==
               geometry.patches[interface.second.patch].material;
    });
    return interfaces;
}

std::vector<Side> sides_between_branches(const Geometry& geometry,
                                         const std::vector<Expr>& formulas) {
    std::map<int, std::vector<Expr::Id>> branches;
    const auto branches_on = [&](const Side& side) -> const std::vector<Expr::Id>& {
        const auto [entry, is_new] = branches.try_emplace(geometry.patches[side.patch].material);
        for (std::size_t i = 0; is_new && i < formulas.size(); ++i) {
            entry->second.push_back(in_material(formulas[i], entry->first).id());
        }
        return entry->second;
    };
    std::vector<Side> sides;
    for (const Interface& interface : material_interfaces(geometry)) {
        if (branches_on(interface.first) != branches_on(interface.second)) {
            sides.insert(sides.end(), {interface.first, interface.second});
        }
    }
    return sides;
}

bool is_pointwise(const Problem& problem, int field) {
    const Form& form = problem.forms.front().second;
    std::set<Symbol> symbols = symbols_in(coefficients_of(form), Symbol::Kind::field);
    std::ranges::transform(form, std::inserter(symbols, symbols.end()), &Term::test);
    return std::ranges::none_of(symbols, [&](const Symbol& symbol) {
        return symbol.index == field && order_in_space(symbol.orders) > 0;
    });
}

void free_pointwise_fields(Problem& problem) {
    std::set<Side> sides;
    for (const Interface& interface : material_interfaces(problem.geometry)) {
        sides.insert({interface.first, interface.second});
    }
    for (const auto& [pair, field] : problem.periodic_pairs) {
        if (problem.geometry.patches[pair.first.patch].material !=
            problem.geometry.patches[pair.second.patch].material) {
            sides.insert({pair.first, pair.second});
        }
    }
    for (const auto& [side, field] : problem.in_contact) {
        sides.insert(side);
    }
    for (int field = 0; field < count(problem.fields); ++field) {
        if (!sides.empty() && is_pointwise(problem, field)) {
            for (const Side& side : sides) {
                problem.in_contact.insert({side, field});
            }
        }
    }
}

} // namespace iganet
