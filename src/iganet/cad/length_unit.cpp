#include "iganet/cad/length_unit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

struct KnownUnit {
    std::string_view name;
    double millimetres;
    int iges_flag;
    std::string_view iges_name;
    std::string_view step_prefix;
};

constexpr std::array<KnownUnit, 12> known_units = {{{"inches", 25.4, 1, "in", ""},
                                                    {"millimetres", 1, 2, "mm", ".milli."},
                                                    {"feet", 304.8, 4, "ft", ""},
                                                    {"miles", 1609344, 5, "mi", ""},
                                                    {"metres", 1e3, 6, "m", "$"},
                                                    {"kilometres", 1e6, 7, "km", ".kilo."},
                                                    {"mils", 0.0254, 8, "mil", ""},
                                                    {"micrometres", 1e-3, 9, "um", ".micro."},
                                                    {"centimetres", 10, 10, "cm", ".centi."},
                                                    {"microinches", 2.54e-5, 11, "uin", ""},
                                                    {"decimetres", 100, -1, "dm", ".deci."},
                                                    {"nanometres", 1e-6, -1, "nm", ".nano."}}};

/// The entities of a STEP file that concern units, in lower case and without strings and blanks.
class StepUnits {
public:
    explicit StepUnits(std::string_view text) {
        std::string statement;
        for (std::size_t at = 0; at < text.size(); ++at) {
            if (text[at] == '\'') {
                at = std::min(text.find('\'', at + 1), text.size());
            } else if (text.substr(at).starts_with("/*")) {
                at = std::min(text.find("*/", at + 2), text.size()) + 1;
            } else if (text[at] == ';') {
                add(lower_case(statement));
                statement.clear();
            } else if (text[at] > ' ') {
                statement += text[at];
            }
        }
    }

    [[nodiscard]] bool is_whole() const { return is_whole_; }

    /// Without one, OpenCASCADE takes millimetres.
    [[nodiscard]] double millimetres() const {
        for (const std::string_view reference : split(first_context_, ',')) {
            if (const double size = size_of_unit(reference, 0); size > 0 && std::isfinite(size)) {
                return size;
            }
        }
        return 1;
    }

private:
    static constexpr int max_conversions = 8;

    /// What lies between `start` and the next closing bracket.
    static std::string_view arguments(std::string_view entity, std::string_view start) {
        const std::size_t found = entity.find(start);
        entity = found == std::string_view::npos ? "" : entity.substr(found + start.size());
        return entity.substr(0, entity.find(')'));
    }

    void add(const std::string& statement) {
        is_whole_ = is_whole_ || statement == "end-iso-10303-21";
        if (const std::size_t equals = statement.find('=');
            equals != std::string::npos && statement.find("unit") != std::string::npos) {
            entities_[statement.substr(0, equals)] = statement.substr(equals + 1);
            if (first_context_.empty()) {
                first_context_ = arguments(statement, "global_unit_assigned_context((");
            }
        }
    }

    [[nodiscard]] std::string_view entity(std::string_view reference) const {
        const auto found = entities_.find(std::string(reference));
        return found == entities_.end() ? std::string_view() : found->second;
    }

    /// 0 for what is no unit of length.
    [[nodiscard]] double size_of_unit(std::string_view reference, int depth) const {
        const std::string_view unit = entity(reference);
        if (const auto si = split(arguments(unit, "si_unit("), ','); si.back() == ".metre.") {
            for (const KnownUnit& known : known_units) {
                if (!known.step_prefix.empty() && known.step_prefix == si.front()) {
                    return known.millimetres;
                }
            }
            return 0;
        }
        const std::string_view measure =
            entity(split(arguments(unit, "conversion_based_unit("), ',').back());
        const std::size_t base = measure.rfind('#');
        if (base == std::string_view::npos || depth == max_conversions) {
            return 0;
        }
        return parse_number(arguments(measure, "length_measure(")).value_or(0) *
               size_of_unit(arguments(measure.substr(base), ""), depth + 1);
    }

    std::unordered_map<std::string, std::string> entities_;
    std::string first_context_;
    bool is_whole_ = false;
};

/// The parameters of the global section. The first two are the delimiters.
std::vector<std::string> iges_globals(std::string_view text) {
    std::string section;
    for (const std::string_view line : split(text, '\n')) {
        section += line.size() > 72 && line[72] == 'G' ? line.substr(0, 72) : "";
    }
    const char delimiter = section.starts_with("1H") ? section[2] : ',';
    std::vector<std::string> parameters(1);
    for (std::size_t at = 0; at < section.size(); ++at) {
        if (section[at] == delimiter) {
            parameters.emplace_back();
        } else if (section[at] != 'H') {
            parameters.back() += section[at];
        } else { // A string, after its length.
            const double size = std::clamp(parse_number(parameters.back()).value_or(0), 0.0, 1e6);
            parameters.back() = section.substr(at + 1, static_cast<std::size_t>(size));
            at += parameters.back().size();
        }
    }
    return parameters;
}

} // namespace

std::string LengthUnit::name() const {
    const auto known = std::ranges::find_if(known_units, [&](const KnownUnit& unit) {
        return std::abs(unit.millimetres / millimetres - 1) < 1e-9;
    });
    return known == known_units.end() ? fmt::format("units of {:g} mm", millimetres)
                                      : std::string(known->name);
}

LengthUnit unit_of_step(std::string_view text) {
    if (text.find("ISO-10303-21") == std::string_view::npos) {
        throw InputError("this is no STEP file, as it does not start with ISO-10303-21");
    }
    const StepUnits units(text);
    if (!units.is_whole()) {
        throw InputError("this STEP file has no END-ISO-10303-21; is it cut short?");
    }
    return {units.millimetres()};
}

std::string iges_in_columns(std::string_view text) {
    const auto is_record = [](std::string_view line) {
        return line.size() > 73 &&
               std::string_view("SGDPT").find(line[72]) != std::string_view::npos &&
               line.find_first_not_of(" 0123456789\r", 73) > 79;
    };
    std::string records;
    for (int number = 1; const std::string_view given : split(text, '\n')) {
        std::string line(given);
        if (!is_record(line)) {
            std::erase_if(line, [](unsigned char byte) { return byte >> 6U == 2; });
            std::ranges::replace_if(line, [](unsigned char byte) { return byte > 127; }, ' ');
        }
        if (is_record(line)) {
            records += line + '\n';
            if (line[72] == 'T') {
                break;
            }
        } else if (!trim(line).empty()) {
            throw InputError(fmt::format(
                "line {} is no record of IGES, which has the letter of its section in column 73",
                number));
        }
        ++number;
    }
    return records;
}

LengthUnit unit_of_iges(std::string_view text) {
    constexpr int flag_position = 13;
    constexpr int by_name = 3;
    const std::vector<std::string> globals = iges_globals(text);
    if (globals.size() <= flag_position + 1) {
        throw InputError("this is no IGES file, as it has no global section");
    }
    // What is missing of a cut file, OpenCASCADE would leave out of the part.
    const std::vector<std::string_view> lines = split(text, '\n');
    if (std::ranges::none_of(lines,
                             [](auto line) { return line.size() > 72 && line[72] == 'T'; })) {
        throw InputError("this IGES file has no terminate section; is it cut short?");
    }
    const double flag = parse_number(globals[flag_position]).value_or(1);
    const std::string name =
        replace_all(lower_case(trim(globals[flag_position + 1])), "inch", "in");
    const auto known = std::ranges::find_if(known_units, [&](const KnownUnit& unit) {
        return flag == by_name ? unit.iges_name == name : unit.iges_flag == flag;
    });
    if (known == known_units.end()) {
        throw InputError(fmt::format("this IGES file has the unknown unit {}, \"{}\"", flag, name));
    }
    return {known->millimetres};
}

} // namespace iganet
