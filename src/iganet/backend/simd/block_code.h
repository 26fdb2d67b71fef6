#pragma once

#include "cpu/kernels.h"
#include "iganet/formula/program.h"

namespace iganet {

/// Expressions as code for cpu::Kernels::run. What depends on the parameters alone is taken out of
/// it and computed once a case.
struct BlockCode {
    /// `block` and `uniform_size` are the sizes of the two kinds of register.
    BlockCode(const std::vector<Expr>& roots, int block, int uniform_size);

    /// Its outputs fill the first registers, each repeated `uniform_size` times.
    Program uniforms;
    /// The registers to fill before each run.
    std::vector<std::pair<Symbol, int>> inputs;
    std::vector<cpu::Instruction> instructions;
    /// Where each root is after a run.
    std::vector<int> outputs;
    /// Of all registers together.
    int size = 0;
};

} // namespace iganet
