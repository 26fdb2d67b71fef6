#pragma once

#include <cstdint>

/// Bounds on input, far above real use, so that a slip of the keyboard gets a message.
namespace iganet::limits {

inline constexpr int degree = 20;
inline constexpr int functions_per_axis = 8192;
inline constexpr std::int64_t points_per_case = 2'000'000'000;
inline constexpr int patches = 10'000;
inline constexpr int nesting = 200;
inline constexpr int formula_depth = 4000;
inline constexpr std::int64_t text_file_bytes = std::int64_t{1} << 30;

inline constexpr std::int64_t config_bytes = 16'000'000;
/// Of a table, whose rows are not limited.
inline constexpr std::int64_t line_bytes = 1'000'000;

} // namespace iganet::limits
