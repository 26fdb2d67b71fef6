#include "iganet/formula/expr.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <unordered_set>

#include "iganet/base/limits.h"
#include "iganet/base/random.h"
#include "iganet/formula/budget.h"
#include "iganet/formula/id_hash.h"

namespace iganet {

struct Expr::Node {
    Op op{};
    double value = 0;
    Symbol symbol;
    std::vector<Expr> operands;
    Id id{};
    int depth = 0;
};

namespace {

void absorb(Expr::Id& id, std::uint64_t word) {
    id[0] = scramble(id[0] ^ word);
    id[1] = scramble(id[1] + scramble(~word));
}

Expr whole_power(const Expr& base, int exponent) {
    if (exponent <= 0) {
        return exponent == 0 ? 1 : 1 / whole_power(base, -exponent);
    }
    const Expr half = whole_power(base, exponent / 2);
    return exponent % 2 == 0 ? half * half : half * half * base;
}

/// Small whole and half powers become products, which cost far less than pow().
std::optional<Expr> expand_power(const Expr& base, double exponent) {
    if (std::abs(exponent) > 32 || 2 * exponent != std::round(2 * exponent)) {
        return std::nullopt;
    }
    if (exponent < 0) {
        return 1 / call(Op::pow, base, -exponent);
    }
    const Expr whole = whole_power(base, static_cast<int>(exponent));
    return exponent == std::floor(exponent) ? whole : whole * call(Op::sqrt, base);
}

std::optional<Expr> simplify_sum(const Expr& a, const Expr& b) {
    if (a.is(0) || b.is(0)) {
        return a.is(0) ? b : a;
    }
    if (b.op() == Op::negate) {
        return a - b.operands()[0];
    }
    if (a.op() == Op::negate) {
        return b - a.operands()[0];
    }
    return std::nullopt;
}

std::optional<Expr> simplify_difference(const Expr& a, const Expr& b) {
    if (a.same_as(b)) {
        return 0;
    }
    if (a.is(0) || b.is(0)) {
        return a.is(0) ? -b : a;
    }
    if (b.op() == Op::negate) {
        return a + b.operands()[0];
    }
    return std::nullopt;
}

std::optional<Expr> simplify_product(const Expr& a, const Expr& b) {
    for (const auto& [one, other] : {std::pair(a, b), std::pair(b, a)}) {
        if (one.is(0)) {
            return 0;
        }
        if (one.is(1) || one.is(-1)) {
            return one.is(1) ? other : -other;
        }
        // Signs move outwards, where a sum absorbs them.
        if (one.op() == Op::negate) {
            return -(one.operands()[0] * other);
        }
    }
    return std::nullopt;
}

std::optional<Expr> simplify(Op op, const std::vector<Expr>& operands) {
    const Expr& a = operands.front();
    const Expr& b = operands.back();
    if (std::ranges::all_of(operands, [](const Expr& e) { return e.op() == Op::constant; })) {
        std::array<double, 3> values{};
        std::ranges::transform(operands, values.begin(),
                               [](const Expr& e) { return e.constant().value_or(0); });
        return apply(op, values[0], values[1], values[2]);
    }
    switch (op) {
    case Op::negate: return a.op() == Op::negate ? std::optional(a.operands()[0]) : std::nullopt;
    case Op::add: return simplify_sum(a, b);
    case Op::subtract: return simplify_difference(a, b);
    case Op::multiply: return simplify_product(a, b);
    case Op::divide:
        if (const auto divisor = b.constant(); divisor && std::isnormal(1 / *divisor)) {
            return a * (1 / *divisor);
        }
        return a.is(0) ? std::optional(a) : std::nullopt;
    case Op::pow:
        if (const auto exponent = b.constant()) {
            return expand_power(a, *exponent);
        }
        return std::nullopt;
    case Op::select:
        if (a.op() == Op::constant || operands[1].same_as(operands[2])) {
            return operands[a.is(0) ? 2 : 1];
        }
        return std::nullopt;
    default: return std::nullopt;
    }
}

} // namespace

Expr::Expr(Node node) {
    absorb(node.id, static_cast<std::uint64_t>(node.op));
    absorb(node.id, std::bit_cast<std::uint64_t>(node.value));
    if (node.op == Op::symbol) {
        const Symbol& s = node.symbol;
        for (const int word : {static_cast<int>(s.kind), s.index, s.component, s.orders[0],
                               s.orders[1], s.orders[2], s.orders[3]}) {
            absorb(node.id, word);
        }
    }
    for (const Expr& operand : node.operands) {
        absorb(node.id, operand.id()[0]);
        absorb(node.id, operand.id()[1]);
        node.depth = std::max(node.depth, operand.node_->depth + 1);
    }
    // Derivatives are deeper than the formulas that they come from.
    limits::require(node.depth, 4 * limits::formula_depth,
                    "operations in one chain, once the formulas are written out");
    node_ = std::make_shared<const Node>(std::move(node));
}

Expr::Expr(double value) : Expr(Node{.op = Op::constant, .value = value == 0 ? 0 : value}) {}

Expr::Expr(const Symbol& symbol) : Expr(Node{.op = Op::symbol, .symbol = symbol}) {}

Expr Expr::make(Op op, std::vector<Expr> operands) {
    FormulaMeter::spend(2);
    if (const auto simpler = simplify(op, operands)) {
        return *simpler;
    }
    if ((op == Op::add || op == Op::multiply) && operands[1].id() < operands[0].id()) {
        std::swap(operands[0], operands[1]);
    }
    return Expr(Node{.op = op, .operands = std::move(operands)});
}

Op Expr::op() const { return node_->op; }

const std::vector<Expr>& Expr::operands() const { return node_->operands; }

const Symbol& Expr::symbol() const { return node_->symbol; }

std::optional<double> Expr::constant() const {
    return op() == Op::constant ? std::optional(node_->value) : std::nullopt;
}

const Expr::Id& Expr::id() const { return node_->id; }

Expr operator-(const Expr& a) { return call(Op::negate, a); }

Expr operator+(const Expr& a, const Expr& b) { return call(Op::add, a, b); }

Expr operator-(const Expr& a, const Expr& b) { return call(Op::subtract, a, b); }

Expr operator*(const Expr& a, const Expr& b) { return call(Op::multiply, a, b); }

Expr operator/(const Expr& a, const Expr& b) { return call(Op::divide, a, b); }

Expr call(Op op, const Expr& a) { return Expr::make(op, {a}); }

Expr call(Op op, const Expr& a, const Expr& b) { return Expr::make(op, {a, b}); }

Expr select(const Expr& condition, const Expr& then, const Expr& otherwise) {
    return Expr::make(Op::select, {condition, then, otherwise});
}

Expr sign(const Expr& a) { return call(Op::less, 0, a) - call(Op::less, a, 0); }

std::vector<Expr> postorder(const std::vector<Expr>& roots) {
    std::vector<Expr> order;
    std::unordered_set<Expr::Id, IdHash> seen;
    std::vector<std::pair<Expr, std::size_t>> path;
    for (const Expr& root : roots) {
        if (seen.insert(root.id()).second) {
            path.emplace_back(root, 0);
        }
        while (!path.empty()) {
            auto& [node, visited] = path.back();
            if (visited == node.operands().size()) {
                FormulaMeter::spend(8); // Looking a node up costs more than making it.
                order.push_back(node);
                path.pop_back();
            } else if (Expr next = node.operands()[visited++]; seen.insert(next.id()).second) {
                path.emplace_back(std::move(next), 0);
            }
        }
    }
    return order;
}

std::set<Symbol> symbols_in(const std::vector<Expr>& roots, Symbol::Kind kind) {
    std::set<Symbol> symbols;
    for (const Expr& node : postorder(roots)) {
        if (node.op() == Op::symbol && node.symbol().kind == kind) {
            symbols.insert(node.symbol());
        }
    }
    return symbols;
}

bool depends_on(const std::vector<Expr>& roots, Symbol::Kind kind) {
    return !symbols_in(roots, kind).empty();
}

} // namespace iganet
