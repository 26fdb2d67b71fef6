#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The syntax of DXF: pairs of a group code and a value.
namespace iganet::dxf {

struct Group {
    int code = 0;
    int line = 0; ///< of the value
    std::string_view value;

    [[nodiscard]] double number() const;
};

/// The groups from one of code 0 to the next: an entity, a table's entry or a section's start.
struct Record {
    std::string type; ///< in capitals
    int line = 0;
    std::vector<Group> groups;

    [[nodiscard]] const Group* find(int code) const;
    [[nodiscard]] double number(int code, double otherwise = 0) const;
    [[nodiscard]] int whole(int code, int otherwise = 0) const;
    [[nodiscard]] bool has_flag(unsigned flag) const;
    [[nodiscard]] std::vector<double> numbers(int code) const;
    /// With its escapes "\U+00E4" spelt out.
    [[nodiscard]] std::string name(int code, std::string_view otherwise = "") const;
};

/// They refer to `text`.
std::vector<Record> read_records(std::string_view text);

} // namespace iganet::dxf
