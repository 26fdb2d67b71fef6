#pragma once

#include <functional>

#include "iganet/formula/expr.h"

namespace iganet {

/// Expressions as straight-line code, with common subexpression elimination.
struct Program {
    struct Instruction {
        Op op{};
        /// Positions of earlier instructions; for Op::symbol, the first is a position in `inputs`.
        std::array<int, 3> operands{};
        double value = 0;
    };

    Program() = default;
    explicit Program(const std::vector<Expr>& roots);

    /// One point in double precision, on the host.
    [[nodiscard]] std::vector<double> run(const std::function<double(const Symbol&)>& input) const;

    /// The same at so many points: [output][point].
    [[nodiscard]] std::vector<std::vector<double>>
    run(std::size_t points, const std::function<std::vector<double>(const Symbol&)>& input) const;

    std::vector<Symbol> inputs;
    std::vector<Instruction> instructions;
    std::vector<int> outputs; ///< the instruction that computes each root
};

} // namespace iganet
