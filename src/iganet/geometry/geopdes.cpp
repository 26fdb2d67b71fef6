#include <algorithm>
#include <climits>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "iganet/geometry/readers.h"

namespace iganet {
namespace {

/// The lines that are neither blank nor comments.
class Lines {
public:
    explicit Lines(std::string_view text) {
        for (int number = 1; !text.empty(); ++number) {
            // Blank lines may be most of a file.
            const std::size_t blank = std::min(text.find_first_not_of('\n'), text.size());
            number += static_cast<int>(blank);
            text.remove_prefix(blank);
            const std::string_view line = text.substr(0, text.find('\n'));
            text.remove_prefix(std::min(line.size() + 1, text.size()));
            if (const auto content = trim(line.substr(0, line.find_first_of("#%")));
                !content.empty()) {
                lines_.emplace_back(number, content);
            }
        }
    }

    [[nodiscard]] bool done() const { return next_ == lines_.size(); }
    [[nodiscard]] bool at_title() const {
        return !done() && lines_[next_].second.find_first_of("0123456789+-.") != 0;
    }
    /// Of the line last taken.
    [[nodiscard]] int number() const { return next_ == 0 ? 1 : lines_[next_ - 1].first; }

    std::string_view text(std::string_view what) {
        if (done()) {
            throw InputError(fmt::format("the file ends before {}", what));
        }
        return lines_[next_++].second;
    }

    std::vector<double> numbers(std::string_view what) {
        const std::string_view line = text(what);
        return at_place(what, [&] { return read_numbers(line); });
    }

    std::vector<double> numbers(std::string_view what, std::int64_t wanted) {
        std::vector<double> values = numbers(what);
        if (std::ssize(values) != wanted) {
            throw InputError(fmt::format("{}: expected {}, found {}", what,
                                         counted(wanted, "number"), values.size()));
        }
        return values;
    }

private:
    std::vector<std::pair<int, std::string_view>> lines_;
    std::size_t next_ = 0;
};

struct Header {
    int axes = 0;
    int dimension = 0;
    int patches = 1;
    int interfaces = 0;
};

/// Version 2.1 gives both dimensions and then the count of patches. Older files give one
/// dimension and then that count, which shows in a second number below the first, or in the
/// version that their comment states.
Header read_header(Lines& lines, std::string_view text) {
    if (lines.at_title()) {
        lines.text("the header");
        throw InputError("this is neither a G+Smo XML file nor a GeoPDEs text file");
    }
    std::vector<double> numbers = lines.numbers("the header");
    const std::string_view comments = text.substr(0, 1000);
    const bool old_version = comments.find("v.0.") != std::string_view::npos;
    if (numbers.size() == 1 || numbers[1] < numbers[0] || (old_version && numbers.size() < 5)) {
        numbers.insert(numbers.begin(), numbers.front());
    }
    const bool has_counts = numbers.size() > 2;
    numbers.resize(4);
    return {whole_number(numbers[0], 1, 3, "the parametric dimension"),
            whole_number(numbers[1], 1, 3, "the physical dimension"),
            has_counts ? whole_number(numbers[2], 1, limits::patches, "the count of patches") : 1,
            whole_number(numbers[3], 0, INT_MAX, "the count of interfaces")};
}

bool is_titled(std::string_view title, std::string_view word) {
    return lower_case(title).starts_with(word);
}

bool is_section(std::string_view title) {
    return is_titled(title, "interface") || is_titled(title, "subdomain") ||
           is_titled(title, "boundary");
}

Patch read_patch(Lines& lines, const Header& header, int number) {
    if (lines.at_title() || lines.done()) {
        const std::string wanted = fmt::format("patch {} of {}", number, header.patches);
        if (const std::string_view title = lines.text(wanted); is_section(title)) {
            throw InputError(fmt::format("expected {}, found {}", wanted, title));
        }
    }
    Patch patch{.dimension = header.dimension, .number = number};
    std::vector<int> degrees;
    for (const double degree : lines.numbers("the degrees", header.axes)) {
        degrees.push_back(whole_number(degree, 1, limits::degree, "a degree"));
    }
    std::vector<int> sizes;
    for (const double size : lines.numbers("the counts of points", header.axes)) {
        sizes.push_back(whole_number(size, 2, limits::functions_per_axis, "a count of points"));
    }
    for (int axis = 0; axis < header.axes; ++axis) {
        patch.basis.emplace_back(degrees[axis],
                                 lines.numbers(fmt::format("the knots of direction {}", axis + 1),
                                               sizes[axis] + degrees[axis] + 1));
    }
    const std::int64_t size = size_of(patch.basis);
    std::vector<std::vector<double>> weighted;
    weighted.reserve(header.dimension);
    for (int i = 0; i < header.dimension; ++i) {
        weighted.push_back(lines.numbers(fmt::format("the {} coordinates", "xyz"[i]), size));
    }
    const std::vector<double> weights = lines.numbers("the weights", size);
    for (std::int64_t i = 0; i < size; ++i) {
        for (const auto& coordinates : weighted) {
            patch.points.emplace_back(coordinates[i] / weights[i]);
        }
        patch.weights.emplace_back(weights[i]);
    }
    patch.validate_and_simplify();
    return patch;
}

using Rows = std::vector<std::vector<double>>;

/// From "patch side"; a single patch may go unnamed.
Side read_side(const std::vector<double>& row, const Geometry& geometry) {
    const int patches = count(geometry.patches);
    if (row.size() != 2 && (row.size() != 1 || patches > 1)) {
        throw InputError(
            fmt::format("expected a patch and a side, found {}", counted(count(row), "number")));
    }
    return Side::numbered(whole_number(row.back(), 1, 2 * geometry.axes(), "a side"),
                          patches == 1 ? 0 : whole_number(row[0], 1, patches, "a patch") - 1);
}

/// A count, and that many sides.
std::vector<Side> read_boundary(const std::string& title, const Rows& rows,
                                const Geometry& geometry) {
    if (rows[0][0] != count(rows) - 1) {
        throw InputError(
            fmt::format("{} announces {} sides but lists {}", title, rows[0][0], rows.size() - 1));
    }
    std::vector<Side> sides;
    for (const std::vector<double>& row : std::span(rows).subspan(1)) {
        sides.push_back(read_side(row, geometry));
    }
    return sides;
}

/// The title without the word that starts it, unless a number comes next.
std::string_view name_in(std::string_view title, std::string_view word) {
    const std::string_view name = trim(title.substr(is_titled(title, word) ? word.size() : 0));
    return name.empty() || name.find_first_of("0123456789") == 0 ? title : name;
}

/// A subdomain is a region under its name, or else under its position.
void read_subdomain(const std::string& title, const std::vector<double>& row, int position,
                    Geometry& geometry) {
    const std::string_view name = name_in(title, "subdomain ");
    std::vector<int>& region =
        geometry
            .regions[is_titled(name, "subdomain") ? std::to_string(position) : std::string(name)];
    std::set<int> patches(region.begin(), region.end());
    for (const double patch : row) {
        patches.insert(whole_number(patch, 1, count(geometry.patches), "a patch") - 1);
    }
    region.assign(patches.begin(), patches.end());
}

/// Titles are free text, so sections go by their shape: an interface is two sides and their
/// orientation, and a subdomain one row. A boundary answers to its title and to its position.
void read_sections(Lines& lines, const Header& header, Geometry& geometry) {
    int boundaries = 0;
    int subdomains = 0;
    while (!lines.done()) {
        const bool is_title = lines.at_title();
        const std::string title(lines.text("a title"));
        if (!is_title || is_titled(title, "patch")) {
            throw InputError(fmt::format("the header announces {} {}, but more follows",
                                         header.patches,
                                         header.patches == 1 ? "patch" : "patches"));
        }
        Rows rows;
        while (!lines.done() && !lines.at_title()) {
            rows.push_back(lines.numbers(title));
        }
        if (rows.empty() && is_section(title)) {
            throw InputError(fmt::format("{} is empty; is the file cut short?", title));
        }
        if (rows.size() > 1 && rows[0].size() == 2) {
            geometry.listed_interfaces.emplace_back(read_side(rows[0], geometry),
                                                    read_side(rows[1], geometry));
        } else if (rows.size() > 1 || is_titled(title, "boundary")) {
            const std::vector<Side> sides = read_boundary(title, rows, geometry);
            geometry.boundaries[title] = geometry.boundaries[std::to_string(++boundaries)] = sides;
            geometry.boundaries.try_emplace(std::string(name_in(title, "boundary ")), sides);
            geometry.listed_outer.insert(sides.begin(), sides.end());
        } else if (rows.size() == 1) {
            read_subdomain(title, rows.front(), ++subdomains, geometry);
        }
    }
    if (count(geometry.listed_interfaces) < header.interfaces) {
        throw InputError(fmt::format("the header announces {}, but the file lists {}",
                                     counted(header.interfaces, "interface"),
                                     geometry.listed_interfaces.size()));
    }
    // GeoPDEs numbers the sides of a single patch if the file lists no boundary.
    for (int number = 1; boundaries == 0 && header.patches == 1 && number <= 2 * header.axes;
         ++number) {
        geometry.boundaries[std::to_string(number)] = {Side::numbered(number)};
    }
}

} // namespace

Geometry read_geopdes(std::string_view text) {
    Lines lines(text);
    try {
        const Header header = read_header(lines, text);
        Geometry geometry;
        for (int number = 1; number <= header.patches; ++number) {
            add_patch(geometry, read_patch(lines, header, number));
        }
        read_sections(lines, header, geometry);
        return geometry;
    } catch (const InputError& error) {
        throw InputError(fmt::format("line {}: {}", lines.number(), error.what()));
    }
}

} // namespace iganet
