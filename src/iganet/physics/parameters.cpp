#include "iganet/physics/parameters.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "iganet/base/axes.h"

namespace iganet {

double Parameter::at(double share) const {
    if (logarithmic && low < high && share > 0 && share < 1) {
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

int count_functions(const Parameters& parameters) {
    return static_cast<int>(std::ranges::count_if(
        parameters, [](const Parameter& p) { return p.function.has_value(); }));
}

const ShapeDraws* shapes_of(const Parameters& parameters) {
    return parameters.empty() ? nullptr : parameters.back().shapes.get();
}

void set_shape(const Parameters& parameters, int shape, std::span<double> row) {
    row[parameters.size() - 1] = shape;
    std::ranges::copy(shapes_of(parameters)->shapes().row(shape), row.begin() + count(parameters));
}

int coefficient_column(const Parameters& parameters, int index) {
    const ShapeDraws* draws = shapes_of(parameters);
    int column = count(parameters) + (draws != nullptr ? count(draws->shapes().row(0)) : 0);
    for (const Parameter& parameter : std::span(parameters).first(index)) {
        column += parameter.function ? parameter.function->size() : 0;
    }
    return column;
}

void set_function(const Parameters& parameters, int index, std::span<const double> coefficients,
                  std::span<double> row) {
    std::ranges::copy(coefficients, row.begin() + coefficient_column(parameters, index));
    row[index] = std::reduce(coefficients.begin(), coefficients.end()) / count(coefficients);
}

std::vector<double> middle_case(const Parameters& parameters) {
    std::vector<double> values;
    values.reserve(parameters.size());
    for (const Parameter& parameter : parameters) {
        values.push_back(parameter.at(0.5));
    }
    if (shapes_of(parameters) != nullptr) {
        values.resize(coefficient_column(parameters, 0));
        set_shape(parameters, 0, values);
    }
    for (const Parameter& parameter : parameters) {
        if (parameter.function) {
            values.insert(values.end(), parameter.function->size(), parameter.low);
        }
    }
    return values;
}

CaseTable draw_cases(const Parameters& parameters, const Draws& draws, std::int64_t first,
                     std::int64_t cases, int outer_every) {
    CaseTable table{cases, coefficient_column(parameters, count(parameters))};
    table.values.resize(cases * table.parameters);
    for (std::int64_t row = first; row < first + cases; ++row) {
        const auto values = std::span(table.values).subspan((row - first) * table.parameters);
        for (int i = 0; i < count(parameters); ++i) {
            double share = draws.uniform(row, i);
            for (int push = 0; push < 2 && outer_every > 0 && row % outer_every == 0; ++push) {
                share = share * share * (3 - 2 * share);
            }
            values[i] = parameters[i].shapes
                            ? parameters[i].shapes->draw(draws, row, values.subspan(i + 1))
                            : parameters[i].at(share);
            if (const auto& function = parameters[i].function; function && function->size() > 0) {
                set_function(
                    parameters, i,
                    function->draw(values[i], draws, row, coefficient_column(parameters, i)),
                    values);
            }
        }
    }
    return table;
}

CaseTable screening_cases(const Parameters& parameters, std::int64_t most) {
    CaseTable table;
    table.append(middle_case(parameters));
    const auto varying = std::ranges::count_if(parameters, &Parameter::varies);
    if (varying + count_functions(parameters) == 0 && shapes_of(parameters) == nullptr) {
        return table;
    }
    const Draws draws(0, Purpose::screening);
    const std::int64_t all_corners = std::int64_t{1} << std::min<std::int64_t>(varying, 40);
    const std::int64_t corners = std::min(all_corners, most / 2);
    for (std::int64_t corner = 0; corner < corners; ++corner) {
        // Corners come in opposite pairs, so that both ends of every range are there.
        std::vector<double> row = draw_cases(parameters, draws, table.cases, 1).values;
        int bit = 0;
        for (int i = 0; i < count(parameters); ++i) {
            const Parameter& parameter = parameters[i];
            bool high = corner % 2 == 1;
            if (parameter.varies() && bit++ > 0) {
                high ^= corners == all_corners ? ((corner >> (bit - 1)) & 1) == 1
                                               : corner > 1 && draws.uniform(corner / 2, bit) < 0.5;
            }
            if (parameter.varies()) {
                row[i] = high ? parameter.high : parameter.low;
            }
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
        const Parameter& parameter = parameters[i];
        text += i == 0 ? " for " : ", ";
        text += parameter.shapes ? parameter.shapes->shapes().names.at(std::lround(values[i]))
                                 : fmt::format("{} {} {:.9g}", parameter.name,
                                               parameter.function ? "of mean" : "=", values[i]);
    }
    return text;
}

} // namespace iganet
