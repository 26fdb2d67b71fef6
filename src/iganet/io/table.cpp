#include "iganet/io/table.h"

#include <algorithm>
#include <optional>
#include <regex>

#include <fmt/format.h>

#include "iganet/base/axes.h"
#include "iganet/base/error.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

using Cells = std::vector<std::string>;

constexpr int lines_to_find_header = 50;
constexpr std::int64_t rows_between_marks = 512;

/// Trimmed and unquoted, without the empty ones at the end. A run of blanks separates once.
Cells cells_of(std::string_view line, char separator) {
    Cells cells(1);
    bool quoted = false;
    for (const char c : line) {
        if (c == '"') {
            quoted = !quoted;
        } else if (c != separator || quoted) {
            cells.back() += c;
        } else if (separator != ' ' || !cells.back().empty()) {
            cells.emplace_back();
        }
    }
    for (std::string& cell : cells) {
        if (const std::string_view bare = trim(cell); bare.size() < cell.size()) {
            cell = std::string(bare);
        }
    }
    while (!cells.empty() && cells.back().empty()) {
        cells.pop_back();
    }
    return cells;
}

/// The name as it is, or else the only one that differs from it in case.
std::optional<int> find_name(const std::string& name, const std::vector<std::string>& known) {
    auto found = std::ranges::find(known, name);
    if (found == known.end() && std::ranges::count(known, lower_case(name), lower_case) == 1) {
        found = std::ranges::find(known, lower_case(name), lower_case);
    }
    return found == known.end() ? std::nullopt
                                : std::optional(static_cast<int>(found - known.begin()));
}

struct Header {
    int line = -1;
    char separator = ',';
    Cells cells;
};

/// The line above the numbers with the most known names; failing that, the first that is not empty.
Header find_header(const std::vector<std::string>& lines, const std::vector<std::string>& known) {
    Header best;
    double best_score = -1;
    for (int line = 0; line < count(lines); ++line) {
        std::string_view text = trim(lines[line]).starts_with('#') ? trim(lines[line]).substr(1)
                                                                   : std::string_view(lines[line]);
        for (const char separator : {',', ';', '\t', '|', ' '}) {
            const Cells cells = cells_of(text, separator);
            if (best_score >= 1 && separator == best.separator &&
                cells.size() >= best.cells.size() &&
                std::ranges::all_of(cells, [](const std::string& cell) {
                    return parse_number(replace_all(cell, ",", ".")).has_value();
                })) {
                return best; // The rows have begun, and none of them may be skipped.
            }
            const auto names =
                static_cast<double>(std::ranges::count_if(cells, [&](const std::string& cell) {
                    return find_name(cell, known).has_value();
                }));
            // A title that mentions a name between blanks must not pass for a header.
            const double score =
                separator == ' ' && names < count(cells) ? std::min(names, 0.0) : names;
            if (!cells.empty() &&
                (score > best_score || (score == best_score && score >= 1 && line > best.line))) {
                best = {line, separator, cells};
                best_score = score;
            }
        }
    }
    if (best.line < 0) {
        throw InputError("the file is empty");
    }
    return best;
}

double read_cell(const std::string& cell, char separator) {
    if (const auto number = parse_number(cell)) {
        return *number;
    }
    if (cell.empty()) {
        throw InputError("the cell is empty");
    }
    static const std::regex like_thousands("[-+]?[1-9][0-9]{0,2},[0-9]{3}");
    if (separator != ';' && cell.size() < 10 && std::regex_match(cell, like_thousands)) {
        throw InputError(fmt::format(
            "the comma in \"{}\" could mark decimals or thousands; use a decimal point", cell));
    }
    if (const auto number = parse_number(replace_all(cell, ",", "."))) {
        return *number;
    }
    throw InputError(fmt::format("\"{}\" is not a number", cell.substr(0, 40)));
}

} // namespace

TableReader::TableReader(TextLines lines, const std::vector<std::string>& known)
    : lines_(std::move(lines)) {
    std::vector<std::string> top;
    std::vector<TextLines::Position> ends;
    while (count(top) < lines_to_find_header && lines_.next(line_)) {
        top.push_back(line_);
        ends.push_back(lines_.position());
    }
    const Header header = find_header(top, known);
    lines_.go_to(ends[header.line]);
    header_ = header.cells;
    // With one column, a comma can only be a decimal one.
    separator_ = header_.size() == 1 ? ';' : header.separator;
    for (int i = 0; i < count(header.cells); ++i) {
        const std::string& name = header.cells[i];
        if (columns_.empty() && (name.empty() || name.starts_with("Unnamed: "))) {
            continue;
        }
        const auto column = find_name(name, known);
        if (!column && parse_number(name)) {
            throw InputError(fmt::format(
                "line {}: the header is missing; put a line of names ({}) above the numbers",
                header.line + 1, join(known)));
        }
        if (!column && name.find_first_of("[(") != std::string::npos) {
            throw InputError(fmt::format("line {}: unknown column \"{}\"; write the bare name, "
                                         "with values in the units of the config",
                                         header.line + 1, name));
        }
        if (!column) {
            throw InputError(fmt::format("line {}: unknown column \"{}\"{}", header.line + 1, name,
                                         suggestion(name, known)));
        }
        if (std::ranges::find(columns_, *column) != columns_.end()) {
            throw InputError(
                fmt::format("line {}: there are two columns \"{}\"", header.line + 1, name));
        }
        columns_.push_back(*column);
        cells_.push_back(i);
    }
}

bool TableReader::next(std::vector<double>& row) {
    if (position_ == rows_between_marks * std::ssize(marks_)) {
        marks_.push_back(lines_.position());
    }
    Cells cells;
    // A spreadsheet's "#DIV/0!" is no comment.
    while (cells.empty() || cells.front() == "#" || cells.front().starts_with("# ")) {
        if (!lines_.next(line_)) {
            if (position_ == 0) {
                throw InputError("there is no row under the header");
            }
            return false;
        }
        cells = cells_of(line_, separator_);
    }
    const std::int64_t line = lines_.position().lines;
    if (cells.size() > header_.size()) {
        throw InputError(fmt::format("line {}: there are {} cells, but the header has {}", line,
                                     cells.size(), header_.size()));
    }
    cells.resize(header_.size());
    row.clear();
    for (const int cell : cells_) {
        try {
            row.push_back(read_cell(cells[cell], separator_));
        } catch (const InputError& error) {
            throw InputError(
                fmt::format("line {}, column \"{}\": {}", line, header_[cell], error.what()));
        }
    }
    ++position_;
    return true;
}

void TableReader::go_to(std::int64_t row) {
    if (row < position_ || row >= position_ + rows_between_marks) {
        lines_.go_to(marks_.at(row / rows_between_marks));
        position_ = row - row % rows_between_marks;
    }
    for (std::vector<double> skipped; position_ < row && next(skipped);) {
    }
}

Table read_table(TextLines lines, const std::vector<std::string>& known) {
    TableReader reader(std::move(lines), known);
    Table table{reader.columns()};
    for (std::vector<double> row; reader.next(row);) {
        table.rows.push_back(row);
    }
    return table;
}

std::string format_table(const std::vector<Cells>& cells, std::int64_t rows) {
    std::vector<std::string> lines(cells.size());
    for (std::size_t column = 0; column < cells.front().size(); ++column) {
        std::size_t width = 0;
        for (const Cells& row : cells) {
            width = std::max(width, row[column].size());
        }
        for (std::size_t row = 0; row < cells.size(); ++row) {
            lines[row] +=
                fmt::format("{}{:>{}}", column == 0 ? "" : "  ", cells[row][column], width);
        }
    }
    if (const std::int64_t more = rows - (count(cells) - 1); more > 0) {
        lines.push_back(fmt::format("and {} more; --output FILE.h5 keeps them all", more));
    }
    return join(lines, "\n");
}

} // namespace iganet
