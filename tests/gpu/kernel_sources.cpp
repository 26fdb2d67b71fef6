// Writes the source of some kernels of each kind, as the GPU back end would generate them for a
// device, so that scripts/compile-gpu can give them to the GPU compilers.

#include <iostream>
#include <set>

#include <fmt/format.h>

#include "iganet/backend/gpu/generated_backend.h"
#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/config/config.h"
#include "iganet/model/series.h"
#include "iganet/ode/ensemble.h"
#include "iganet/operator/operator.h"
#include "iganet/physics/ode.h"

namespace iganet {
namespace {

const std::map<std::string, Launcher::Limits>& devices() {
    static const std::map<std::string, Launcher::Limits> by_architecture = {
        {"sm_90", {.processors = 132, .shared_bytes = 227 * 1024, .tensor_cores = true}},
        {"gfx90a", {.processors = 104, .shared_bytes = 64 * 1024, .warp = 64}}};
    return by_architecture;
}

/// Its kernels do nothing.
class CapturingLauncher final : public Launcher {
public:
    explicit CapturingLauncher(const Limits& limits) : limits_(limits) {}

    [[nodiscard]] Limits limits() const override { return limits_; }

    [[nodiscard]] Launch load(const std::string& source, int /*threads*/,
                              int /*shared_bytes*/) const override {
        sources_.push_back(source);
        return [](unsigned /*blocks*/, void** /*arguments*/) {};
    }

    /// Those loaded since the last call.
    std::vector<std::string> take_sources() { return std::exchange(sources_, {}); }

private:
    Limits limits_;
    mutable std::vector<std::string> sources_;
};

using BackendPointer = std::shared_ptr<const Backend>;

void compile_operator(const std::string& json, const BackendPointer& backend, at::ScalarType type) {
    const Operator compiled(Discretisation(read_config(parse_config(json)).problem, backend, type));
}

void nurbs_with_robin_side(const BackendPointer& backend, at::ScalarType type) {
    compile_operator(R"json({
        "parameters": {"outer": [2, 3]},
        "geometry": {
            "degree": [2, 1],
            "knots": [[0, 0, 0, 1, 1, 1], [0, 0, 1, 1]],
            "points": [[0, 1], [1, 1], [1, 0], [0, "outer"], ["outer", "outer"], ["outer", 0]],
            "weights": [1, 0.7, 1, 1, 0.7, 1]
        },
        "space": {"degree": 3, "elements": [32, 20]},
        "pde": {"type": "poisson", "source": "exp(-x*y)"},
        "boundary": [{"sides": ["north"], "robin": {"alpha": 2, "value": "x"}}]})json",
                     backend, type);
}

void twisted_box(const BackendPointer& backend, at::ScalarType type) {
    compile_operator(R"json({
        "parameters": {"twist": [0, 1]},
        "geometry": {
            "box": [[-1, 1], [-1, 1], [0, 2]],
            "map": ["x*cos(twist*z) - y*sin(twist*z)", "x*sin(twist*z) + y*cos(twist*z)", "z"]
        },
        "space": {"degree": 2, "elements": 12},
        "pde": {"type": "poisson", "source": 1},
        "boundary": [{"sides": ["w0"], "dirichlet": 0}]})json",
                     backend, type);
}

void every_operation(const BackendPointer& backend, at::ScalarType type) {
    GridSpec spec{.grid = Grid(1, even_samples(KnotVector::uniform(1, 1), 100))};
    for (int op = static_cast<int>(Op::negate); op <= static_cast<int>(Op::select); ++op) {
        std::vector<Expr> operands;
        for (int i = 0; i < arity(static_cast<Op>(op)); ++i) {
            operands.emplace_back(Symbol{Symbol::Kind::stored, i});
        }
        spec.stored.push_back(Expr::make(static_cast<Op>(op), operands));
    }
    std::ignore = backend->compile(spec, type);
}

/// Only the call tells whether a kernel is to keep its tables in shared memory: with many points.
void scattered_points(const BackendPointer& backend, at::ScalarType type) {
    const KnotVector even = KnotVector::uniform(3, 20);
    const KnotVector uneven = KnotVector::uniform(2, 8).inserted({0.1, 0.3, 0.3});
    for (const auto& [basis, points] : {std::pair(TensorBasis{even, even}, 1 << 20),
                                        std::pair(TensorBasis{uneven, even, uneven}, 1 << 20),
                                        std::pair(TensorBasis{uneven, even}, 10)}) {
        backend->compile_scattered(basis, {1}, type)(at::empty({size_of(basis)}, type),
                                                     at::empty({points, count(basis)}, type));
    }
}

/// Where the matrix units are left to LibTorch, the reduced precisions add no kernel.
void dense_products(const BackendPointer& backend, at::ScalarType type) {
    const std::vector<at::Tensor> matrices = {at::ones({35, 35}, at::kDouble),
                                              at::ones({21, 21}, at::kDouble)};
    for (const auto& [name, precision] : precisions_by_name()) {
        if (storage_type(precision) == type) {
            std::ignore = backend->compile_contraction({matrices, matrices}, precision);
        }
    }
}

void per_thread(const BackendPointer& backend, at::ScalarType type) {
    std::ignore = backend->compile_band_solver({40, 3, 100}, type);
    std::ignore = backend->compile_sparse({1, {{0, 0, 1}}}, type);
    const Problem problem =
        read_config(
            parse_config(
                R"json({"parameters": {"a": [0, 1]}, "time": {"end": 10}, "initial": {"q": "a", "v": 0},
        "pde": {"fields": {"q": "scalar", "v": "scalar"}, "equations": ["dt(q) = v", "dt(v) = sin(t) - q^3"]},
        "quantities": {"reach": {"max": "abs(q)"}}})json"))
            .problem;
    for (const Method method : {Method::adaptive, Method::rk4}) {
        std::ignore = Ensemble(problem, explicit_rates(problem).value_or(std::vector<Expr>()),
                               *backend, {.method = method, .type = type});
    }
}

/// It has double precision only.
void head(const BackendPointer& backend, at::ScalarType /*type*/) {
    const Series series{{{0, 0}, {3, 0}, {2, 4}}, at::ones({3, 2}, at::kDouble)};
    Pipeline pipeline(2);
    std::vector<Expr> y = series.add_to(pipeline, pipeline.inputs());
    y = pipeline.add(Pipeline::Radial{Pipeline::numbers({0, 1}), Pipeline::numbers({1, 2})}, y, 2);
    y = pipeline.add(Pipeline::Dense{Pipeline::numbers({1, 2, 3})}, y, 1);
    pipeline.finish({select(call(Op::less, y[0], 1), call(Op::exp, y[0]), NAN)});
    std::ignore = backend->compile_pipeline(pipeline);
}

void write_sources(const Launcher::Limits& limits, const std::filesystem::path& folder) {
    const auto launcher = std::make_shared<CapturingLauncher>(limits);
    const auto backend = std::make_shared<GeneratedBackend>(at::kCPU, launcher);
    std::set<std::string> written;
    for (const auto& [name, generate] :
         {std::pair("operator-2d", &nurbs_with_robin_side), std::pair("operator-3d", &twisted_box),
          std::pair("operations", &every_operation), std::pair("scattered", &scattered_points),
          std::pair("dense", &dense_products), std::pair("per-thread", &per_thread),
          std::pair("head", &head)}) {
        for (const Precision precision : {Precision::float32, Precision::float64}) {
            generate(backend, storage_type(precision));
            const std::vector<std::string> sources = launcher->take_sources();
            if (sources.empty()) {
                throw RunError(fmt::format("{} made no kernel in {}", name, name_of(precision)));
            }
            for (int i = 0; i < count(sources); ++i) {
                if (written.insert(sources[i]).second) {
                    write_file(folder / fmt::format("{}-{}-{}.cu", name, name_of(precision), i),
                               sources[i]);
                }
            }
        }
    }
}

} // namespace
} // namespace iganet

int main(int argc, char** argv) try {
    if (argc != 3 || !iganet::devices().contains(argv[1])) {
        std::cerr << "usage: kernel-sources sm_90|gfx90a FOLDER\n";
        return 2;
    }
    std::filesystem::create_directories(argv[2]);
    iganet::write_sources(iganet::devices().at(argv[1]), argv[2]);
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
