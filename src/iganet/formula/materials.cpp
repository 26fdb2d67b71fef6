#include "iganet/formula/materials.h"

#include <span>

namespace iganet {
namespace {

/// By bisection, which keeps the expression shallow.
Expr branches(std::span<const std::pair<int, Expr>> values) {
    if (values.size() == 1) {
        return values.front().second;
    }
    const std::size_t half = values.size() / 2;
    return select(call(Op::less, Expr(material_symbol), values[half].first),
                  branches(values.first(half)), branches(values.subspan(half)));
}

} // namespace

Value by_material(const std::map<int, Value>& values) {
    Value result = values.begin()->second;
    for (std::size_t i = 0; i < result.entries.size(); ++i) {
        std::vector<std::pair<int, Expr>> entries;
        entries.reserve(values.size());
        for (const auto& [material, value] : values) {
            entries.emplace_back(material, value.entries[i]);
        }
        result.entries[i] = branches(entries);
    }
    return result;
}

Expr in_material(const Expr& expr, int material) {
    return substitute(expr, material_symbol, material);
}

std::vector<int> materials_in(const std::vector<Expr>& roots) {
    std::set<int> materials = {0};
    for (const Expr& node : postorder(roots)) {
        if (is_material_step(node)) {
            materials.insert(static_cast<int>(node.operands()[1].constant().value_or(0)));
        }
    }
    return {materials.begin(), materials.end()};
}

bool is_material_step(const Expr& node) {
    return node.op() == Op::less && node.operands()[0].op() == Op::symbol &&
           node.operands()[0].symbol() == material_symbol;
}

} // namespace iganet
