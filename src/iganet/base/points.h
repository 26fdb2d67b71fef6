#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "iganet/base/axes.h"

/// Points as vectors.
namespace iganet {

inline Point to_point(std::span<const double> coordinates) {
    Point point{};
    std::ranges::copy(coordinates, point.begin());
    return point;
}

inline double dot(const Point& a, const Point& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// a + factor * b.
inline Point moved(Point a, double factor, const Point& b) {
    for (int i = 0; i < max_axes; ++i) {
        a[i] += factor * b[i];
    }
    return a;
}

inline double length(const Point& a) { return std::sqrt(dot(a, a)); }
inline double distance(const Point& a, const Point& b) { return length(moved(a, -1, b)); }

/// The smallest box around some points, those that are not numbers left out.
struct Box {
    Point low{HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL};
    Point high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

    void add(const Point& point) {
        for (int i = 0; i < max_axes; ++i) {
            low[i] = std::fmin(low[i], point[i]);
            high[i] = std::fmax(high[i], point[i]);
        }
    }
    void add(const Box& other) {
        add(other.low);
        add(other.high);
    }

    [[nodiscard]] double diagonal() const { return distance(low, high); }
};

} // namespace iganet
