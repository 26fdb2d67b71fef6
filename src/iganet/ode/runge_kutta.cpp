#include "iganet/ode/runge_kutta.h"

#include <cmath>
#include <numeric>

#include "iganet/formula/calculus.h"

namespace iganet {
namespace {

using Exprs = std::vector<Expr>;

/// The first adaptive step. Like all step sizes, it is a share of the span of time.
constexpr double initial_step_size = 1e-4;
/// A step this short is accepted whatever its error, in single and in double precision.
constexpr double min_step_size_single = 1e-6;
constexpr double min_step_size_double = 1e-13;
/// Longer steps could pass over a short pulse.
constexpr double max_step_size = 1.0 / 64;
/// The absolute tolerance, which only keeps a quotient finite where all variables are zero.
constexpr double absolute_tolerance_single = 1e-30;
constexpr double absolute_tolerance_double = 1e-290;
/// A variable that is only rounding noise must not bring the steps to a halt, so its error is
/// relative to at least this share of the largest.
constexpr double min_variable_share = 1e-6;
/// The step-size controller works between these ratios of the error to the tolerance.
constexpr double min_error_ratio = 1e-10;
constexpr double max_error_ratio = 1e4;
/// The share that the controller takes of the step that would just meet the tolerance.
constexpr double step_safety_factor = 0.9;
/// The bounds on the ratio of a step to the last. The lower is for an error beyond
/// `max_error_ratio`, or NaN.
constexpr double min_step_factor = 0.14;
constexpr double max_step_factor = 5;

struct Tableau {
    std::vector<std::vector<double>> stages; ///< each from the slopes before it
    std::vector<double> weights;
    std::vector<double> errors;
};

Tableau tableau_of(Method method) {
    if (method == Method::euler) {
        return {{{}}, {1}};
    }
    if (method == Method::rk4) {
        return {{{}, {0.5}, {0, 0.5}, {0, 0, 1}}, {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6}};
    }
    const std::vector<double> weights = {35.0 / 384,     0,        500.0 / 1113, 125.0 / 192,
                                         -2187.0 / 6784, 11.0 / 84};
    return {
        {{},
         {1.0 / 5},
         {3.0 / 40, 9.0 / 40},
         {44.0 / 45, -56.0 / 15, 32.0 / 9},
         {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
         {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
         weights},
        weights,
        {71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40}};
}

Expr variable(int index) { return RecurrenceSpec::variable(index); }

Expr below(const Expr& a, const Expr& b) { return call(Op::less, a, b); }

Expr larger(const Expr& a, const Expr& b) { return call(Op::max, a, b); }

/// Dense output: the cubic Hermite interpolant of a formula over one step. The slopes are in units
/// of the step.
struct Cubic {
    Expr first;
    Expr first_slope;
    Expr last;
    Expr last_slope;

    [[nodiscard]] Expr at(const Expr& s) const {
        const Expr rise = last - first;
        return first +
               s * (rise + (1 - s) * ((1 - s) * (first_slope - rise) + s * (rise - last_slope)));
    }

    [[nodiscard]] Expr highest() const {
        const Expr peak = at(first_slope / (first_slope - last_slope));
        return select(below(0, first_slope) * below(last_slope, 0), larger(peak, last), last);
    }
};

/// A problem's formulas in terms of the variables and of `time_symbol`, the parametric time.
class OdeTerms {
public:
    static constexpr Symbol time_symbol{Symbol::Kind::coordinate};

    OdeTerms(const Problem& problem, const Exprs& rates, const std::map<int, double>& fixed,
             const RungeKutta& layout)
        : problem_(&problem), fixed_(&fixed), layout_(&layout),
          span_(problem.geometry.time.value_or(TimeSpan())), first_(problem.fields.size()),
          rates_(layout.control) {
        std::transform_exclusive_scan(problem.fields.begin(), problem.fields.end(), first_.begin(),
                                      layout.state, std::plus(),
                                      [](const Field& field) { return field.components; });
        span_ = {rewritten(span_.start), rewritten(span_.end)};
        for (int i = 0; i < count(rates); ++i) {
            rates_[layout.state + i] = rewritten(rates[i]);
            integrated_.push_back(layout.state + i);
        }
        for (int i = 0; i < count(problem.quantities); ++i) {
            if (is_integral(problem.quantities[i])) {
                rates_[layout.quantities + i] = rewritten(problem.quantities[i].formula);
                integrated_.push_back(layout.quantities + i);
            }
        }
    }

    [[nodiscard]] const std::vector<int>& integrated() const { return integrated_; }

    /// The variables up to `control`, as they are.
    [[nodiscard]] Exprs present() const {
        Exprs values;
        values.reserve(layout_->control);
        for (int i = 0; i < layout_->control; ++i) {
            values.push_back(variable(i));
        }
        return values;
    }

    [[nodiscard]] Exprs initial() const {
        Exprs values = present();
        std::fill(values.begin() + layout_->state, values.end(), 0);
        for (const Constraint& constraint : problem_->constraints) {
            values[first_[constraint.field] + constraint.component] =
                at(rewritten(constraint.value), values, 0);
        }
        for (int i = 0; i < count(problem_->quantities); ++i) {
            const Quantity& quantity = problem_->quantities[i];
            if (quantity.kind == Quantity::Kind::formula) {
                continue;
            }
            const Expr value = at(rewritten(quantity.formula), values, 0);
            if (const auto share = instant_of(quantity)) {
                values[layout_->quantities + i] = select(is_near(*share, 0), value, NAN);
            } else if (!is_integral(quantity)) {
                values[layout_->quantities + i] = value;
            }
        }
        return values;
    }

    /// Rounding may leave the last step just short of the end.
    [[nodiscard]] Exprs final() const {
        Exprs values = present();
        for (int i = 0; i < count(problem_->quantities); ++i) {
            if (const auto share = instant_of(problem_->quantities[i])) {
                Expr& value = values[layout_->quantities + i];
                value = select(is_near(*share, 1),
                               at(rewritten(problem_->quantities[i].formula), values, 1), value);
            }
        }
        return values;
    }

    /// The variables after a step, and the estimates of their local errors.
    [[nodiscard]] std::pair<Exprs, Exprs> advanced(const Tableau& tableau, const Expr& time,
                                                   const Expr& size) const {
        std::vector<Exprs> slopes;
        const auto moved = [&](Exprs values, const std::vector<double>& weights) {
            for (const int i : integrated_) {
                Expr sum;
                for (int k = 0; k < count(weights); ++k) {
                    sum = sum + weights[k] * slopes[k][i];
                }
                values[i] = values[i] + size * span_.duration() * sum;
            }
            return values;
        };
        for (const std::vector<double>& stage : tableau.stages) {
            const Exprs values = moved(present(), stage);
            const Expr then = time + std::reduce(stage.begin(), stage.end()) * size;
            Exprs& slope = slopes.emplace_back(rates_.size());
            for (const int i : integrated_) {
                slope[i] = at(rates_[i], values, then);
            }
        }
        Exprs next = moved(present(), tableau.weights);
        follow_quantities(next, time, size);
        follow_deviations(next, time + size, size);
        return {next, moved(Exprs(rates_.size()), tableau.errors)};
    }

private:
    static bool is_integral(const Quantity& quantity) {
        return quantity.kind == Quantity::Kind::integral && !quantity.regions.front().instant;
    }

    static Expr is_near(const Expr& share, double end) {
        return below(call(Op::abs, share - end), TimeSpan::slack);
    }

    [[nodiscard]] std::optional<Expr> instant_of(const Quantity& quantity) const {
        if (quantity.kind == Quantity::Kind::value) {
            return span_.parametric(rewritten(quantity.at.back()));
        }
        return quantity.regions.empty() ? std::nullopt : quantity.regions.front().instant;
    }

    [[nodiscard]] Expr rewritten(const Expr& formula) const {
        return substitute(formula, [&](const Symbol& symbol) {
            if (symbol.kind == Symbol::Kind::parameter) {
                return fixed_->contains(symbol.index) ? fixed_->at(symbol.index)
                                                      : variable(symbol.index);
            }
            if (symbol.kind == Symbol::Kind::coordinate) {
                return span_.at(Expr(time_symbol));
            }
            Expr value = variable(first_[symbol.index] + symbol.component);
            for (int order = 0; order < symbol.orders[physical_time]; ++order) {
                value = rate_of(value);
            }
            return value;
        });
    }

    [[nodiscard]] Expr rate_of(const Expr& formula) const {
        return derivative(formula, [&](const Symbol& symbol) {
            return symbol == time_symbol ? 1 / span_.duration() : rates_[symbol.index];
        });
    }

    static Expr at(const Expr& formula, const Exprs& values, const Expr& time) {
        return substitute(formula, [&](const Symbol& symbol) {
            return symbol == time_symbol ? time : values[symbol.index];
        });
    }

    void follow_quantities(Exprs& next, const Expr& time, const Expr& size) const {
        for (int i = 0; i < count(problem_->quantities); ++i) {
            const Quantity& quantity = problem_->quantities[i];
            const auto share = instant_of(quantity);
            if (is_integral(quantity) || quantity.kind == Quantity::Kind::formula ||
                (share && share->is(1))) {
                continue;
            }
            const double sign = quantity.kind == Quantity::Kind::min ? -1 : 1;
            const Expr formula = sign * rewritten(quantity.formula);
            const Expr rate = rate_of(formula);
            const Expr length = size * span_.duration();
            const Cubic cubic{at(formula, present(), time), length * at(rate, present(), time),
                              at(formula, next, time + size), length * at(rate, next, time + size)};
            Expr& kept = next[layout_->quantities + i];
            // The last step that starts before an instant holds it.
            kept = share ? select(below(time, *share) * below(*share, 1),
                                  sign * cubic.at((*share - time) / size), kept)
                         : sign * larger(sign * kept, cubic.highest());
        }
    }

    void follow_deviations(Exprs& next, const Expr& time, const Expr& size) const {
        for (int field = 0; field < count(problem_->exact); ++field) {
            const int first = layout_->deviations + 2 * field;
            for (int component = 0; component < count(problem_->exact[field]); ++component) {
                const Expr exact = at(rewritten(problem_->exact[field][component]), next, time);
                const Expr miss = next[first_[field] + component] - exact;
                next[first] = next[first] + size * miss * miss;
                next[first + 1] = next[first + 1] + size * exact * exact;
            }
        }
    }

    const Problem* problem_;
    const std::map<int, double>* fixed_;
    const RungeKutta* layout_;
    TimeSpan span_;
    std::vector<int> first_; ///< [field]: its first variable
    Exprs rates_;            ///< [variable], in physical time
    std::vector<int> integrated_;
};

/// Each error is relative to the largest magnitude its variable has had, so units do not matter.
void add_adaptive_step(RungeKutta& method, const OdeTerms& terms, bool single_precision) {
    using enum RungeKutta::Control;
    const auto control = [&](int offset) { return variable(method.control + offset); };
    const double smallest = single_precision ? min_step_size_single : min_step_size_double;
    const double tiny = single_precision ? absolute_tolerance_single : absolute_tolerance_double;
    const Expr left = control(target) - control(clock);
    const Expr arrives = call(Op::less_equal, left, control(size));
    const Expr tried = select(arrives, left, control(size));
    const auto [next, errors] = terms.advanced(tableau_of(Method::adaptive), control(clock), tried);

    Exprs sizes;
    Expr largest;
    Expr reached;
    for (const int i : terms.integrated()) {
        const Expr before = control(scales + count(sizes));
        sizes.push_back(larger(before, call(Op::abs, next[i])));
        largest = i < method.quantities ? larger(largest, sizes.back()) : largest;
        reached = reached + before;
    }
    Expr error = min_error_ratio;
    for (int k = 0; k < count(sizes); ++k) {
        error =
            larger(error, call(Op::abs, errors[terms.integrated()[k]]) /
                              (control(tolerance) * larger(sizes[k], min_variable_share * largest) +
                               tiny));
    }
    const Expr accepted = call(Op::less_equal, error, 1) + call(Op::less_equal, tried, smallest);
    const Expr factor =
        select(below(error, max_error_ratio),
               call(Op::min, step_safety_factor * call(Op::pow, error, -0.2), max_step_factor),
               min_step_factor);
    const Expr proposed = call(Op::min, larger(tried * factor, smallest), max_step_size);

    Exprs& step = method.step.next;
    for (int i = 0; i < method.control; ++i) {
        step.push_back(select(accepted, next[i], variable(i)));
    }
    step.insert(
        step.end(),
        {control(tolerance), control(target),
         select(accepted, select(arrives, control(target), control(clock) + tried), control(clock)),
         select(accepted * arrives, control(size), proposed), control(attempts) + 1});
    Exprs& start = method.start.next;
    start.insert(start.end(), {0, 0, 0, initial_step_size, 0});
    for (int k = 0; k < count(sizes); ++k) {
        step.push_back(select(accepted, sizes[k], control(scales + k)));
        start.push_back(call(Op::abs, start[terms.integrated()[k]]));
    }
    method.step.continues = below(0, left) * below(control(attempts), RungeKutta::max_attempts) *
                            below(reached, HUGE_VAL);
}

void add_fixed_step(RungeKutta& method, const OdeTerms& terms, const Tableau& tableau) {
    method.step.next =
        terms.advanced(tableau, RecurrenceSpec::column(0), RecurrenceSpec::column(1)).first;
    const auto is_column = [](const Symbol& symbol) {
        return symbol.kind == Symbol::Kind::parameter;
    };
    for (const Expr& part : hoist(method.step.next, is_column, RecurrenceSpec::column)) {
        method.table.next.push_back(
            substitute(part, [](const Symbol& symbol) { return variable(symbol.index); }));
    }
    method.table.next.resize(std::max(2, count(method.table.next)));
}

/// What depends on the parameters alone becomes a variable of its own.
void hoist_constants(RungeKutta& method) {
    Exprs changing(method.step.next.begin() + method.state, method.step.next.end());
    const int first = count(method.step.next);
    const Exprs constants = hoist(
        changing,
        [&](const Symbol& symbol) {
            return symbol.kind == Symbol::Kind::stored && symbol.index < method.state;
        },
        [&](int i) { return variable(first + i); });
    std::ranges::copy(changing, method.step.next.begin() + method.state);
    for (const Expr& constant : constants) {
        method.step.next.push_back(variable(count(method.step.next)));
        method.start.next.push_back(constant);
    }
}

} // namespace

RungeKutta::RungeKutta(const Problem& problem, const Exprs& rates,
                       const std::map<int, double>& fixed, Method method, bool single_precision)
    : state(count(problem.parameters)), quantities(state + count(rates)),
      deviations(quantities + count(problem.quantities)),
      control(deviations + 2 * count(problem.exact)) {
    const OdeTerms terms(problem, rates, fixed, *this);
    start.next = terms.initial();
    finish.next = terms.final();
    if (method == Method::adaptive) {
        add_adaptive_step(*this, terms, single_precision);
    } else {
        add_fixed_step(*this, terms, tableau_of(method));
    }
    hoist_constants(*this);
}

} // namespace iganet
