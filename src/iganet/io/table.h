#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace iganet {

/// Numbers under a header.
struct Table {
    std::vector<int> columns;              ///< for each column, its position among the known names
    std::vector<std::vector<double>> rows; ///< [row][column]
};

/// Reads a table as spreadsheets save it: with commas, semicolons, tabs or blanks, quotes, decimal
/// commas, empty rows, lines above the header, and an unnamed index column. Every named column
/// must be among `known`. Errors name the line and the column.
Table read_table(std::string_view text, const std::vector<std::string>& known);

/// The most rows of results that a program prints.
inline constexpr std::int64_t printed_rows = 20;

/// Aligns `cells` [row][column]: a header and the first of `rows` rows. A last line counts the
/// rest.
std::string format_table(const std::vector<std::vector<std::string>>& cells, std::int64_t rows);

} // namespace iganet
