#pragma once

#include "iganet/physics/family_bounds.h"

namespace iganet {

/// Values at the corners and the middles of a parametric box: three along each of its axes, the
/// first axis fastest.
struct Lattice {
    std::span<const double> values;
    int axes = 0;

    /// The first entry of each row along an axis; the others follow `stride(axis)` apart.
    [[nodiscard]] std::vector<int> rows(int axis) const;
    [[nodiscard]] static int stride(int axis) { return axis == 0 ? 1 : 3 * stride(axis - 1); }
    /// The largest first and second difference along an axis.
    [[nodiscard]] double slope(int axis) const;
    [[nodiscard]] double bend(int axis) const;
    /// Along all axes together.
    [[nodiscard]] double bend() const;
    [[nodiscard]] Interval range() const;
    /// Along which the values change most.
    [[nodiscard]] int steepest_axis() const;
};

/// Tells by interval arithmetic what a formula may do in a box that its samples do not show.
class FormulaBounds {
public:
    explicit FormulaBounds(const Expr& formula);

    /// Sets the case, and the box around its domain. Returns false if the formula has no switch
    /// there, and varies too slowly for any mesh to miss something.
    bool enter_case(const FamilyBounds& family, std::int64_t row);

    /// In the case entered.
    [[nodiscard]] bool may_have_pole() const;

    /// A function whose zeros are where a switch of the formula switches.
    struct Level {
        int node = 0;
        double whole = 0; ///< to be subtracted from that node

        auto operator<=>(const Level&) const = default;
    };

    struct View {
        std::vector<std::vector<double>> samples; ///< [node][point]
        int axes = 0;
        /// The argument of a function that varies too fast in the box for the samples.
        std::optional<int> too_fast;
        /// An argument at whose zero in the box a function has a pole.
        std::optional<int> pole;
        /// Whether other such arguments or levels cannot be judged, as they hold one of `levels`'
        /// steps.
        bool has_nested = false;
        /// Those that may switch in the box, and matter there.
        std::vector<Level> levels;
        bool has_several_steps = false; ///< of one floor()

        [[nodiscard]] Lattice of(int node) const { return {samples[node], axes}; }
    };

    /// `points` are the physical ones of a Lattice with so many axes.
    [[nodiscard]] View look(const std::vector<Point>& points, int axes) const;

    /// [node].
    [[nodiscard]] std::vector<double> values_at(const Point& point) const;
    /// The node of the whole formula.
    [[nodiscard]] int root() const { return root_; }
    /// A level as a smooth formula: the switches inside it stay as they are at a physical point.
    [[nodiscard]] Expr frozen(const Level& level, const Point& point) const;
    /// The sums and differences that are linear in the coordinates, or in a distance.
    [[nodiscard]] std::vector<Expr> offsets() const;

private:
    [[nodiscard]] bool is_too_fast(int node, const std::vector<Interval>& bounds) const;
    [[nodiscard]] std::optional<int> pole_of(int node, const std::vector<Interval>& bounds) const;
    void judge_node(int node, const std::vector<Interval>& bounds,
                    const std::vector<bool>& has_step, View& view) const;
    void judge(const std::vector<Interval>& bounds, View& view) const;

    std::vector<Expr> nodes_;
    Program program_; ///< gives all nodes
    int root_ = 0;
    std::vector<int> levels_; ///< [node]: for a switch, the node of its function
    /// [node]: as a polynomial in coordinates, distances and angles; huge if it is none.
    std::vector<int> degrees_;
    std::vector<double> parameters_;
    std::vector<Interval> in_domain_; ///< [node]
};

} // namespace iganet
