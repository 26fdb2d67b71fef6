#pragma once

#include <functional>

#include "iganet/backend/tensor.h"
#include "iganet/formula/expr.h"

namespace iganet {

/// A step that each case repeats on its own variables. In the expressions a symbol of kind `stored`
/// is a variable, and one of kind `parameter` is a column of a table that all cases share, with a
/// row for each step.
struct RecurrenceSpec {
    std::vector<Expr> next; ///< [variable]
    Expr continues = 1;     ///< a case for which this is 0 takes no more steps

    static Expr variable(int index) { return Expr(Symbol{Symbol::Kind::stored, index}); }
    static Expr column(int index) { return Expr(Symbol{Symbol::Kind::parameter, index}); }

    /// For back ends whose cases step together: `next`, but unchanged where a case has stopped, and
    /// then `continues`.
    [[nodiscard]] std::vector<Expr> in_lockstep() const {
        std::vector<Expr> roots;
        roots.reserve(next.size() + 1);
        for (int i = 0; i < count(next); ++i) {
            roots.push_back(select(continues, next[i], variable(i)));
        }
        roots.push_back(continues);
        return roots;
    }
};

/// Takes at most `steps` steps in place. `variables` is [variable, case], perhaps with more rows
/// than are used. `table` is [step, column], or undefined if no column is used. Both are
/// contiguous.
using RecurrenceKernel =
    std::function<void(const at::Tensor& variables, const at::Tensor& table, std::int64_t steps)>;

} // namespace iganet
