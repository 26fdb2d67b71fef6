#include "iganet/formula/calculus.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>
#include <unordered_map>

#include "iganet/base/error.h"
#include "iganet/formula/cylindrical.h"
#include "iganet/formula/id_hash.h"
#include "iganet/formula/impulses.h"
#include "iganet/formula/materials.h"

namespace iganet {
namespace {

using Operands = std::vector<Expr>;

/// f'(a) for the node f(a).
Expr slope(const Expr& f) {
    const Expr& a = f.operands()[0];
    switch (f.op()) {
    case Op::negate: return -1;
    case Op::abs: return sign(a);
    case Op::sqrt: return 0.5 / f;
    case Op::exp: return f;
    case Op::log: return 1 / a;
    case Op::sin: return call(Op::cos, a);
    case Op::cos: return -call(Op::sin, a);
    case Op::tan: return 1 + f * f;
    case Op::asin: return 1 / call(Op::sqrt, 1 - a * a);
    case Op::acos: return -1 / call(Op::sqrt, 1 - a * a);
    case Op::atan: return 1 / (1 + a * a);
    case Op::sinh: return call(Op::cosh, a);
    case Op::cosh: return call(Op::sinh, a);
    case Op::tanh: return 1 - f * f;
    case Op::asinh: return 1 / call(Op::sqrt, a * a + 1);
    case Op::acosh: return 1 / call(Op::sqrt, a * a - 1);
    case Op::atanh: return 1 / (1 - a * a);
    case Op::erf: return 2 * std::numbers::inv_sqrtpi * call(Op::exp, -(a * a));
    default: return 0;
    }
}

/// The derivative of node `f`, given those of its operands.
Expr chain(const Expr& f, const Operands& d) {
    if (arity(f.op()) == 1) {
        return d[0].is(0) ? d[0] : slope(f) * d[0];
    }
    const Expr& a = f.operands()[0];
    const Expr& b = f.operands()[1];
    switch (f.op()) {
    case Op::add: return d[0] + d[1];
    case Op::subtract: return d[0] - d[1];
    case Op::multiply: return d[0] * b + a * d[1];
    case Op::divide: return (d[0] - f * d[1]) * (1 / b);
    case Op::pow: return b * call(Op::pow, a, b - 1) * d[0] + f * call(Op::log, a) * d[1];
    case Op::atan2: return (b * d[0] - a * d[1]) / (a * a + b * b);
    case Op::min: return select(call(Op::less, a, b), d[0], d[1]);
    case Op::max: return select(call(Op::less, b, a), d[0], d[1]);
    case Op::select: return select(a, d[1], d[2]);
    default: return 0;
    }
}

Expr once_more(Symbol symbol, int axis) {
    symbol.orders = raised(symbol.orders, axis);
    return Expr(symbol);
}

Expr physical_seed(const Symbol& symbol, int axis) {
    switch (symbol.kind) {
    case Symbol::Kind::coordinate: return symbol.index == axis ? 1 : 0;
    case Symbol::Kind::function:
    case Symbol::Kind::field: return once_more(symbol, axis);
    case Symbol::Kind::inverse_radius:
        return axis == 0 ? -(inverse_radius() * inverse_radius()) : 0;
    case Symbol::Kind::normal:
        if (axis != physical_time) {
            throw InputError("the normal cannot be differentiated");
        }
        return 0;
    default: return 0;
    }
}

} // namespace

Expr transform(const Expr& root, const std::function<Expr(const Expr&, const Operands&)>& rule) {
    const std::vector<Expr> nodes = postorder({root});
    std::unordered_map<Expr::Id, Expr, IdHash> images(nodes.size());
    for (const Expr& node : nodes) {
        Operands operands;
        for (const Expr& operand : node.operands()) {
            operands.push_back(images.at(operand.id()));
        }
        images.emplace(node.id(), rule(node, operands));
    }
    return images.at(root.id());
}

Expr substitute(const Expr& expr, const SymbolRule& rule) {
    return transform(expr, [&](const Expr& node, const Operands& operands) {
        if (node.op() == Op::symbol) {
            return rule(node.symbol());
        }
        return operands.empty() ? node : Expr::make(node.op(), operands);
    });
}

Expr substitute(const Expr& expr, const Symbol& symbol, const Expr& value) {
    return substitute(expr,
                      [&](const Symbol& other) { return other == symbol ? value : Expr(other); });
}

std::vector<Expr> hoist(std::vector<Expr>& roots, const std::function<bool(const Symbol&)>& movable,
                        const std::function<Expr(int)>& stand_in) {
    std::vector<Expr> parts;
    std::map<Expr::Id, Expr> images; // of what stays, and of the parts that have been taken
    std::set<Expr::Id> staying;
    const auto image = [&](const Expr& node) {
        if (node.op() != Op::constant && !images.contains(node.id())) {
            images.emplace(node.id(), stand_in(count(parts)));
            parts.push_back(node);
        }
        return node.op() == Op::constant ? node : images.at(node.id());
    };
    const auto stays = [&](const Expr& node) { return staying.contains(node.id()); };
    for (const Expr& node : postorder(roots)) {
        if (node.op() == Op::symbol ? !movable(node.symbol())
                                    : std::ranges::any_of(node.operands(), stays)) {
            Operands operands;
            std::ranges::transform(node.operands(), std::back_inserter(operands), image);
            images.emplace(node.id(), operands.empty() ? node : Expr::make(node.op(), operands));
            staying.insert(node.id());
        }
    }
    std::ranges::transform(roots, roots.begin(), image);
    return parts;
}

Expr derivative(const Expr& expr, const SymbolRule& seed) {
    return transform(expr, [&](const Expr& node, const Operands& derivatives) {
        if (node.op() == Op::symbol) {
            return seed(node.symbol());
        }
        return derivatives.empty() ? Expr(0) : chain(node, derivatives);
    });
}

Expr partial_derivative(const Expr& expr, const Symbol& symbol) {
    return derivative(expr, [&](const Symbol& other) { return Expr(other == symbol ? 1 : 0); });
}

Expr physical_derivative(const Expr& expr, int axis, Impulses impulses) {
    bool may_jump = false;
    const Expr classical = transform(expr, [&](const Expr& node, const Operands& derivatives) {
        if (node.op() == Op::symbol) {
            return physical_seed(node.symbol(), axis);
        }
        if (as_impulse(node)) {
            return node;
        }
        may_jump = may_jump || (is_material_step(node) && axis != physical_time) ||
                   (is_step(node.op()) && !(derivatives.front().is(0) && derivatives.back().is(0)));
        return derivatives.empty() ? Expr(0) : chain(node, derivatives);
    });
    return may_jump && impulses == Impulses::kept ? classical + impulse(expr, axis) : classical;
}

Expr parametric_derivative(const Expr& expr, int axis) {
    return derivative(expr, [&](const Symbol& symbol) {
        return symbol.kind == Symbol::Kind::spline ? once_more(symbol, axis) : Expr(0);
    });
}

} // namespace iganet
