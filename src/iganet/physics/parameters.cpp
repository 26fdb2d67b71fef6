#include "iganet/physics/parameters.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "iganet/base/axes.h"

namespace iganet {

double Parameter::at(double share) const {
    if (logarithmic && share > 0 && share < 1) {
        return std::clamp(std::exp(std::lerp(std::log(low), std::log(high), share)), low, high);
    }
    return std::lerp(low, high, share);
}

std::vector<double> CaseTable::row(std::int64_t index) const {
    const auto first = values.begin() + index * parameters;
    return {first, first + parameters};
}

void CaseTable::append(const std::vector<double>& row) {
    parameters = count(row);
    values.insert(values.end(), row.begin(), row.end());
    ++cases;
}

std::vector<double> middle_case(const Parameters& parameters) {
    std::vector<double> values;
    values.reserve(parameters.size());
    for (const Parameter& parameter : parameters) {
        values.push_back(parameter.at(0.5));
    }
    return values;
}

CaseTable draw_cases(const Parameters& parameters, const Draws& draws, std::int64_t first,
                     std::int64_t cases, int outer_every) {
    CaseTable table{cases, count(parameters)};
    table.values.reserve(cases * parameters.size());
    for (std::int64_t row = first; row < first + cases; ++row) {
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            double share = draws.uniform(row, i);
            for (int push = 0; push < 2 && outer_every > 0 && row % outer_every == 0; ++push) {
                share = share * share * (3 - 2 * share);
            }
            table.values.push_back(parameters[i].at(share));
        }
    }
    return table;
}

CaseTable survey_cases(const Parameters& parameters, std::int64_t most) {
    CaseTable table;
    table.append(middle_case(parameters));
    const auto varying = std::ranges::count_if(parameters, &Parameter::varies);
    if (varying == 0) {
        return table;
    }
    const Draws draws(0, Purpose::survey);
    const std::int64_t all_corners = std::int64_t{1} << std::min<std::int64_t>(varying, 40);
    const std::int64_t corners = std::min(all_corners, most / 2);
    for (std::int64_t corner = 0; corner < corners; ++corner) {
        // Corners come in opposite pairs, so that both ends of every range are there.
        std::vector<double> row;
        int bit = 0;
        for (const Parameter& parameter : parameters) {
            bool high = corner % 2 == 1;
            if (parameter.varies() && bit++ > 0) {
                high ^= corners == all_corners ? ((corner >> (bit - 1)) & 1) == 1
                                               : corner > 1 && draws.uniform(corner / 2, bit) < 0.5;
            }
            row.push_back(high ? parameter.high : parameter.low);
        }
        table.append(row);
    }
    while (table.cases < most) {
        table.append(draw_cases(parameters, draws, table.cases, 1).values);
    }
    return table;
}

std::string for_case(const Parameters& parameters, std::span<const double> values) {
    std::string text;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        text += fmt::format("{} {} = {:.9g}", i == 0 ? " for" : ",", parameters[i].name, values[i]);
    }
    return text;
}

} // namespace iganet
