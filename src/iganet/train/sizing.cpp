#include "iganet/train/sizing.h"

#include <bit>

#include <ATen/Parallel.h>
#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/resources.h"
#include "iganet/base/text.h"
#include "iganet/model/grid_map.h"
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

/// The numbers that a network has as weights, and keeps of one case for its gradient.
struct NetworkNumbers {
    double weights;
    double per_case;
};

/// Both fill in the width and the depth where they are 0. `choice` is a network_size().
NetworkNumbers size_perceptron(ModelSettings& model, int choice,
                               const Discretisation& discretisation) {
    model.width = model.width > 0 ? model.width : 128 * (1 + choice);
    model.depth = model.depth > 0 ? model.depth : 4 + choice;
    const Parameters& parameters = discretisation.problem().parameters;
    const double inputs = coefficient_column(parameters, count(parameters));
    return {(model.width + 1.0) * (static_cast<double>(discretisation.space().size()) +
                                   model.depth * model.width) +
                inputs * (model.width + inputs),
            static_cast<double>(model.depth) * model.width};
}

NetworkNumbers size_unet(ModelSettings& model, int choice, const TensorBasis& grid, int patches) {
    constexpr std::array<std::array<int, 3>, 3> widths = {
        {{32, 96, 128}, {16, 48, 64}, {16, 24, 32}}};
    model.width = model.width > 0 ? model.width : widths.at(grid.size() - 1).at(choice);
    model.depth = model.depth > 0 ? model.depth : 1;
    const double layers = 4 * model.depth * std::log2(std::ranges::max(shape_of(grid)));
    const double rows = std::pow(3, count(grid)) * model.width;
    return {layers * rows * (model.width + rows),
            8.0 * model.depth * model.width * patches * static_cast<double>(size_of(grid))};
}

} // namespace

int affordable_batch(const Discretisation& discretisation, double steps) {
    int components = 0;
    for (const Field& field : discretisation.space().fields()) {
        components += field.components;
    }
    const double work = static_cast<double>(discretisation.space().quadrature_points()) *
                        components * std::max(1.0, steps / 2);
    // Where the Krylov steps are most of the cost, a processor gains from many small batches.
    return discretisation.backend().device().is_cpu()
               ? power_of_two((steps > 2 ? 1e6 : 3.6e6) / work, 16, 128)
               : power_of_two(1.2e7 / work, 32, 1024);
}

TrainingSize::TrainingSize(const Discretisation& discretisation, const ModelSettings& given,
                           const TrainingSettings& settings, const Ranks& ranks)
    : model(given), precision(settings.network_precision()) {
    require_precision(discretisation.backend(), settings.network_precision());
    const auto points = static_cast<double>(discretisation.space().quadrature_points());
    const bool cpu = discretisation.backend().device().is_cpu();
    batch = settings.batch.value_or(affordable_batch(discretisation, 1));
    const Parameters& parameters = discretisation.problem().parameters;
    const ShapeDraws* shapes = shapes_of(parameters);
    if (shapes != nullptr && shapes->held_out().empty()) {
        throw InputError(
            R"(geometry.files: there is one shape, so none can be held out for validation; write "file" for a single one)");
    }
    if (model.type.empty()) {
        model.type = count_functions(parameters) > 0 || shapes != nullptr ? "unet" : "perceptron";
    }
    const TensorBasis grid = network_grid(discretisation.problem(), discretisation.space());
    if (model.works_on_grid()) {
        const auto grid_points =
            static_cast<double>(size_of(grid) * discretisation.space().patches());
        batch = settings.batch.value_or(
            std::min(batch, cpu ? power_of_two(4e3 / grid_points, 8, 32)
                                : power_of_two(1.5e5 / grid_points, 8, 128)));
        // Convolutions without the matrix units take several times as long.
        if (!settings.precision &&
            std::ranges::count(discretisation.backend().precisions(), Precision::tf32) > 0) {
            precision = Precision::tf32;
        }
    }
    validation_cases =
        settings.validation_cases.value_or(power_of_two((cpu ? 8e6 : 2e8) / points, 32, 256));
    // Ranks may have different devices, and must not make different choices.
    precision = ranks.of_first(precision);
    batch = ranks.of_first(batch);
    validation_cases = ranks.of_first(validation_cases);
    const auto varying = std::ranges::count_if(parameters, &Parameter::varies);
    if (shapes != nullptr && varying + count_functions(parameters) == 0) {
        validation_cases = std::min(validation_cases, count(shapes->held_out()));
    }
    pilot_cases = std::max(power_of_two(1e6 / points, 32, 128), 8 * static_cast<int>(varying));

    const auto coefficients = static_cast<double>(discretisation.space().size());
    const double real = settings.precision == Precision::float64 ? 8 : 4;
    const double columns = coefficient_column(parameters, count(parameters));
    const std::int64_t share = parts_of(batch, ranks.size());
    const auto bytes_for = [&](int choice, std::int64_t together) {
        model.width = given.width;
        model.depth = given.depth;
        const auto [weights, per_case] =
            model.works_on_grid() ? size_unet(model, choice, grid, discretisation.space().patches())
                                  : size_perceptron(model, choice, discretisation);
        const auto solved_together = static_cast<double>(std::min(
            discretisation.cases_at_once(), std::max<std::int64_t>(together, validation_cases)));
        return (settings.optimizer == "lbfgs" ? 70 : 10) * real * weights +
               4 * real * static_cast<double>(together) * (per_case + 4 * coefficients) +
               40 * columns * static_cast<double>(share) +
               48 * (coefficients + columns) * (pilot_cases + validation_cases) +
               discretisation.bytes_per_case() * solved_together;
    };
    const double ample = discretisation.backend().memory() / 2;
    int choice = network_size(settings, batch * points, cpu);
    while (choice > 0 && bytes_for(choice, std::min(batch, 8)) > ample) {
        --choice;
    }
    choice = ranks.of_first(choice);
    // Small pieces are slow, and are taken only if nothing else fits.
    cases_at_once = share;
    while (cases_at_once > 1 &&
           bytes_for(choice, cases_at_once) > (cases_at_once > 8 ? ample : 2 * ample)) {
        cases_at_once = parts_of<std::int64_t>(cases_at_once, 2);
    }
    bytes = bytes_for(choice, cases_at_once);
    if (const double memory = discretisation.backend().memory(); bytes > memory) {
        throw InputError(fmt::format(
            "training needs about {} of memory, but there are {}; use fewer "
            "elements, or a smaller model.width, training.batch or training.validation_cases",
            format_bytes(bytes), format_bytes(memory)));
    }
}

} // namespace iganet
