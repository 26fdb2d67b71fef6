#include "iganet/train/sizing.h"

#include <bit>

#include <ATen/Parallel.h>
#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/resources.h"
#include "iganet/base/text.h"
#include "iganet/train/schedule.h"

namespace iganet {
namespace {

int power_of_two(double wanted, double least, double most) {
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(wanted, least, most))));
}

/// How many sizes above the smallest the network should be. Wider ones end lower but start slower.
/// The guess reads no clock, so that a run can be repeated.
int network_size(const TrainingSettings& settings, double points_per_step, bool cpu) {
    // A processor feels the cost of a wide network much more.
    const double worth = cpu ? 0.1 : 1;
    std::vector<double> steps;
    if (settings.steps) {
        steps.push_back(worth * static_cast<double>(*settings.steps));
    }
    if (settings.max_seconds) {
        const double step_seconds = cpu ? 4e-3 + 6e-9 * points_per_step / at::get_num_threads()
                                        : 5e-4 + 2e-11 * points_per_step;
        steps.push_back(worth * *settings.max_seconds / step_seconds);
    }
    if (settings.target_error) {
        steps.push_back(0.5 / *settings.target_error);
    }
    const double fewest = steps.empty() ? worth * Schedule::default_steps : std::ranges::min(steps);
    return fewest < 2e3 ? 0 : (fewest < 15e3 ? 1 : 2);
}

void require_precision(const Backend& backend, Precision wanted) {
    std::vector<std::string> names;
    for (const Precision precision : backend.precisions()) {
        if (precision == wanted) {
            return;
        }
        names.push_back(name_of(precision));
    }
    throw InputError(fmt::format("training.precision: {} ({}) has no {}; it has {}",
                                 backend.device().str(), backend.hardware(), name_of(wanted),
                                 join(names)));
}

} // namespace

TrainingSize::TrainingSize(const Discretisation& discretisation, const ModelSettings& given,
                           const TrainingSettings& settings)
    : model(given) {
    require_precision(discretisation.backend(), settings.network_precision());
    const auto points = static_cast<double>(size_of(discretisation.space().quadrature({})));
    const bool cpu = discretisation.backend().device().is_cpu();
    // The residuals of a batch should cost about as much as the optimiser's step.
    batch = settings.batch.value_or(cpu ? power_of_two(3.6e6 / points, 16, 128)
                                        : power_of_two(1.2e7 / points, 32, 1024));
    validation_cases =
        settings.validation_cases.value_or(power_of_two((cpu ? 8e6 : 2e8) / points, 32, 256));
    const auto varying =
        std::ranges::count_if(discretisation.problem().parameters, &Parameter::varies);
    pilot_cases = std::max(power_of_two(1e6 / points, 32, 128), 8 * static_cast<int>(varying));

    const auto coefficients = static_cast<double>(discretisation.space().size());
    const double real = settings.precision == Precision::float64 ? 8 : 4;
    int choice = network_size(settings, batch * points, cpu);
    do {
        model.width = given.width > 0 ? given.width : 128 * (1 + choice);
        model.depth = given.depth > 0 ? given.depth : 4 + choice;
        const double weights = (model.width + 1.0) * (coefficients + model.depth * model.width);
        bytes = 8 * real * weights +
                4 * real * batch * (model.depth * model.width + 4 * coefficients) +
                48 * coefficients * (pilot_cases + validation_cases) +
                discretisation.bytes_per_case() *
                    static_cast<double>(std::min<std::int64_t>(discretisation.cases_at_once(),
                                                               std::max(batch, validation_cases)));
    } while (choice-- > 0 && bytes > discretisation.backend().memory() / 2);
    if (const double memory = discretisation.backend().memory(); bytes > memory) {
        throw InputError(
            fmt::format("training needs about {} of memory, but there are {}; use fewer "
                        "elements, or a smaller model.width or training.batch",
                        format_bytes(bytes), format_bytes(memory)));
    }
}

} // namespace iganet
