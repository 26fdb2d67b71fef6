#pragma once

#include "iganet/physics/problem.h"

namespace iganet {

/// The axes that share their knots, and a coordinate from 0 to 1 along each class of them.
class AxisClasses {
public:
    explicit AxisClasses(const Problem& problem);

    [[nodiscard]] int size() const { return count(classes_); }
    [[nodiscard]] const AxisClass& operator[](int number) const { return classes_[number]; }
    [[nodiscard]] int number_of(int patch, int axis) const { return of(patch, axis).number; }
    [[nodiscard]] bool is_flipped(int patch, int axis) const { return of(patch, axis).flipped; }
    /// The parametric range of an axis.
    [[nodiscard]] const Interval& range(int patch, int axis) const { return of(patch, axis).range; }

    /// The coordinate of the class at a parametric one; `Number` is double or Expr.
    template <class Number>
    [[nodiscard]] Number along(int patch, int axis, const Number& at) const {
        const Entry& own = of(patch, axis);
        return (own.flipped ? own.range.high - at : at - own.range.low) / own.range.width();
    }

private:
    struct Entry {
        int number = 0;
        bool flipped = false;
        Interval range;
    };

    [[nodiscard]] const Entry& of(int patch, int axis) const { return entries_[patch].at(axis); }

    std::vector<AxisClass> classes_;
    std::vector<std::array<Entry, max_axes>> entries_;
};

} // namespace iganet
