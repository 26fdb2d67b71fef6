#include "iganet/mesh/formula_bounds.h"

#include <numbers>
#include <ranges>

#include "iganet/formula/calculus.h"
#include "iganet/formula/switches.h"

namespace iganet {
namespace {

/// Samples bound a polynomial of at most this degree, with their second differences as a margin.
constexpr int max_sampled_degree = 2;
constexpr int no_degree = 1000;
/// An argument may span so much where its function matters most, and this share more of its
/// distance from there.
constexpr double max_argument_span = 4;
constexpr double span_growth = 1.5;
/// So far from there, an exponential or a smoothed step has died away.
constexpr double exponential_reach = 20;
/// Over a whole domain, a sine whose argument is linear and spans at most this needs no closer
/// look.
constexpr double max_domain_phase = 32;
/// A lower power has no peak.
constexpr double min_peaked_power = 4;

int degree_of(const Program::Instruction& instruction, const std::vector<int>& degrees) {
    int highest = 0;
    for (int i = 0; i < arity(instruction.op); ++i) {
        highest = std::max(highest, degrees[instruction.operands.at(i)]);
    }
    if (highest == 0) {
        return 0;
    }
    const int first = degrees[instruction.operands[0]];
    const int second = degrees[instruction.operands[1]];
    switch (instruction.op) {
    case Op::negate:
    case Op::add:
    case Op::subtract: return highest;
    case Op::multiply: return std::min(first + second, no_degree);
    case Op::divide: return second == 0 ? first : no_degree;
    case Op::sqrt: return highest <= 2 ? 1 : no_degree;
    case Op::atan2: return highest == 1 ? 1 : no_degree;
    default: return no_degree;
    }
}

/// Whether e^x changes too fast for x in `exponent`, where it is not negligible beside e^top.
bool grows_too_fast(const Interval& exponent, double top) {
    const double below = top - exponent.high;
    return std::isfinite(top) && below < exponential_reach &&
           exponent.width() > max_argument_span + span_growth * std::max(0.0, below);
}

Interval logarithm_of(const Interval& values) {
    return {std::log(values.mignitude()), std::log(values.magnitude())};
}

} // namespace

std::vector<int> Lattice::rows(int axis) const {
    std::vector<int> starts;
    for (int i = 0; i < count(values); ++i) {
        if (i / stride(axis) % 3 == 0) {
            starts.push_back(i);
        }
    }
    return starts;
}

double Lattice::slope(int axis) const {
    double most = 0;
    for (int i = 0, step = stride(axis); i < count(values); ++i) {
        most = i / step % 3 == 2 ? most : std::fmax(most, std::abs(values[i + step] - values[i]));
    }
    return most;
}

double Lattice::bend(int axis) const {
    double most = 0;
    for (int i = 0, step = stride(axis); i < count(values); ++i) {
        if (i / step % 3 == 1) {
            most = std::fmax(most, std::abs(values[i - step] - 2 * values[i] + values[i + step]));
        }
    }
    return most;
}

double Lattice::bend() const {
    double sum = 0;
    for (int axis = 0; axis < axes; ++axis) {
        sum += bend(axis);
    }
    return sum;
}

Interval Lattice::range() const {
    Interval result = Interval::none();
    for (const double value : values) {
        result.add(Interval::at(value));
    }
    return result;
}

int Lattice::steepest_axis() const {
    int steepest = 0;
    for (int axis = 1; axis < axes; ++axis) {
        steepest = slope(axis) > slope(steepest) ? axis : steepest;
    }
    return steepest;
}

FormulaBounds::FormulaBounds(const Expr& formula) {
    // The samples of a difference bound it more tightly than those of its two sides.
    const Expr whole = transform(formula, [](const Expr& node, const std::vector<Expr>& operands) {
        if (node.op() != Op::less && node.op() != Op::less_equal) {
            return operands.empty() ? node : Expr::make(node.op(), operands);
        }
        const Expr level = switch_function(Expr::make(node.op(), operands));
        return level.same_as(operands[0] - operands[1]) ? call(node.op(), level, 0)
                                                        : call(node.op(), 0, level);
    });
    const auto level_of = [](const Expr& node) {
        const bool compares = node.op() == Op::less || node.op() == Op::less_equal;
        return compares ? node.operands()[node.operands()[0].is(0) ? 1 : 0] : switch_function(node);
    };
    std::vector<Expr> roots = {whole};
    for (const Expr& node : postorder({whole})) {
        if (is_switch(node.op())) {
            roots.push_back(level_of(node));
        }
    }
    nodes_ = postorder(roots);
    program_ = Program(nodes_);
    std::map<Expr::Id, int> positions;
    for (const Expr& node : nodes_) {
        const Program::Instruction& instruction = program_.instructions[positions.size()];
        positions.emplace(node.id(), count(positions));
        degrees_.push_back(node.op() == Op::symbol
                               ? (node.symbol().kind == Symbol::Kind::coordinate ? 1 : 0)
                               : degree_of(instruction, degrees_));
    }
    root_ = positions.at(whole.id());
    for (const Expr& node : nodes_) {
        levels_.push_back(is_switch(node.op()) ? positions.at(level_of(node).id()) : -1);
    }
}

bool FormulaBounds::enter_case(const FamilyBounds& family, std::int64_t row) {
    parameters_ = family.cases().row(row);
    const auto matters = [&](int node) {
        const Op op = nodes_[node].op();
        return degrees_[node] > 0 &&
               (is_switch(op) || op == Op::divide || !function_name(op).empty());
    };
    int node = 0;
    while (node < count(nodes_) && !matters(node)) {
        ++node;
    }
    if (node == count(nodes_)) {
        return false;
    }
    in_domain_ = enclose(program_, [&](const Symbol& symbol) { return family.of(symbol, row); });
    for (; node < count(nodes_); ++node) {
        const int argument = program_.instructions[node].operands[0];
        const Op op = nodes_[node].op();
        const bool is_slow_wave = (op == Op::sin || op == Op::cos) && degrees_[argument] == 1 &&
                                  in_domain_[argument].width() <= max_domain_phase;
        if (matters(node) && !is_slow_wave &&
            (is_switch(op) || is_too_fast(node, in_domain_) || pole_of(node, in_domain_))) {
            return true;
        }
    }
    return false;
}

bool FormulaBounds::may_have_pole() const {
    return std::ranges::any_of(std::views::iota(0, root_ + 1),
                               [&](int node) { return pole_of(node, in_domain_).has_value(); });
}

bool FormulaBounds::is_too_fast(int node, const std::vector<Interval>& bounds) const {
    const auto& [op, operands, value] = program_.instructions[node];
    const Interval& argument = bounds[operands[0]];
    switch (op) {
    case Op::exp: return grows_too_fast(argument, in_domain_[operands[0]].high);
    case Op::tanh:
    case Op::erf:
        return argument.mignitude() < exponential_reach / 2 &&
               argument.width() > max_argument_span / 2 + span_growth * argument.mignitude();
    case Op::atan:
        return argument.width() > max_argument_span / 2 + span_growth * argument.mignitude();
    case Op::sin:
    case Op::cos:
        return std::isfinite(in_domain_[operands[0]].width()) &&
               argument.width() > max_argument_span;
    case Op::divide: {
        // Like 1/x^2. No refinement would resolve a pole, for which the top is infinite.
        const Interval divisor = logarithm_of(bounds[operands[1]]);
        const double top = -std::log(in_domain_[operands[1]].mignitude());
        return std::isfinite(top) && -divisor.low > top - exponential_reach &&
               divisor.width() > max_argument_span / 2;
    }
    case Op::pow:
        return (bounds[operands[1]].high > min_peaked_power || bounds[operands[1]].low < 0) &&
               grows_too_fast(
                   {std::max(logarithm_of(bounds[node]).low,
                             std::log(in_domain_[node].magnitude()) - 2 * exponential_reach),
                    logarithm_of(bounds[node]).high},
                   std::log(in_domain_[node].magnitude()));
    default: return false;
    }
}

FormulaBounds::View FormulaBounds::look(const std::vector<Point>& points, int axes) const {
    View view{program_.run(points.size(),
                           [&](const Symbol& symbol) {
                               std::vector<double> values;
                               for (const Point& point : points) {
                                   values.push_back(symbol.kind == Symbol::Kind::parameter
                                                        ? parameters_[symbol.index]
                                                        : point[symbol.index]);
                               }
                               return values;
                           }),
              axes};
    std::vector<Interval> bounds;
    bounds.reserve(nodes_.size());
    for (int node = 0; node < count(nodes_); ++node) {
        const Op op = nodes_[node].op();
        Interval own = op == Op::symbol ? Interval() : enclose(program_.instructions[node], bounds);
        const bool wraps = op == Op::atan2 && own.width() >= 2 * std::numbers::pi;
        if (degrees_[node] <= max_sampled_degree && !wraps) {
            const Interval sampled = view.of(node).range();
            const double margin = view.of(node).bend();
            own = {std::min(sampled.low, std::fmax(own.low, sampled.low - margin)),
                   std::max(sampled.high, std::fmin(own.high, sampled.high + margin))};
        }
        bounds.push_back(own);
    }
    judge(bounds, view);
    return view;
}

std::optional<int> FormulaBounds::pole_of(int node, const std::vector<Interval>& bounds) const {
    const auto& [op, operands, value] = program_.instructions[node];
    const int argument = operands[op == Op::divide ? 1 : 0];
    const bool inverts = op == Op::divide || (op == Op::pow && bounds[operands[1]].low < 0);
    return inverts && degrees_[argument] > 0 && bounds[argument].holds(0) ? std::optional(argument)
                                                                          : std::nullopt;
}

void FormulaBounds::judge_node(int node, const std::vector<Interval>& bounds,
                               const std::vector<bool>& has_step, View& view) const {
    const auto& [op, operands, value] = program_.instructions[node];
    if (arity(op) > 0 && is_too_fast(node, bounds)) {
        const int argument = operands[op == Op::divide ? 1 : 0];
        view.too_fast = has_step[argument] ? view.too_fast : argument;
        view.has_nested = view.has_nested || has_step[argument];
    }
    view.pole = view.pole ? view.pole : pole_of(node, bounds);
    if (!is_step(op) && !(is_switch(op) && bounds[levels_[node]].holds(0))) {
        return;
    }
    const Level level{levels_[node], op == Op::floor ? bounds[node].high : 0};
    if (has_step[level.node]) {
        view.has_nested = true;
    } else if (std::ranges::count(view.levels, level) == 0) {
        view.levels.push_back(level);
        view.has_several_steps =
            view.has_several_steps || (op == Op::floor && bounds[node].width() > 1);
    }
}

void FormulaBounds::judge(const std::vector<Interval>& bounds, View& view) const {
    std::vector<bool> has_step(nodes_.size());
    for (int node = 0; node < count(nodes_); ++node) {
        const auto& [op, operands, value] = program_.instructions[node];
        has_step[node] = bounds[node].width() > 0 &&
                         (is_step(op) || std::any_of(operands.begin(), operands.begin() + arity(op),
                                                     [&](int i) { return has_step[i]; }));
    }
    // From the root down, through what can change it in this box.
    std::vector<bool> matters(nodes_.size());
    matters[root_] = true;
    for (int node = root_; node >= 0; --node) {
        const auto& [op, operands, value] = program_.instructions[node];
        if (!matters[node] || degrees_[node] == 0 || bounds[node].width() == 0) {
            continue;
        }
        for (int i = 0; i < arity(op); ++i) {
            const Interval& first = bounds[operands[0]];
            const Interval& own = bounds[operands.at(i)];
            const Interval& other = bounds[operands.at(i == 0 ? 1 : 0)];
            const bool is_passed_over = (op == Op::select && i > 0 &&
                                         (i == 1 ? first.magnitude() == 0 : !first.holds(0))) ||
                                        (op == Op::min && own.low > other.high) ||
                                        (op == Op::max && own.high < other.low);
            matters[operands.at(i)] = matters[operands.at(i)] || !is_passed_over;
        }
        judge_node(node, bounds, has_step, view);
    }
    std::ranges::sort(view.levels);
}

std::vector<double> FormulaBounds::values_at(const Point& point) const {
    return program_.run([&](const Symbol& symbol) {
        return symbol.kind == Symbol::Kind::parameter ? parameters_[symbol.index]
                                                      : point[symbol.index];
    });
}

Expr FormulaBounds::frozen(const Level& level, const Point& point) const {
    const std::vector<double> values = values_at(point);
    std::vector<Expr> images;
    for (int node = 0; node <= level.node; ++node) {
        const auto& [op, operands, value] = program_.instructions[node];
        std::vector<Expr> own;
        for (int i = 0; i < arity(op); ++i) {
            own.push_back(images[operands.at(i)]);
        }
        if (degrees_[node] == 0 || own.empty()) {
            images.push_back(nodes_[node]);
        } else if (is_step(op)) {
            images.emplace_back(values[node]);
        } else if (op == Op::abs) {
            images.push_back(values[operands[0]] < 0 ? -own[0] : own[0]);
        } else if (is_switch(op)) {
            images.push_back(own[values[node] == values[operands[0]] ? 0 : 1]);
        } else {
            images.push_back(Expr::make(op, own));
        }
    }
    return images.back() - level.whole;
}

std::vector<Expr> FormulaBounds::offsets() const {
    std::vector<Expr> found;
    for (int node = 0; node < count(nodes_); ++node) {
        const Op op = nodes_[node].op();
        if ((op == Op::add || op == Op::subtract) && degrees_[node] == 1) {
            found.push_back(nodes_[node]);
        }
    }
    return found;
}

} // namespace iganet
