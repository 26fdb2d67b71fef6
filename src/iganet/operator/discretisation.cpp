#include "iganet/operator/discretisation.h"

#include <ATen/Parallel.h>
#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/resources.h"

namespace iganet {
namespace {

/// The vectors that the memory of a case counts for a Krylov method.
constexpr double krylov_vectors = 32;
/// An eigenproblem was measured to hold 11 matrices at its peak: these, and the one that is kept.
constexpr int eigenproblem_matrices = 10;
/// The indices that the set-up counts for each coefficient.
constexpr int indices_per_coefficient = 3;
/// The reference back end's steps count as this many arrays, times (axes + 1)^2.
constexpr int reference_step_arrays = 4;
/// The share of the memory that one case, or the set-up, may need.
constexpr double max_memory_share = 0.9;
/// The bytes of the cases that are taken at once. More than keeps a processor's threads busy would
/// only spill its caches.
constexpr double batch_bytes_per_cpu_thread = 24e6;
constexpr double batch_bytes_gpu = 4e9;
/// The cases that are taken at once are also bounded by a share of the memory, and in number.
constexpr double max_batch_memory_share = 0.25;
constexpr double max_cases_in_batch = 32768;

/// The homogeneous control points of a patch: columns of the case, or else numbers and a kernel for
/// those that are formulas.
class ControlNet {
public:
    ControlNet(const Problem& problem, int index, const Backend& backend, at::ScalarType type) {
        if (const ShapeDraws* draws = shapes_of(problem.parameters)) {
            const std::vector<std::int64_t> starts = draws->shapes().layout.starts();
            columns_ = {count(problem.parameters) + starts[index],
                        starts[index + 1] - starts[index]};
            return;
        }
        const Patch& patch = problem.geometry.patches[index];
        std::vector<double> numbers;
        std::vector<Expr> formulas;
        std::vector<std::int64_t> columns;
        for (const Expr& entry : patch.homogeneous_points()) {
            if (!entry.constant()) {
                formulas.push_back(entry);
                columns.push_back(std::ssize(numbers));
            }
            numbers.push_back(entry.constant().value_or(0));
        }
        numbers_ =
            to_tensor(numbers, {1, std::ssize(numbers)}, at::device(backend.device()).dtype(type));
        if (!formulas.empty()) {
            formulas_.emplace(backend.compile({.grid = {Rule::at({0})}, .stored = formulas}, type),
                              Selection(columns, backend.device()));
        }
    }

    [[nodiscard]] at::Tensor operator()(const at::Tensor& parameters) const {
        if (columns_) {
            return parameters.narrow(1, columns_->first, columns_->second);
        }
        at::Tensor points = numbers_.expand({parameters.size(0), -1});
        if (formulas_) {
            points = points.clone(at::MemoryFormat::Contiguous);
            formulas_->second.put(points, formulas_->first({parameters}).stored.flatten(1));
        }
        return points;
    }

private:
    std::optional<std::pair<std::int64_t, std::int64_t>> columns_; ///< the first, and how many
    at::Tensor numbers_;
    std::optional<std::pair<GridKernel, Selection>> formulas_;
};

using Forms = std::vector<std::pair<Region, PulledForm>>;

Chart chart_of(const Geometry& geometry, const Region& region) {
    const Chart chart = region.side && region.side->axis != geometry.time_axis()
                            ? Chart(geometry, *region.side)
                            : Chart(geometry, region.patch);
    return region.instant ? chart.at_one_instant() : chart;
}

Forms pull_forms(const Problem& problem, const Backend& backend, at::ScalarType type) {
    Forms forms;
    for (const auto& [region, form] : problem.forms) {
        forms.emplace_back(region, PulledForm(problem, chart_of(problem.geometry, region), form,
                                              backend.operations_per_number(type)));
    }
    return forms;
}

/// The dense matrices on the host from which the preconditioner takes its modes: those of each
/// axis, and those of the corners where patches meet.
double set_up_bytes(const Geometry& geometry, const std::vector<TensorBasis>& meshes) {
    const double cycles = std::max(0, count(geometry.interfaces) - count(meshes));
    double largest = geometry.axes() > 1 ? cycles / (geometry.axes() - 1) : count(meshes);
    double kept = 0;
    for (const TensorBasis& mesh : meshes) {
        for (const KnotVector& axis : std::span(mesh).first(geometry.axes())) {
            largest = std::max<double>(largest, axis.size());
            kept += std::pow(axis.size(), 2);
        }
    }
    return sizeof(double) * (eigenproblem_matrices * largest * largest + kept);
}

void require_room(const char* what, double bytes, double memory) {
    if (bytes > max_memory_share * memory) {
        throw InputError(
            fmt::format("space: {} needs about {} of memory, but there are {}; use fewer elements",
                        what, format_bytes(bytes), format_bytes(memory)));
    }
}

/// A Space allocates for each coefficient, so this much is estimated without one.
void require_room_for(const Problem& problem, const Backend& backend, at::ScalarType type) {
    const std::vector<TensorBasis> meshes = problem.meshes();
    double coefficients = 0;
    for (const TensorBasis& mesh : meshes) {
        for (const Field& field : problem.fields) {
            coefficients += field.components * static_cast<double>(size_of(mesh));
        }
    }
    require_room("one case",
                 krylov_vectors * static_cast<double>(c10::elementSize(type)) * coefficients,
                 backend.memory());
    require_room("setting up the solver",
                 indices_per_coefficient * sizeof(std::int64_t) * coefficients +
                     set_up_bytes(problem.geometry, meshes),
                 usable_memory());
}

double estimate_bytes(const Forms& forms, const Space& space, const Backend& backend,
                      at::ScalarType type) {
    // The vectors of a Krylov method, and then the arrays over the quadrature points: what is
    // stored, one for a quantity, and those of the reference back end's steps.
    double numbers = krylov_vectors * static_cast<double>(space.size());
    if (const KnotVector& last = space.mesh(0).back(); space.upwinding() != Point{}) {
        // The band matrices in time.
        numbers +=
            2.0 * (last.degree() + 1) * space.components() * static_cast<double>(space.size());
    }
    for (const auto& [region, form] : forms) {
        const Grid grid = space.quadrature(region);
        const int steps = backend.name() == "aten"
                              ? reference_step_arrays * (count(grid) + 1) * (count(grid) + 1)
                              : 0;
        numbers += (count(form.stored) + 1 + steps) * static_cast<double>(size_of(grid));
    }
    return numbers * static_cast<double>(c10::elementSize(type));
}

std::int64_t cases_that_fit(double bytes, const Backend& backend) {
    const double memory = backend.memory();
    require_room("one case", bytes, memory);
    const bool cpu = backend.device().is_cpu();
    const int threads = cpu ? at::get_num_threads() : 1;
    const double wanted =
        cpu ? threads * std::max(1.0, std::floor(batch_bytes_per_cpu_thread / bytes))
            : batch_bytes_gpu / bytes;
    return static_cast<std::int64_t>(std::clamp(
        std::min(wanted, max_batch_memory_share * memory / bytes), 1.0, max_cases_in_batch));
}

} // namespace

Batch Batch::slice(std::int64_t first, std::int64_t most) const {
    Batch part{parameters.slice(0, first, first + most)};
    for (const at::Tensor& patch : points) {
        part.points.push_back(patch.slice(0, first, first + most));
    }
    return part;
}

at::Tensor to_tensor(const CaseTable& table, const at::Device& device) {
    return to_tensor(table.values, {table.cases, table.parameters},
                     at::device(device).dtype(at::kDouble));
}

CaseTable to_table(const at::Tensor& parameters) {
    return {parameters.size(0), static_cast<int>(parameters.size(1)), to_vector(parameters)};
}

struct Discretisation::Shared {
    Problem problem;
    Space space;
    std::shared_ptr<const Backend> backend;
    at::ScalarType type;
    Forms forms = pull_forms(problem, *backend, type);
    double bytes_per_case = estimate_bytes(forms, space, *backend, type);
    std::int64_t cases_at_once = cases_that_fit(bytes_per_case, *backend);
    std::vector<ControlNet> nets;
    std::vector<std::vector<Selection>> blocks;
    std::vector<Selection> fields;
    std::vector<Selection> functions;
    at::Tensor clock =
        to_tensor(std::vector{0.0, 1.0}, {1, 2}, at::device(backend->device()).dtype(type));
};

Discretisation::Discretisation(const Problem& problem, std::shared_ptr<const Backend> backend,
                               at::ScalarType type) {
    require_room_for(problem, *backend, type);
    const auto shared =
        std::make_shared<Shared>(Shared{problem, Space(problem), std::move(backend), type});
    shared_ = shared;
    for (int field = 0; field < count(problem.fields); ++field) {
        std::vector<std::int64_t> positions;
        for (int patch = 0; patch < space().patches(); ++patch) {
            std::ranges::copy(space().patch_to_global(patch, field), std::back_inserter(positions));
        }
        shared->fields.emplace_back(positions, shared->backend->device());
    }
    for (int patch = 0; patch < count(problem.geometry.patches); ++patch) {
        shared->nets.emplace_back(problem, patch, *shared->backend, type);
        shared->functions.emplace_back(problem.function_columns(patch), shared->backend->device());
        auto& blocks = shared->blocks.emplace_back();
        for (int field = 0; field < count(problem.fields); ++field) {
            blocks.emplace_back(space().patch_to_global(patch, field), shared->backend->device());
        }
    }
}

Discretisation Discretisation::variant(at::ScalarType type,
                                       const std::vector<int>& quadrature) const {
    Problem changed = problem();
    changed.resolution.quadrature = quadrature;
    return {changed, shared_->backend, type};
}

Discretisation Discretisation::for_problem(const Problem& other) const {
    return {other, shared_->backend, type()};
}

const Problem& Discretisation::problem() const { return shared_->problem; }

const Space& Discretisation::space() const { return shared_->space; }

const Backend& Discretisation::backend() const { return *shared_->backend; }

at::ScalarType Discretisation::type() const { return shared_->type; }

at::TensorOptions Discretisation::options() const {
    return at::device(backend().device()).dtype(shared_->type);
}

Chart Discretisation::chart(const Region& region) const {
    return chart_of(problem().geometry, region);
}

const Forms& Discretisation::forms() const { return shared_->forms; }

Batch Discretisation::batch(const at::Tensor& parameters) const {
    Batch result{parameters.to(options()).contiguous()};
    for (const ControlNet& net : shared_->nets) {
        result.points.push_back(net(result.parameters));
    }
    return result;
}

Batch Discretisation::batch(const CaseTable& cases) const {
    return batch(to_tensor(cases, backend().device()));
}

GridKernel Discretisation::compile(int patch, Grid grid, std::vector<Expr> stored,
                                   std::vector<Integral> integrals) const {
    const TensorBasis& shape = problem().geometry.patches[patch].basis;
    TensorBasis clock = constant_basis(shape);
    clock.push_back(KnotVector::uniform(1, 1));
    grid.resize(space().mesh(patch).size(), Rule::at({0}));
    GridSpec spec{
        std::move(grid),
        {shape, clock,
         problem().function_bases.empty() ? TensorBasis() : problem().function_bases[patch]},
        std::move(stored),
        std::move(integrals)};
    for (int field = 0; field < count(problem().fields); ++field) {
        spec.splines.push_back(space().basis(patch, field));
    }
    return backend().compile(spec, shared_->type);
}

GridArguments Discretisation::arguments(int patch, const Batch& batch,
                                        const at::Tensor& coefficients) const {
    GridArguments result{batch.parameters,
                         {batch.points[patch], shared_->clock.expand({batch.size(), -1}),
                          shared_->functions[patch].take(batch.parameters)}};
    for (int field = 0; coefficients.defined() && field < count(problem().fields); ++field) {
        result.splines.push_back(block(patch, field).take(coefficients));
    }
    return result;
}

const Selection& Discretisation::block(int patch, int field) const {
    return shared_->blocks[patch][field];
}

const Selection& Discretisation::field(int field) const { return shared_->fields[field]; }

double Discretisation::bytes_per_case() const { return shared_->bytes_per_case; }

std::int64_t Discretisation::cases_at_once() const { return shared_->cases_at_once; }

} // namespace iganet
