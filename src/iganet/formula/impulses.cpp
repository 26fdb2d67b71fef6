#include "iganet/formula/impulses.h"

#include <map>

#include "iganet/formula/calculus.h"

namespace iganet {

Expr impulse(const Expr& jumping, int axis) {
    return Expr(Symbol{Symbol::Kind::impulse, axis}) * jumping;
}

std::optional<Impulse> as_impulse(const Expr& node) {
    for (int i = 0; i < 2 && node.op() == Op::multiply; ++i) {
        if (const Expr& marker = node.operands()[i];
            marker.op() == Op::symbol && marker.symbol().kind == Symbol::Kind::impulse) {
            return Impulse{node.operands()[1 - i], marker.symbol().index};
        }
    }
    return std::nullopt;
}

std::vector<Impulse> extract_impulses(std::vector<Expr>& roots) {
    std::vector<Impulse> found;
    std::map<Expr::Id, int> positions;
    for (Expr& root : roots) {
        root = transform(root, [&](const Expr& node, const std::vector<Expr>& operands) {
            if (const auto own = as_impulse(node)) {
                const int position = positions.try_emplace(node.id(), count(found)).first->second;
                found.resize(positions.size(), {without_impulses(own->jumping), own->axis});
                return Expr(Symbol{Symbol::Kind::stored, position});
            }
            return operands.empty() ? without_impulses(node) : Expr::make(node.op(), operands);
        });
    }
    return found;
}

Expr without_impulses(const Expr& expr) {
    return substitute(expr, [](const Symbol& symbol) {
        return symbol.kind == Symbol::Kind::impulse ? Expr(0) : Expr(symbol);
    });
}

} // namespace iganet
