#include "iganet/formula/pipeline.h"

#include <algorithm>
#include <utility>

#include "iganet/base/axes.h"
#include "iganet/formula/calculus.h"

namespace iganet {

int Pipeline::Products::depth() const {
    return 1 + std::ranges::max(*terms, {}, &Term::depth).depth;
}

std::vector<Expr> Pipeline::Layer::formulas() const {
    if (const auto* own = std::get_if<Formulas>(&rule)) {
        return own->roots;
    }
    std::vector<Expr> roots;
    for (int i = 0; const Expr& x : slots_of(in)) {
        if (const auto* map = std::get_if<Map>(&rule)) {
            roots.push_back(substitute(map->formula, slot(0).symbol(), x));
        } else if (const auto* basis = std::get_if<Chebyshev>(&rule)) {
            Expr before = 1;
            Expr last = x;
            for (int degree = 1; degree <= basis->degrees[i]; ++degree) {
                roots.push_back(i == basis->moved ? last + partial_derivative(last, x.symbol())
                                                  : last);
                const Expr next = 2 * x * last - before;
                before = std::exchange(last, next);
            }
        }
        ++i;
    }
    return roots;
}

int Pipeline::slot_count() const {
    return layers_.empty() ? inputs_ : layers_.back().out.first + layers_.back().out.size;
}

std::vector<Expr> Pipeline::slots_of(const Range& range) {
    std::vector<Expr> slots;
    slots.reserve(range.size);
    for (int i = 0; i < range.size; ++i) {
        slots.push_back(slot(range.first + i));
    }
    return slots;
}

Pipeline::Range Pipeline::range_for(const std::vector<Expr>& values) {
    const bool starts_at_slot = !values.empty() && values.front().op() == Op::symbol;
    if (const Range range{starts_at_slot ? values.front().symbol().index : 0, count(values)};
        std::ranges::equal(values, slots_of(range), &Expr::same_as)) {
        return range;
    }
    finish(values);
    return layers_.back().out;
}

std::vector<Expr> Pipeline::add(Rule rule, const std::vector<Expr>& inputs, int outputs) {
    const Range in = range_for(inputs);
    layers_.push_back({in, {slot_count(), outputs}, std::move(rule)});
    return slots_of(layers_.back().out);
}

void Pipeline::finish(const std::vector<Expr>& outputs) {
    layers_.push_back({{}, {slot_count(), count(outputs)}, Formulas{outputs}});
}

} // namespace iganet
