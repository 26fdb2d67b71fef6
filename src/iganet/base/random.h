#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace iganet {

/// SplitMix64's finaliser: a bijection whose output bits each depend on all input bits.
constexpr std::uint64_t scramble(std::uint64_t x) {
    x += 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31U);
}

/// What draws are for. Different purposes never share a draw.
enum class Purpose : std::uint8_t {
    training,
    validation,
    pilot,
    screening,
    weights,
    sample,
    design,
    replay,
    calibration
};

/// Random numbers without state: each is a function of seed, purpose and position, so neither
/// the order of drawing nor an interruption changes it.
class Draws {
public:
    constexpr Draws(std::uint64_t seed, Purpose purpose)
        : key_(scramble(scramble(seed) + static_cast<std::uint64_t>(purpose))), purpose_(purpose) {}

    [[nodiscard]] constexpr Purpose purpose() const { return purpose_; }

    /// Uniform in (0, 1).
    [[nodiscard]] constexpr double uniform(std::uint64_t row, std::uint64_t column) const {
        const std::uint64_t bits = scramble(scramble(key_ + row) + column);
        return (static_cast<double>(bits >> 12U) + 0.5) * 0x1p-52;
    }

    /// Standard normal. It uses the columns 2 `column` and 2 `column` + 1.
    [[nodiscard]] double normal(std::uint64_t row, std::uint64_t column) const {
        return std::sqrt(-2 * std::log(uniform(row, 2 * column))) *
               std::cos(2 * std::numbers::pi * uniform(row, 2 * column + 1));
    }

private:
    std::uint64_t key_;
    Purpose purpose_;
};

} // namespace iganet
