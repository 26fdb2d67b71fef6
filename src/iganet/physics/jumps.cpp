#include "iganet/physics/jumps.h"

#include "iganet/formula/calculus.h"
#include "iganet/formula/impulses.h"
#include "iganet/formula/materials.h"
#include "iganet/formula/switches.h"
#include "iganet/geometry/probe.h"
#include "iganet/physics/materials.h"

namespace iganet {
namespace {

/// The random points from which each step is sought, and the least if there are many steps.
constexpr int jump_trials = 256;
constexpr int min_jump_trials = 16;
constexpr int max_projection_steps = 40;
/// How far the two sides of a jump are from it, as a share of the variable's extent.
constexpr double jump_offset = 1e-9;
/// Smaller shares are rounding: of a value for its jump, and of some impulses for their sum.
constexpr double min_jump_share = 1e-11;
constexpr double min_impulse_share = 1e-5;
/// Between materials, the geometry's own rounding counts too.
constexpr double min_material_jump_share = 1e-6;
/// The interfaces that are tried for each pair of materials.
constexpr std::size_t interfaces_per_pair = 8;

/// A value for each symbol: a case, a point in its box, and random fields.
class RandomState {
public:
    RandomState(const FamilyBounds& family, std::uint64_t trial)
        : family_(&family), trial_(trial),
          row_(static_cast<std::int64_t>(trial) % family.cases().cases), box_(family.box(row_)) {
        const std::vector<Patch>& patches = family.geometry().patches;
        values_[material_symbol] =
            patches[static_cast<int>(draw(Expr(material_symbol).id()[0]) * count(patches))]
                .material;
    }

    [[nodiscard]] double draw(std::uint64_t column) const { return draws_.uniform(trial_, column); }

    double& operator[](const Symbol& symbol) {
        if (!values_.contains(symbol)) {
            const Interval range = range_of(symbol);
            values_[symbol] = std::lerp(range.low, range.high, draw(Expr(symbol).id()[0]));
        }
        return values_[symbol];
    }

    [[nodiscard]] std::vector<double> run(const Program& program) {
        return program.run([&](const Symbol& symbol) { return (*this)[symbol]; });
    }

    [[nodiscard]] double extent(const Symbol& symbol) {
        return std::max(range_of(symbol).width(), 1e-4 * std::abs((*this)[symbol]));
    }

    [[nodiscard]] Point point() {
        Point point{};
        for (int axis = 0; axis < max_axes; ++axis) {
            point[axis] = (*this)[{Symbol::Kind::coordinate, axis}];
        }
        return point;
    }

    [[nodiscard]] bool is_inside(const Symbol& symbol) {
        const Interval range = range_of(symbol);
        const double margin = 100 * jump_offset * range.width();
        return symbol.kind != Symbol::Kind::coordinate ||
               Interval{range.low + margin, range.high - margin}.holds((*this)[symbol]);
    }

    [[nodiscard]] std::int64_t row() const { return row_; }

private:
    [[nodiscard]] Interval range_of(const Symbol& symbol) const {
        if (symbol.kind == Symbol::Kind::coordinate) {
            return {box_.low[symbol.index], box_.high[symbol.index]};
        }
        const Interval known = family_->of(symbol, row_);
        return std::isfinite(known.width()) ? known : Interval{0.1, 0.4};
    }

    const FamilyBounds* family_;
    Draws draws_{0, Purpose::screening};
    std::uint64_t trial_;
    std::int64_t row_;
    Box box_;
    std::map<Symbol, double> values_;
};

/// Where a step switches.
struct StepSurface {
    explicit StepSurface(const Expr& node) : is_floor(node.op() == Op::floor) {
        std::vector<Expr> roots = {without_impulses(switch_function(node))};
        level = Program(roots);
        for (const Symbol& symbol : level.inputs) {
            if (symbol.kind != Symbol::Kind::parameter && symbol.kind != Symbol::Kind::normal &&
                symbol != material_symbol) {
                variables.push_back(symbol);
            }
        }
        const Expr fixed_normal = substitute(roots[0], [](const Symbol& symbol) {
            return symbol.kind == Symbol::Kind::normal ? Expr(0.5) : Expr(symbol);
        });
        for (int axis = 0; axis < max_axes; ++axis) {
            roots.push_back(physical_derivative(fixed_normal, axis));
        }
        normal = Program({roots.begin() + 1, roots.end()});
    }

    /// Moves one variable of the state onto the surface by Newton's method. Returns that variable,
    /// and an offset in it towards the side where the level is higher.
    std::optional<std::pair<Symbol, double>> project(RandomState& state, int column) const {
        const Symbol& symbol = variables[static_cast<int>(state.draw(column) * count(variables))];
        const double whole = is_floor ? std::round(state.run(level)[0]) : 0;
        for (int step = 0; step < max_projection_steps; ++step) {
            const double offset = jump_offset * state.extent(symbol);
            const double here = state.run(level)[0] - whole;
            state[symbol] += offset;
            const double rise = state.run(level)[0] - whole - here;
            state[symbol] -= offset * (1 + here / rise);
            if (std::abs(here) < 0.01 * std::abs(rise) && state.is_inside(symbol)) {
                return std::pair(symbol, std::copysign(offset, rise));
            }
        }
        return std::nullopt;
    }

    bool is_floor;
    Program level;
    Program normal;
    std::vector<Symbol> variables;
};

class ImpulseTest {
public:
    ImpulseTest(const std::vector<Expr>& formulas, const std::vector<Impulse>& impulses)
        : formulas_(formulas) {
        std::vector<Expr> jumping;
        for (const auto& [own, axis] : impulses) {
            jumping.push_back(own);
            axes_.push_back(axis);
        }
        jumping_ = Program(jumping);
        for (const Expr& node : postorder(jumping)) {
            if (is_step(node.op()) && surfaces_.emplace_back(node).variables.empty()) {
                surfaces_.pop_back();
            }
        }
    }

    [[nodiscard]] const std::vector<StepSurface>& surfaces() const { return surfaces_; }

    /// Whether the impulses leave something at a point of a surface near the state.
    [[nodiscard]] bool fails(const StepSurface& surface, RandomState& state) const {
        // A condition on another variable may let the jump be on a small part of it only.
        for (int column = 0; column < 9; column += 3) {
            RandomState moved = state;
            const auto other = static_cast<int>(state.draw(column) * 2 * count(surfaces_));
            if (const auto near = other < count(surfaces_)
                                      ? surfaces_[other].project(moved, column + 1)
                                      : std::nullopt) {
                state = moved;
                state[near->first] += (state.draw(column + 2) < 0.5 ? -50 : 50) * near->second;
            }
        }
        const auto found = surface.project(state, 9);
        if (!found) {
            return false;
        }
        const auto side = [&](double steps) {
            RandomState moved = state;
            moved[found->first] += steps * found->second;
            return moved;
        };
        const std::vector<double> normal = side(1).run(surface.normal);
        const std::array values = {side(1).run(jumping_), side(-1).run(jumping_),
                                   side(10).run(jumping_), side(-10).run(jumping_)};
        std::vector<double> strengths;
        for (int i = 0; i < count(axes_); ++i) {
            const double jump = values[0][i] - values[1][i];
            const bool jumps = std::abs(jump) > 0.5 * std::abs(values[2][i] - values[3][i]) &&
                               std::abs(jump) > min_jump_share * std::abs(values[0][i]);
            strengths.push_back(jumps ? jump * normal[axes_[i]] : 0);
        }
        return leaves_something(strengths, {side(1), side(-1)});
    }

    /// The same at a random point of an interface between materials, to which the state moves.
    [[nodiscard]] bool fails(const Interface& interface, const FamilyBounds& family,
                             RandomState& state) const {
        const Geometry& geometry = family.geometry();
        const std::vector<double> elsewhere = state.run(jumping_);
        const Chart chart(geometry, interface.first);
        const int dimension = geometry.dimension();
        std::vector<Expr> frame = chart.position();
        const Probe::Family shape(geometry, interface.first.patch);
        Point at{};
        for (int axis = 0; axis < geometry.axes(); ++axis) {
            at[axis] = std::lerp(shape.basis[axis].low(), shape.basis[axis].high(),
                                 axis == interface.first.axis ? (interface.first.high ? 1 : 0)
                                                              : state.draw(axis));
        }
        for (int axis = 0; axis < dimension; ++axis) {
            frame.push_back(chart.pull_back(Expr(Symbol{Symbol::Kind::normal, axis})));
        }
        const std::vector<double> found =
            Probe(shape, family.cases().row(state.row())).evaluate(Program(frame), at);
        for (int axis = 0; axis < dimension; ++axis) {
            state[{Symbol::Kind::coordinate, axis}] = found[axis];
        }
        RandomState beyond = state;
        state[material_symbol] = geometry.patches[interface.first.patch].material;
        beyond[material_symbol] = geometry.patches[interface.second.patch].material;
        const std::array values = {state.run(jumping_), beyond.run(jumping_)};
        std::vector<double> strengths;
        for (int i = 0; i < count(axes_); ++i) {
            const double jump = values[1][i] - values[0][i];
            const double normal = axes_[i] < dimension ? found[dimension + axes_[i]] : 0;
            const bool jumps =
                std::abs(jump * normal) >
                min_material_jump_share * std::fmax(std::abs(values[0][i]), std::abs(elsewhere[i]));
            strengths.push_back(jumps ? jump * normal : 0);
        }
        return leaves_something(strengths, {state, beyond});
    }

private:
    [[nodiscard]] bool leaves_something(const std::vector<double>& strengths,
                                        std::array<RandomState, 2> sides) const {
        std::vector<double> sums(formulas_.outputs.size());
        std::vector<double> sizes(sums.size());
        for (RandomState& side : sides) {
            const auto with_only = [&](int one) {
                return formulas_.run([&](const Symbol& symbol) {
                    return symbol.kind != Symbol::Kind::stored ? side[symbol]
                           : symbol.index == one               ? strengths[one]
                                                               : 0;
                });
            };
            const std::vector<double> without = with_only(-1);
            for (int one = 0; one < count(strengths); ++one) {
                const std::vector<double> with = strengths[one] != 0 ? with_only(one) : without;
                for (int i = 0; i < count(sums); ++i) {
                    sums[i] += with[i] - without[i];
                    sizes[i] += std::abs(with[i] - without[i]);
                }
            }
        }
        return !std::ranges::equal(sums, sizes, [](double sum, double size) {
            return !(std::abs(sum) > min_impulse_share * size);
        });
    }

    Program formulas_;
    Program jumping_;
    std::vector<int> axes_;
    std::vector<StepSurface> surfaces_;
};

/// A few for each pair of materials that touch, from all over the geometry.
std::vector<Interface> tried_interfaces(const Geometry& geometry) {
    std::map<std::pair<int, int>, std::vector<Interface>> by_pair;
    for (const Interface& interface : material_interfaces(geometry)) {
        by_pair[std::minmax(geometry.patches[interface.first.patch].material,
                            geometry.patches[interface.second.patch].material)]
            .push_back(interface);
    }
    std::vector<Interface> tried;
    for (const auto& [pair, all] : by_pair) {
        for (std::size_t i = 0; i < interfaces_per_pair; ++i) {
            tried.push_back(all[i * all.size() / interfaces_per_pair]);
        }
    }
    return tried;
}

} // namespace

std::optional<std::string> find_impulse(std::vector<Expr> formulas, const FamilyBounds& family) {
    if (!depends_on(formulas, Symbol::Kind::impulse)) {
        return std::nullopt;
    }
    const std::vector<Impulse> impulses = extract_impulses(formulas);
    // Only their part counts, which a large rest would drown in rounding.
    for (Expr& formula : formulas) {
        formula = substitute(
            derivative(formula,
                       [](const Symbol& symbol) {
                           return symbol.kind == Symbol::Kind::stored
                                      ? Expr(Symbol{Symbol::Kind::impulse, symbol.index})
                                      : Expr(0);
                       }),
            [](const Symbol& symbol) {
                return symbol.kind == Symbol::Kind::impulse
                           ? Expr(Symbol{Symbol::Kind::stored, symbol.index})
                           : (symbol.kind == Symbol::Kind::stored ? Expr(1) : Expr(symbol));
            });
    }
    const ImpulseTest test(formulas, impulses);
    const int trials =
        std::max(min_jump_trials, jump_trials / std::max(1, count(test.surfaces()) / 4));
    for (int trial = 0; trial < trials; ++trial) {
        for (const StepSurface& surface : test.surfaces()) {
            if (RandomState state(family, trial); test.fails(surface, state)) {
                return family.describe(state.point(), state.row(), false);
            }
        }
    }
    if (std::ranges::any_of(impulses, [](const Impulse& own) {
            return depends_on({own.jumping}, Symbol::Kind::material);
        })) {
        for (int trial = 0; const Interface& interface : tried_interfaces(family.geometry())) {
            if (RandomState state(family, trial++); test.fails(interface, family, state)) {
                return family.describe(state.point(), state.row(), false);
            }
        }
    }
    return std::nullopt;
}

std::string impulse_message(const std::string& place) {
    return "this differentiates a formula that jumps" + place +
           ", which gives an impulse that the weak form cannot hold. Write concentrated loads as "
           "narrow ones, as in if(abs(x - a) < w, P/(2*w), 0), and put a factor that jumps inside "
           "the derivative, as in div(k*grad(u)), or divide the equation by it";
}

} // namespace iganet
