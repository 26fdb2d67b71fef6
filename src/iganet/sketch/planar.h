#pragma once

#include <cmath>
#include <numbers>

#include "iganet/formula/expr.h"

namespace iganet {

/// The functions that numbers and formulas share, so that one template serves both.
inline double sine(double angle) { return std::sin(angle); }
inline double cosine(double angle) { return std::cos(angle); }
inline double square_root(double value) { return std::sqrt(value); }
inline double arctangent(double y, double x) { return std::atan2(y, x); }
inline Expr sine(const Expr& angle) { return call(Op::sin, angle); }
inline Expr cosine(const Expr& angle) { return call(Op::cos, angle); }
inline Expr square_root(const Expr& value) { return call(Op::sqrt, value); }
inline Expr arctangent(const Expr& y, const Expr& x) { return call(Op::atan2, y, x); }

inline constexpr double half_turn = std::numbers::pi;
inline constexpr double one_degree = half_turn / 180;

/// A point of the plane as a complex number: a product turns and stretches.
template <class T> struct Planar {
    T x{};
    T y{};

    friend Planar operator+(const Planar& a, const Planar& b) { return {a.x + b.x, a.y + b.y}; }
    friend Planar operator-(const Planar& a, const Planar& b) { return {a.x - b.x, a.y - b.y}; }
    friend Planar operator-(const Planar& a) { return {-a.x, -a.y}; }
    friend Planar operator*(const T& factor, const Planar& a) {
        return {factor * a.x, factor * a.y};
    }
    friend Planar operator/(const Planar& a, const T& divisor) {
        return {a.x / divisor, a.y / divisor};
    }
    friend Planar operator*(const Planar& a, const Planar& b) {
        return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
    }
    friend Planar operator/(const Planar& a, const Planar& b) {
        return a * b.conjugate() / dot(b, b);
    }
    Planar& operator+=(const Planar& other) { return *this = *this + other; }

    friend T dot(const Planar& a, const Planar& b) { return a.x * b.x + a.y * b.y; }
    friend T cross(const Planar& a, const Planar& b) { return a.x * b.y - a.y * b.x; }
    /// Anticlockwise from a to b, within half a turn.
    friend T angle_between(const Planar& a, const Planar& b) {
        return arctangent(cross(a, b), dot(a, b));
    }
    friend Planar between(const Planar& a, const Planar& b, const T& share) {
        return a + share * (b - a);
    }

    static Planar unit(const T& angle) { return {cosine(angle), sine(angle)}; }

    [[nodiscard]] Planar conjugate() const { return {x, -y}; }
    /// Turned anticlockwise by a right angle.
    [[nodiscard]] Planar left() const { return {-y, x}; }
    [[nodiscard]] T length() const { return square_root(x * x + y * y); }
    [[nodiscard]] Planar normalised() const { return *this / length(); }
};

using Vec = Planar<double>;
using VecFormula = Planar<Expr>;

inline VecFormula as_formula(const std::array<Expr, 2>& point) { return {point[0], point[1]}; }
inline VecFormula as_formula(const Vec& point) { return {point.x, point.y}; }

} // namespace iganet
