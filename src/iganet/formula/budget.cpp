#include "iganet/formula/budget.h"

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"

namespace iganet {
namespace {

struct Account {
    int budgets = 0;
    int meters = 0;
    std::size_t spent = 0;
};

thread_local Account account;

} // namespace

FormulaBudget::FormulaBudget() {
    if (account.budgets++ == 0) {
        account.spent = 0;
    }
}

FormulaBudget::~FormulaBudget() { --account.budgets; }

FormulaMeter::FormulaMeter() { ++account.meters; }

FormulaMeter::~FormulaMeter() { --account.meters; }

void FormulaMeter::spend(std::size_t steps) {
    if (account.meters == 0) {
        return;
    }
    account.spent += steps;
    if (account.spent > limits::formula_steps) {
        throw InputError(fmt::format("writing out the formulas up to here takes at least {} steps; "
                                     "the limit is {}. Look for definitions, lists or derivatives "
                                     "that nest deeply",
                                     account.spent, limits::formula_steps));
    }
}

} // namespace iganet
