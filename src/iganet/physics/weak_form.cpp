#include "iganet/physics/weak_form.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/formula/calculus.h"

namespace iganet {
namespace {

std::set<Symbol> fields_in(const std::vector<Expr>& roots) {
    std::set<Symbol> symbols;
    for (const Expr& node : postorder(roots)) {
        if (node.op() == Op::symbol && node.symbol().kind == Symbol::Kind::field) {
            symbols.insert(node.symbol());
        }
    }
    return symbols;
}

/// Of the highest derivative of a field.
int order_of(const std::vector<Expr>& roots) {
    int order = 0;
    for (const Symbol& symbol : fields_in(roots)) {
        order = std::max(order, total_order(symbol.orders));
    }
    return order;
}

/// Walks through the top-level sum of an equation.
class TermCollector {
public:
    TermCollector(std::string_view equation, const Field& field, const Scope& scope)
        : equation_(equation), scope_(&scope), is_vector_(field.is_vector),
          plain_(field.components),
          flux_(static_cast<std::size_t>(field.components) * scope.dimension()) {}

    void add(const Syntax& node, double sign) {
        const bool is_sum = node.kind == Syntax::Kind::operation &&
                            (node.text == "+" || node.text == "-" || node.text == "=");
        if (is_sum) {
            if (node.children.size() == 2) {
                add(node.children.front(), sign);
            }
            add(node.children.back(), node.text == "+" ? sign : -sign);
            return;
        }
        const Value value = scope_->read(node, equation_);
        if (value.rank() == 0 && value.scalar().is(0)) {
            return;
        }
        if (value.rank() != (is_vector_ ? 1 : 0) || value.entries.size() != plain_.size()) {
            throw InputError(fmt::format("this term is {}, unlike the field of its equation{}",
                                         value.describe(),
                                         underline(equation_, node.begin, node.end)));
        }
        if (node.kind == Syntax::Kind::call && (node.text == "div" || node.text == "lap")) {
            const Value argument = scope_->read(node.children.front(), equation_);
            const Value flux =
                node.text == "div" ? argument : gradient(argument, scope_->dimension());
            if (order_of(flux.entries) == 1) {
                accumulate(flux_, flux, -sign);
                return;
            }
        }
        const auto refuse = [&](const char* cause) {
            throw InputError(cause + underline(equation_, node.begin, node.end));
        };
        if (order_of(value.entries) > 2) {
            refuse(
                "this term has derivatives above the second order; name one of them as a further "
                "field, with an equation of its own");
        }
        for (int component = 0; component < count(plain_); ++component) {
            if (!add_by_parts(component, sign * value.entries[component])) {
                refuse("this term is not linear in its second derivatives, or their factor holds a "
                       "derivative; write it as div(F)");
            }
        }
    }

    [[nodiscard]] Form form(int field) const {
        Form terms;
        for (int component = 0; component < count(plain_); ++component) {
            const Symbol test{Symbol::Kind::field, field, component};
            terms.push_back({test, plain_[component]});
            for (int axis = 0; axis < scope_->dimension(); ++axis) {
                terms.push_back({{test.kind, field, component, raised({}, axis)},
                                 flux_[component * scope_->dimension() + axis]});
            }
        }
        std::erase_if(terms, [](const Term& term) { return term.coefficient.is(0); });
        return terms;
    }

private:
    /// a d_i d_j u becomes d_i (a d_j u) - (d_i a) d_j u; a mixed derivative goes half each way.
    bool add_by_parts(int component, const Expr& term) {
        Expr rest = substitute(term, [](const Symbol& symbol) {
            return total_order(symbol.orders) == 2 ? Expr(0) : Expr(symbol);
        });
        for (const Symbol& second : fields_in({term})) {
            if (total_order(second.orders) != 2) {
                continue;
            }
            const Expr factor = partial_derivative(term, second);
            if (order_of({factor}) > 0) {
                return false;
            }
            for (int axis = 0; axis < scope_->dimension(); ++axis) {
                if (second.orders[axis] > 0) {
                    Symbol first = second;
                    const Expr share = first.orders[axis]-- / 2.0 * factor;
                    Expr& flux = flux_[component * scope_->dimension() + axis];
                    flux = flux - share * Expr(first);
                    rest = rest - physical_derivative(share, axis) * Expr(first);
                }
            }
        }
        plain_[component] = plain_[component] + rest;
        return true;
    }

    static void accumulate(std::vector<Expr>& sums, const Value& value, double sign) {
        for (std::size_t i = 0; i < sums.size(); ++i) {
            sums[i] = sums[i] + sign * value.entries[i];
        }
    }

    std::string_view equation_;
    const Scope* scope_;
    bool is_vector_;
    std::vector<Expr> plain_; ///< [component]
    std::vector<Expr> flux_;  ///< [component, axis]
};

} // namespace

void bind_fields(Scope& scope, const std::vector<Field>& fields) {
    for (int index = 0; index < count(fields); ++index) {
        std::vector<Expr> components;
        components.reserve(fields[index].components);
        for (int component = 0; component < fields[index].components; ++component) {
            components.emplace_back(Symbol{Symbol::Kind::field, index, component});
        }
        scope.bind(fields[index].name,
                   fields[index].is_vector ? Value::vector(components) : Value::of(components[0]));
    }
}

Form weak_form(std::string_view equation, int field, const std::vector<Field>& fields,
               const Scope& scope) {
    TermCollector collector(equation, fields[field], scope);
    collector.add(parse_equation(equation), 1);
    return collector.form(field);
}

std::vector<Coupling> linearise(const Form& form) {
    std::vector<Coupling> couplings;
    for (const Term& term : form) {
        for (const Symbol& trial : fields_in({term.coefficient})) {
            if (const Expr slope = partial_derivative(term.coefficient, trial); !slope.is(0)) {
                couplings.push_back({term.test, trial, slope});
            }
        }
    }
    return couplings;
}

bool is_linear(const Form& form) {
    // A comparison has no slope, but is not linear either.
    return std::ranges::all_of(form, [](const Term& term) {
        return std::ranges::all_of(
                   fields_in({term.coefficient}),
                   [&](const Symbol& trial) {
                       return fields_in({partial_derivative(term.coefficient, trial)}).empty();
                   }) &&
               std::ranges::none_of(postorder({term.coefficient}), [](const Expr& node) {
                   const bool steps =
                       node.op() == Op::floor || (node.op() >= Op::less && node.op() <= Op::equal);
                   return steps && !fields_in({node}).empty();
               });
    });
}

void require_own_terms(const Form& form, int field, const std::vector<Field>& fields) {
    const std::vector<Coupling> couplings = linearise(form);
    for (int component = 0; component < fields[field].components; ++component) {
        if (std::ranges::none_of(couplings, [&](const Coupling& coupling) {
                return coupling.test == coupling.trial && coupling.test.component == component;
            })) {
            const std::string name =
                fields[field].name +
                (fields[field].is_vector ? fmt::format("[{}]", component) : "");
            throw InputError(fmt::format(
                "this is the equation of {0}, but it holds neither {0} itself nor a second "
                "derivative of it; equations go in the order of the fields",
                name));
        }
    }
}

bool is_symmetric(const std::vector<Coupling>& couplings) {
    return std::ranges::all_of(couplings, [&](const Coupling& one) {
        return std::ranges::any_of(couplings, [&](const Coupling& other) {
            return other.test == one.trial && other.trial == one.test &&
                   other.coefficient.same_as(one.coefficient);
        });
    });
}

} // namespace iganet
