#include <ATen/ops/arange.h>
#include <ATen/ops/sparse_csr_tensor.h>
#include <spdlog/spdlog.h>

#include "bench/bench.h"
#include "iganet/base/error.h"
#include "iganet/io/config.h"
#include "iganet/operator/operator.h"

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
    return read_config({config.dump()}).problem;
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

void run(Bench& bench, int dimensions, int degree, bool many) {
    const double row = std::pow(2 * degree + 1, dimensions);
    // By default, as many unknowns as leave room to assemble their matrix.
    const double room = std::min(bench.backend()->memory() / 60, bench.on_cpu() ? 2e7 : 1e9) / row;
    const double unknowns =
        bench.options().samples ? static_cast<double>(*bench.options().samples) : room;
    const int side =
        many ? (dimensions == 2 ? 32 : 12)
             : std::max(degree + 1, static_cast<int>(std::pow(unknowns, 1.0 / dimensions)));
    const auto cases =
        static_cast<std::int64_t>(many ? std::max(1.0, unknowns / std::pow(side, dimensions)) : 1);
    const Problem problem = ring(dimensions, degree, std::max(1, side - degree));
    const Operator op(Discretisation(problem, bench.backend()));
    const Batch batch = op.discretisation().batch(CaseTable{cases});
    const at::Tensor x = bench.random({cases, op.discretisation().space().size()}, at::kDouble);
    const Linearisation jacobian = op.linearise(batch, x);

    const auto report = [&](const std::string& variant, std::size_t bytes,
                            const std::function<at::Tensor()>& work) {
        // Without a source, the residual is the action too, though another kernel computes it.
        check(variant, work().view_as(x), jacobian.residual);
        const Timing timing = bench.measure(work);
        bench.print({{"variant", variant},
                     {"dimensions", dimensions},
                     {"degree", degree},
                     {"cases", cases},
                     {"unknowns", x.numel()},
                     {"unknowns_per_second", static_cast<double>(x.numel()) / timing.seconds},
                     {"stored_bytes_per_unknown",
                      static_cast<double>(bytes) / static_cast<double>(x.numel())}},
                    timing);
    };
    report("matrix-free", jacobian.stored[0].nbytes(), [&] { return op.apply(jacobian, x); });
    if (static_cast<double>(x.numel()) > std::max(1.01 * room, 2e3)) {
        spdlog::info("the assembled matrix is left out, for its memory and time");
        return;
    }
    const at::Tensor matrix = assemble(op, jacobian);
    report("sparse", matrix.values().nbytes() + matrix.col_indices().nbytes(),
           [&] { return matrix.mv(x.flatten()); });
}

} // namespace

void laplace(Bench& bench) {
    const Options& options = bench.options();
    for (const int dimensions :
         options.dimensions ? std::vector{*options.dimensions} : std::vector{2, 3}) {
        if (dimensions != 2 && dimensions != 3) {
            throw InputError("--dimensions: this benchmark has 2 or 3");
        }
        for (const int degree :
             options.degree ? std::vector{*options.degree} : std::vector{2, 3, 4, 5}) {
            run(bench, dimensions, degree, false);
            run(bench, dimensions, degree, true);
        }
    }
}

} // namespace iganet::bench
