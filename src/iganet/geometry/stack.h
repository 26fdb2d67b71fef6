#pragma once

#include "iganet/geometry/conditions.h"
#include <cmath>

namespace iganet {

/// Boxes that may meet in T-junctions. They are cut until they share whole sides.
class Stack {
public:
    /// The patches of `boxes` are all from Patch::box(). Its slits cut nothing. The cuts are those
    /// that the case `middle` needs.
    Stack(Geometry boxes, const std::vector<double>& middle);

    [[nodiscard]] bool has_cuts() const;
    /// Throws an InputError if the boxes fall into pieces, or if two are nearer than any layer is
    /// thick and yet apart, unless a slit is there.
    void require_watertight() const;
    /// Two boxes that are a layer's thickness apart, and yet so near that connect() would join them
    /// unless they are cut.
    [[nodiscard]] std::optional<std::array<int, 2>> bypassed_layer() const;
    /// [axis]: 1 if the cuts across it must lean, as straight ones would pass each other in one of
    /// the cases; else 0.
    [[nodiscard]] std::vector<double> layout(const LayoutCases& cases) const;
    /// The pieces, under the names of their boxes. Those have sides across so many `axes`, which
    /// may count a sweep to come.
    [[nodiscard]] Geometry pieces(const std::vector<double>& layout, int axes) const;

private:
    using Index = std::array<int, max_axes>;
    struct Cut {
        double at = 0; ///< in the middle case
        Expr formula;
    };
    /// The high side of one block on the low side of another.
    struct Touch {
        std::array<int, 2> blocks;
        int axis = 0;
    };
    /// The same across a narrow gap, or a slit.
    struct Gap {
        Touch sides;
        double width = 0;
        bool is_slit = false;
    };
    /// Its cuts along each axis rise, and take in its ends.
    struct Block {
        std::vector<std::vector<Cut>> cuts;
        std::array<bool, 3> is_reversed{};
        std::int64_t first_node = 0;
        std::vector<Touch> touches;

        [[nodiscard]] std::vector<int> shape(int less = 0) const;
        [[nodiscard]] std::int64_t node(const Index& index) const;
    };

    void find_touches();
    /// Whether it added any.
    bool share_cuts(const Touch& touch);
    void join_nodes();
    [[nodiscard]] std::optional<int> find_cut(int block, int axis, double at) const;
    /// Of each node along an axis, with what must hold for them.
    [[nodiscard]] std::vector<Expr> coordinates(int axis, bool leans,
                                                std::vector<Geometry::Condition>& conditions) const;
    [[nodiscard]] bool is_covered(int block, const Index& cell, int axis, bool high) const;
    void list_outer(Geometry& geometry,
                    const std::map<Side, std::array<std::vector<Side>, 2>>& parts) const;
    void name_sides(Geometry& geometry,
                    const std::map<Side, std::array<std::vector<Side>, 2>>& parts) const;

    Geometry boxes_;
    std::vector<Block> blocks_;
    std::vector<Touch> touches_;
    std::vector<Gap> gaps_;
    Point thinnest_{HUGE_VAL, HUGE_VAL, HUGE_VAL}; ///< [axis]: of all boxes
    double size_ = 0;
    std::vector<std::int64_t> masters_; ///< [node]
    double tolerance_ = 0;
};

} // namespace iganet
