#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/sparse_csr_tensor.h>

#include "bench/bench.h"
#include "bench/memory_meter.h"
#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/config/config.h"
#include "iganet/operator/quick_action.h"

namespace iganet::bench {
namespace {

/// A quarter ring, extruded in 3D.
Problem ring(int dimensions, int degree, int elements) {
    const bool solid = dimensions == 3;
    Json geometry = {{"degree", {1, 2}}, {"knots", {{0, 0, 1, 1}, {0, 0, 0, 1, 1, 1}}}};
    if (solid) {
        geometry["degree"].push_back(1);
        geometry["knots"].push_back({0, 0, 1, 1});
    }
    for (int i = 0; i < (solid ? 12 : 6); ++i) {
        const int radius = 1 + i % 2;
        const int turn = i / 2 % 3;
        geometry["points"].push_back({turn < 2 ? radius : 0, turn > 0 ? radius : 0, i / 6});
        geometry["weights"].push_back(turn == 1 ? std::sqrt(0.5) : 1);
    }
    const Json config = {{"geometry", geometry},
                         {"space", {{"degree", degree}, {"elements", elements}}},
                         {"pde", {{"type", "poisson"}}}};
    return read_config(parse_config(config.dump())).problem;
}

/// The matrices of all cases as one in CSR form. Functions 2 degree + 1 apart never meet, so one
/// action on all of a colour gives one entry of every row.
at::Tensor assemble(const Operator& op, const Linearisation& jacobian) {
    const TensorBasis& basis = op.discretisation().space().basis(0, 0);
    const int degree = basis[0].degree();
    const std::vector<int> period(basis.size(), 2 * degree + 1);
    const std::int64_t size = jacobian.residual.numel();
    const auto options = jacobian.residual.options();
    const at::Tensor rows = at::arange(size, options.dtype(at::kLong));
    const at::Tensor values = at::empty({size, product(period)}, options);
    const at::Tensor columns = at::empty(values.sizes(), options.dtype(at::kInt));
    for (std::int64_t colour = 0; colour < product(period); ++colour) {
        at::Tensor column = rows;
        at::Tensor slot = at::zeros_like(rows);
        at::Tensor inside = at::ones({size}, options.dtype(at::kBool));
        std::int64_t stride = 1;
        for (int axis = 0; axis < count(basis); stride *= basis[axis++].size()) {
            const at::Tensor position = rows.floor_divide(stride).remainder(basis[axis].size());
            const at::Tensor shift =
                (unflatten(colour, period)[axis] + degree - position).remainder(period[axis]) -
                degree;
            inside &= (position + shift >= 0) & (position + shift < basis[axis].size());
            column = column + shift * stride;
            slot += (shift + degree) * product(std::span(period).first(axis));
        }
        const at::Tensor image =
            op.apply(jacobian, (column == rows).to(options).view_as(jacobian.residual));
        values.scatter_(1, slot.unsqueeze(1), image.view({size, 1}));
        columns.scatter_(1, slot.unsqueeze(1),
                         column.masked_fill(inside.logical_not(), -1).to(at::kInt).unsqueeze(1));
    }
    const at::Tensor kept = columns >= 0;
    const at::Tensor starts = at::cat({rows.slice(0, 0, 1), kept.sum(1).cumsum(0)}).to(at::kInt);
    return at::sparse_csr_tensor(starts, columns.masked_select(kept), values.masked_select(kept),
                                 {size, size}, options.layout(at::kSparseCsr));
}

/// The action on `unknowns` in all, in one case or in many small ones.
class LaplaceTrial {
public:
    LaplaceTrial(Bench& bench, int dimensions, int degree, double unknowns, bool many)
        : bench_(&bench), dimensions_(dimensions), degree_(degree),
          side_(many ? (dimensions == 2 ? 32 : 12)
                     : static_cast<int>(
                           std::min<double>(limits::functions_per_axis,
                                            std::round(std::pow(unknowns, 1.0 / dimensions))))),
          cases_(static_cast<std::int64_t>(
              many ? std::max(1.0, unknowns / std::pow(side_, dimensions)) : 1)),
          discretisation_(ring(dimensions, degree, std::max(1, side_ - degree)), bench.backend()) {
        bench.require_memory(static_cast<double>(cases_) * discretisation_.bytes_per_case());
        x_ = bench.random({cases_, discretisation_.space().size()}, at::kDouble);
        batch_ = discretisation_.batch(CaseTable{cases_});
    }

    void run_matrix_free(int points) const {
        const Operator op(discretisation_.variant(at::kDouble, std::vector(dimensions_, points)));
        const Linearisation jacobian = op.linearise(batch_, x_);
        const at::Tensor& stored = jacobian.stored[0];
        report("matrix-free", points, stored.defined() ? static_cast<double>(stored.nbytes()) : 0,
               jacobian, [&] { return op.apply(jacobian, x_); });
    }

    void run_optimal_rule() const {
        const MemoryMeter meter(x_.device());
        const auto action =
            reduced_quadrature_action(discretisation_)({.batch = batch_, .coefficients = x_});
        const double kept_bytes = meter.now();
        const double points =
            (degree_ + 1) * std::pow(reduced_quadrature_share(discretisation_), 1.0 / dimensions_);
        // The rule is not exact on a curved patch.
        report(
            "optimal rule", points, kept_bytes, Operator(discretisation_).linearise(batch_, x_),
            [&] { return action(x_); }, Precision::tf32);
    }

    void run_sparse() const {
        const Operator op(discretisation_);
        const Linearisation jacobian = op.linearise(batch_, x_);
        const at::Tensor matrix = assemble(op, jacobian);
        report("sparse", degree_ + 1,
               static_cast<double>(matrix.values().nbytes() + matrix.col_indices().nbytes()),
               jacobian, [&] { return matrix.mv(x_.flatten()); });
    }

private:
    void report(const std::string& variant, double points, double kept_bytes,
                const Linearisation& jacobian, const std::function<at::Tensor()>& work,
                std::optional<Precision> as_exact_as = {}) const {
        // Without a source, the residual is the action too, though another kernel computes it.
        check(variant, work().view_as(x_), jacobian.residual, as_exact_as);
        const double work_bytes = [&] {
            const MemoryMeter meter(x_.device());
            work();
            return meter.peak();
        }();
        const Timing timing = bench_->measure(work);
        const auto unknowns = static_cast<double>(x_.numel());
        bench_->print({{"variant", variant},
                       {"dimensions", dimensions_},
                       {"degree", degree_},
                       {"gauss_points", std::round(10 * points) / 10},
                       {"cases", cases_},
                       {"unknowns", x_.numel()},
                       {"unknowns_per_second", unknowns / timing.seconds},
                       {"bytes_per_unknown", (kept_bytes + work_bytes) / unknowns}},
                      timing);
    }

    Bench* bench_;
    int dimensions_;
    int degree_;
    int side_;
    std::int64_t cases_;
    Discretisation discretisation_;
    at::Tensor x_;
    Batch batch_;
};

void run(Bench& bench, int dimensions, int degree, bool many) {
    // The matrix has as many unknowns as leave room to assemble it.
    const double row = std::pow(2 * degree + 1, dimensions);
    const double room = std::min(bench.backend()->memory() / 40, bench.on_cpu() ? 2e7 : 2e9) / row;
    const double points = std::pow(degree + 1, dimensions);
    const double unknowns =
        bench.options().samples ? static_cast<double>(*bench.options().samples)
        : bench.on_cpu()        ? room
                         : std::min({1e7, 1.5e9 / points, bench.backend()->memory() / 80 / points});
    const LaplaceTrial trial(bench, dimensions, degree, unknowns, many);
    trial.run_matrix_free(degree + 1);
    if (degree > 1) {
        trial.run_matrix_free(degree);
    }
    trial.run_optimal_rule();
    if (const int threads = at::get_num_threads(); bench.on_cpu() && threads > 1) {
        use_threads(1);
        trial.run_matrix_free(degree + 1);
        use_threads(threads);
    }
    LaplaceTrial(bench, dimensions, degree, std::min(unknowns, room), many).run_sparse();
}

} // namespace

void laplace(Bench& bench) {
    // LibTorch would warn that its sparse matrices are new.
    struct Silence final : c10::WarningHandler {
        void process(const c10::Warning& /*warning*/) override {}
    } silence;
    const c10::WarningUtils::WarningHandlerGuard guard(&silence);
    const Options& options = bench.options();
    for (const int dimensions :
         options.dimensions ? std::vector{*options.dimensions} : std::vector{2, 3}) {
        if (dimensions != 2 && dimensions != 3) {
            throw InputError("--dimensions: this benchmark has 2 or 3");
        }
        for (const int degree :
             options.degree ? std::vector{*options.degree} : std::vector{2, 3, 4, 5}) {
            run(bench, dimensions, degree, false);
            if (options.samples.value_or(INT64_MAX) >= 4000) {
                run(bench, dimensions, degree, true);
            }
        }
    }
}

} // namespace iganet::bench
