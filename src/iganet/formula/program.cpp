#include "iganet/formula/program.h"

#include <map>

namespace iganet {

Program::Program(const std::vector<Expr>& roots) {
    std::map<Expr::Id, int> positions;
    for (const Expr& node : postorder(roots)) {
        Instruction instruction{.op = node.op(), .value = node.constant().value_or(0)};
        if (node.op() == Op::symbol) {
            instruction.operands[0] = count(inputs);
            inputs.push_back(node.symbol());
        }
        for (int i = 0; i < arity(node.op()); ++i) {
            instruction.operands[i] = positions.at(node.operands()[i].id());
        }
        positions.emplace(node.id(), count(instructions));
        instructions.push_back(instruction);
    }
    for (const Expr& root : roots) {
        outputs.push_back(positions.at(root.id()));
    }
}

std::vector<double> Program::run(const std::function<double(const Symbol&)>& input) const {
    std::vector<double> values(instructions.size());
    for (std::size_t i = 0; i < instructions.size(); ++i) {
        const auto& [op, operands, value] = instructions[i];
        if (op == Op::constant) {
            values[i] = value;
        } else if (op == Op::symbol) {
            values[i] = input(inputs[operands[0]]);
        } else {
            values[i] = apply(op, values[operands[0]], values[operands[1]], values[operands[2]]);
        }
    }
    std::vector<double> results;
    results.reserve(outputs.size());
    for (const int output : outputs) {
        results.push_back(values[output]);
    }
    return results;
}

std::vector<std::vector<double>>
Program::run(std::size_t points,
             const std::function<std::vector<double>(const Symbol&)>& input) const {
    std::vector<std::vector<double>> values(instructions.size());
    for (std::size_t i = 0; i < instructions.size(); ++i) {
        const auto& [op, operands, value] = instructions[i];
        values[i] = op == Op::symbol ? input(inputs[operands[0]]) : std::vector(points, value);
        for (std::size_t k = 0; k < points && arity(op) > 0; ++k) {
            values[i][k] =
                apply(op, values[operands[0]][k], values[operands[1]][k], values[operands[2]][k]);
        }
    }
    std::vector<std::vector<double>> results;
    results.reserve(outputs.size());
    for (const int output : outputs) {
        results.push_back(values[output]);
    }
    return results;
}

} // namespace iganet
