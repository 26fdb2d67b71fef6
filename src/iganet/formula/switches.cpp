#include "iganet/formula/switches.h"

#include <algorithm>

#include "iganet/formula/program.h"

namespace iganet {

bool switches_with(const std::vector<Expr>& formulas, Symbol::Kind kind) {
    const Program program(formulas);
    std::vector<bool> depends;
    for (const auto& [op, operands, value] : program.instructions) {
        bool does = op == Op::symbol && program.inputs[operands[0]].kind == kind;
        for (int i = 0; i < arity(op); ++i) {
            does = does || depends[operands.at(i)];
        }
        if (does && (is_step(op) || op == Op::equal)) {
            return true;
        }
        depends.push_back(does);
    }
    return false;
}

Expr switch_function(const Expr& node) {
    const std::vector<Expr>& operands = node.operands();
    if (operands.size() == 1) {
        return operands[0];
    }
    // In a fixed order, so that x < a and x >= a have the same.
    const auto [first, second] = std::ranges::minmax(operands, {}, &Expr::id);
    return first.same_as(second) ? 0 : first - second;
}

} // namespace iganet
