#pragma once

#include <cstddef>

namespace iganet {

/// Bounds the work of expanding formulas. Definitions, lists and derivatives can each double it
/// with a few letters, so no limit on the text does that. Budgets that live at once on a thread
/// share the steps of the first.
class FormulaBudget {
public:
    FormulaBudget();
    FormulaBudget(const FormulaBudget&) = delete;
    FormulaBudget& operator=(const FormulaBudget&) = delete;
    ~FormulaBudget();
};

/// Steps count only while one of these lives, so the program's own expressions are free.
class FormulaMeter {
public:
    FormulaMeter();
    FormulaMeter(const FormulaMeter&) = delete;
    FormulaMeter& operator=(const FormulaMeter&) = delete;
    ~FormulaMeter();

    /// Throws an InputError once the budget is spent.
    static void spend(std::size_t steps);

private:
    FormulaBudget budget_;
};

} // namespace iganet
