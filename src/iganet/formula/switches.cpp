#include "iganet/formula/switches.h"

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
        if (does && (op == Op::less || op == Op::less_equal || op == Op::equal)) {
            return true;
        }
        depends.push_back(does);
    }
    return false;
}

} // namespace iganet
