#include "iganet/cad/dxf/records.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"

namespace iganet::dxf {
namespace {

/// For a message: the start, cut between characters.
std::string_view excerpt(std::string_view text) {
    std::size_t size = std::min<std::size_t>(text.size(), 40);
    while (size < text.size() && (static_cast<unsigned char>(text[size]) & 0xc0U) == 0x80U) {
        ++size;
    }
    return text.substr(0, size);
}

std::string_view take_line(std::string_view& text) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = text.substr(0, end);
    text.remove_prefix(std::min(end + 1, text.size()));
    return trim(line);
}

} // namespace

double Group::number() const {
    auto parsed = parse_number(value);
    if (!parsed) { // Some exporters follow the locale.
        parsed = parse_number(replace_all(std::string(value), ",", "."));
    }
    if (!parsed || std::abs(*parsed) > 1e30) {
        throw InputError(fmt::format("line {}: group {} needs a number up to 1e30, not \"{}\"",
                                     line, code, excerpt(value)));
    }
    return *parsed;
}

const Group* Record::find(int code) const {
    const auto found = std::ranges::find(groups, code, &Group::code);
    return found == groups.end() ? nullptr : &*found;
}

double Record::number(int code, double otherwise) const {
    const Group* group = find(code);
    return group != nullptr ? group->number() : otherwise;
}

int Record::whole(int code, int otherwise) const {
    return static_cast<int>(std::clamp(number(code, otherwise), -1e9, 1e9));
}

bool Record::has_flag(unsigned flag) const {
    return (static_cast<unsigned>(whole(70)) & flag) != 0;
}

std::vector<double> Record::numbers(int code) const {
    std::vector<double> result;
    for (const Group& group : groups) {
        if (group.code == code) {
            result.push_back(group.number());
        }
    }
    return result;
}

std::string Record::name(int code, std::string_view otherwise) const {
    const Group* group = find(code);
    std::string_view rest = group == nullptr || group->value.empty() ? otherwise : group->value;
    limits::require(static_cast<double>(rest.size()), limits::dxf_name_bytes, "bytes in a name");
    std::string result;
    while (!rest.empty()) {
        unsigned unit = 0;
        if (rest.starts_with("\\U+") && rest.size() >= 7 &&
            std::from_chars(&rest[3], &rest[6] + 1, unit, 16).ptr == &rest[6] + 1 && unit >= ' ') {
            const std::string bytes = {static_cast<char>(unit / 256),
                                       static_cast<char>(unit % 256)};
            result += to_utf8(bytes, "UTF-16BE").value_or("?");
            rest.remove_prefix(7);
        } else {
            result += rest.front();
            rest.remove_prefix(1);
        }
    }
    return result;
}

std::vector<Record> read_records(std::string_view text) {
    limits::require(static_cast<double>(std::ranges::count(text, '\n')), limits::dxf_lines,
                    "lines");
    std::vector<Record> records;
    for (int line = 1; !text.empty(); ++line) {
        const std::string_view word = take_line(text);
        if (word.empty()) {
            continue;
        }
        int code = 0;
        const auto [end, error] = std::from_chars(word.begin(), word.end(), code);
        if (error != std::errc() || end != word.end()) {
            throw InputError(
                fmt::format("line {}: expected a group code, not \"{}\"", line, excerpt(word)));
        }
        const std::string_view value = take_line(text);
        ++line;
        if (code == 0) {
            std::string type(excerpt(value));
            std::ranges::transform(type, type.begin(), [](unsigned char c) {
                return static_cast<char>(std::toupper(c));
            });
            if (type == "EOF") {
                break;
            }
            records.push_back({.type = std::move(type), .line = line});
        } else if (!records.empty()) {
            records.back().groups.push_back({.code = code, .line = line, .value = value});
        }
    }
    return records;
}

} // namespace iganet::dxf
