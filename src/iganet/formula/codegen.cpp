#include "iganet/formula/codegen.h"

#include <cmath>
#include <limits>

#include <fmt/format.h>

namespace iganet {

std::string literal(double value, bool single) {
    const double largest =
        single ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
    if (std::isnan(value)) {
        return single ? "sqrtf(-1.0f)" : "sqrt(-1.0)";
    }
    if (std::abs(value) > largest) {
        return fmt::format("{}{}", value < 0 ? "" : "-", single ? "logf(0.0f)" : "log(0.0)");
    }
    return single ? fmt::format("{:.9e}f", static_cast<float>(value))
                  : fmt::format("{:.17e}", value);
}

namespace {

std::string right_side(const Program::Instruction& instruction, bool single) {
    const auto [a, b, c] = instruction.operands;
    const char* suffix = single ? "f" : "";
    switch (instruction.op) {
    case Op::constant: return literal(instruction.value, single);
    case Op::symbol: return fmt::format("in{}", a);
    case Op::negate: return fmt::format("-v{}", a);
    case Op::abs: return fmt::format("fabs{}(v{})", suffix, a);
    case Op::add: return fmt::format("v{} + v{}", a, b);
    case Op::subtract: return fmt::format("v{} - v{}", a, b);
    case Op::multiply: return fmt::format("v{} * v{}", a, b);
    case Op::divide:
        return fmt::format("divide(v{}, v{})", a, b);
        // With ||, each is a branch, and a chain of them takes NVRTC exponentially long.
    case Op::min: return fmt::format("((v{0} < v{1}) | (v{0} != v{0})) ? v{0} : v{1}", a, b);
    case Op::max: return fmt::format("((v{0} > v{1}) | (v{0} != v{0})) ? v{0} : v{1}", a, b);
    case Op::less: return fmt::format("(real)(v{} < v{})", a, b);
    case Op::less_equal: return fmt::format("(real)(v{} <= v{})", a, b);
    case Op::equal: return fmt::format("(real)(v{} == v{})", a, b);
    case Op::select: return fmt::format("v{} != 0 ? v{} : v{}", a, b, c);
    case Op::pow:
    case Op::atan2:
        return fmt::format("{}{}(v{}, v{})", function_name(instruction.op), suffix, a, b);
    default: return fmt::format("{}{}(v{})", function_name(instruction.op), suffix, a);
    }
}

} // namespace

std::string generate_statements(const Program& program, bool single_precision, bool has_math_h) {
    std::string code;
    for (int i = 0; i < count(program.instructions); ++i) {
        const Program::Instruction& instruction = program.instructions[i];
        // Not const: nvcc would try to fold each along every path to it, which can take minutes.
        code += fmt::format("real v{} = {};\n", i,
                            has_math_h && std::isnan(instruction.value)
                                ? "(real)NAN"
                                : right_side(instruction, single_precision));
    }
    for (int i = 0; i < count(program.outputs); ++i) {
        code += fmt::format("const real out{} = v{};\n", i, program.outputs[i]);
    }
    return code;
}

} // namespace iganet
