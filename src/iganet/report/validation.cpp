#include <cmath>
#include <numeric>

#include "iganet/report/sections.h"

namespace iganet {
namespace {

constexpr int max_plotted_cases = 1024;
constexpr int max_plotted_parameters = 60;

/// `wanted` cases, evenly spread from the largest error to the least.
std::vector<std::int64_t> spread_by_error(const std::vector<double>& errors, int wanted) {
    std::vector<std::int64_t> order(errors.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::int64_t row) {
        return std::isnan(errors[row]) ? HUGE_VAL : errors[row];
    });
    std::vector<std::int64_t> chosen;
    wanted = std::min(wanted, count(errors));
    for (int i = 0; i < wanted; ++i) {
        chosen.push_back(order[i * (std::ssize(order) - 1) / std::max(1, wanted - 1)]);
    }
    return chosen;
}

/// A function is plotted by its mean, which its column holds, and by its spread.
double spread_of_function(const Parameters& parameters, int index, const std::vector<double>& row) {
    const int first = coefficient_column(parameters, index);
    const auto own =
        std::span(row).subspan(first, coefficient_column(parameters, index + 1) - first);
    double squares = 0;
    for (const double value : own) {
        squares += std::pow(value - row[index], 2);
    }
    return std::sqrt(squares / count(own));
}

} // namespace

ValidationAnswers answer_validation_cases(const Trainer& trainer, const RunRecord& record) {
    const SolvedCases& cases = trainer.validation_cases();
    const Discretisation& discretisation = trainer.solver().discretisation();
    ValidationAnswers answers{cases.predictions(trainer.model())};
    answers.errors = to_vector(cases.errors(answers.predictions));
    const std::vector<std::int64_t> three = spread_by_error(answers.errors, 3);
    answers.worst = three.front();
    answers.typical = three[three.size() / 2];

    const double seconds = std::max(0.1, 0.02 * trainer.seconds());
    const double affordable = record.comparison ? seconds / record.comparison->checked.network : 0;
    // An odd number of them has the typical case in its middle.
    const int wanted = static_cast<int>(std::clamp<double>(affordable, 5, max_plotted_cases)) | 1;
    const std::vector<std::int64_t> chosen = spread_by_error(answers.errors, wanted);
    answers.estimates.assign(answers.errors.size(), NAN);
    for (const at::Tensor& rows :
         to_indices(chosen, answers.predictions.device()).split(discretisation.cases_at_once())) {
        const Batch batch = discretisation.batch(cases.batch().parameters.index_select(0, rows));
        const SolveResult checked =
            trainer.solver().solve(batch, answers.predictions.index_select(0, rows), HUGE_VAL);
        for (const double estimate : to_vector(checked.error_estimate)) {
            answers.estimates[chosen[answers.estimated++]] = estimate;
        }
    }
    return answers;
}

Json validation_section(const Trainer& trainer, const ValidationAnswers& answers) {
    const Parameters& parameters = trainer.solver().discretisation().problem().parameters;
    const CaseTable& table = trainer.validation_cases().table();
    Packer packer;
    // The first cases are a fair sample.
    std::vector<std::int64_t> rows(std::min<std::int64_t>(table.cases, max_plotted_cases));
    std::iota(rows.begin(), rows.end(), 0);
    rows.back() = std::max(rows.back(), answers.worst);
    const auto column = [&](const std::function<double(std::int64_t)>& value) {
        std::vector<double> values;
        std::ranges::transform(rows, std::back_inserter(values), value);
        return packer.array(values);
    };
    Json inputs = Json::array();
    for (int i = 0; i < count(parameters) && count(inputs) < max_plotted_parameters; ++i) {
        const Parameter& parameter = parameters[i];
        const auto own = [&](std::int64_t row) { return table.values[row * table.parameters + i]; };
        if (parameter.shapes) {
            Json files = Json::array();
            for (const std::int64_t row : rows) {
                files.push_back(parameter.shapes->shapes().names.at(std::lround(own(row))));
            }
            inputs.push_back({{"name", "shape"}, {"files", std::move(files)}});
        } else if (parameter.function) {
            inputs.push_back({{"name", "mean of " + parameter.name}, {"values", column(own)}});
            inputs.push_back({{"name", "spread of " + parameter.name},
                              {"values", column([&](std::int64_t row) {
                                   return spread_of_function(parameters, i, table.row(row));
                               })}});
        } else if (parameter.varies()) {
            inputs.push_back({{"name", parameter.name},
                              {"log", parameter.logarithmic},
                              {"values", column(own)}});
        }
    }
    std::vector<double> checked;
    std::vector<double> estimates;
    for (std::int64_t row = 0; row < table.cases; ++row) {
        if (!std::isnan(answers.estimates[row])) {
            checked.push_back(answers.errors[row]);
            estimates.push_back(answers.estimates[row]);
        }
    }
    return {{"inputs", std::move(inputs)},
            {"errors", column([&](std::int64_t row) { return answers.errors[row]; })},
            {"estimated", answers.estimated},
            {"checked_errors", packer.array(checked)},
            {"estimates", packer.array(estimates)}};
}

} // namespace iganet
