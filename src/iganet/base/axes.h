#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace iganet {

/// Three of space and one of time.
inline constexpr int max_axes = 4;

/// Where time stands among physical coordinates, in any dimension. Among the parametric axes it
/// follows those of space directly.
inline constexpr int physical_time = 3;

/// How often something is differentiated along each axis.
using Orders = std::array<int, max_axes>;

/// A point in parametric or physical space; unused axes are zero.
using Point = std::array<double, max_axes>;

constexpr Orders raised(Orders orders, int axis) {
    ++orders[axis];
    return orders;
}

constexpr int total_order(const Orders& orders) {
    return orders[0] + orders[1] + orders[2] + orders[3];
}

/// Of physical derivatives.
constexpr int order_in_space(const Orders& orders) {
    return total_order(orders) - orders[physical_time];
}

/// A container's size as the type that counts axes, knots and components.
template <class Container> constexpr int count(const Container& container) {
    return static_cast<int>(container.size());
}

/// How many parts of a given size cover a whole.
template <class T> constexpr T parts_of(T whole, T part) { return (whole + part - 1) / part; }

template <class T> constexpr T round_up(T whole, T part) { return parts_of(whole, part) * part; }

/// The position along each axis of entry `flat` of a grid stored with its first axis fastest.
inline std::array<int, max_axes> unflatten(std::int64_t flat, std::span<const int> shape) {
    std::array<int, max_axes> index{};
    for (int axis = 0; axis < count(shape); ++axis) {
        index[axis] = static_cast<int>(flat % shape[axis]);
        flat /= shape[axis];
    }
    return index;
}

inline std::int64_t product(std::span<const int> shape) {
    std::int64_t result = 1;
    for (const int size : shape) {
        result *= size;
    }
    return result;
}

} // namespace iganet
