#include <ATen/ops/einsum.h>
#include <fmt/format.h>

#include "bench/bench.h"
#include "bench/cutensor.h"
#include "iganet/base/error.h"
#include "iganet/spline/band_matrix.h"

namespace iganet::bench {
namespace {

struct Shape {
    int dimensions;
    int size; ///< coefficients a direction
    std::int64_t cases;
};

using Variants = std::vector<std::pair<std::string, std::function<at::Tensor()>>>;

/// The same matrix along each axis of `x`, which is [case, last axis, ..., first axis].
at::Tensor by_einsum(const at::Tensor& matrix, const at::Tensor& x) {
    const auto axes = static_cast<std::size_t>(x.dim() - 1);
    const std::string from = std::string("abcd").substr(0, axes);
    const std::string to = std::string("ijkl").substr(0, axes);
    std::string equation = "z" + from;
    std::vector<at::Tensor> operands = {x};
    for (std::size_t axis = 0; axis < axes; ++axis) {
        equation += {',', to[axis], from[axis]};
        operands.push_back(matrix);
    }
    return at::einsum(equation + "->z" + to, operands);
}

/// Fast diagonalisation (`solves`) or the evaluation at Gauss points, at one size.
class ContractionTrial {
public:
    ContractionTrial(Bench& bench, const Shape& shape, bool solves)
        : bench_(&bench), shape_(shape), solves_(solves),
          degree_(bench.options().degree.value_or(3)),
          knots_(KnotVector::uniform(degree_, shape.size - degree_)),
          rule_(gauss_rule(knots_, degree_ + 1)) {
        const auto extents = [&](std::int64_t size) {
            std::vector<std::int64_t> all(shape.dimensions + 1, size);
            all[0] = shape.cases;
            return all;
        };
        x_ = bench.random(extents(shape.size), at::kDouble) - 0.5;
        if (solves) {
            // Both ends are constrained, so there are two modes fewer than functions.
            matrix_ = bench.random({shape.size - 2, shape.size}, at::kDouble) - 0.5;
            divisors_ = bench.random(extents(shape.size - 2), at::kDouble) + 1;
        } else {
            matrix_ = to_tensor(collocation_matrix(knots_, rule_.points, 0).dense(),
                                {count(rule_.points), shape.size}, x_.options());
        }
        reference_ = with(by_einsum, at::kDouble)().flatten(1);
    }

    void run(Precision precision) const {
        const at::ScalarType type =
            precision == Precision::bf16 ? at::kBFloat16 : storage_type(precision);
        Variants variants = {{"einsum", [precision, work = with(by_einsum, type)] {
                                  const Tf32Scope scope(precision);
                                  return work();
                              }}};
        if (const AxisProducts products = cutensor_products(x_.device(), precision)) {
            variants.emplace_back("cutensor", with(products, type));
        }
        // The product evaluates splines in full precision only, and with their band structure.
        variants.emplace_back("fused",
                              solves_ || is_reduced(precision) ? dense(precision) : banded(type));
        double baseline = 0;
        for (const auto& [variant, work] : variants) {
            const double error = check(variant, work().flatten(1), reference_, precision);
            const Timing timing = bench_->measure(work);
            baseline = variant == "einsum" ? timing.seconds : baseline;
            bench_->print({{"variant", variant},
                           {"work", solves_ ? "modes" : "basis"},
                           {"dimensions", shape_.dimensions},
                           {"size", shape_.size},
                           {"cases", shape_.cases},
                           {"precision", name_of(precision)},
                           {"microseconds", 1e6 * timing.seconds},
                           {"speedup", baseline / timing.seconds},
                           {"error", error}},
                          timing);
        }
    }

private:
    [[nodiscard]] std::function<at::Tensor()> with(const AxisProducts& products,
                                                   at::ScalarType type) const {
        const at::Tensor matrix = matrix_.to(type);
        if (!solves_) {
            return [=, x = x_.to(type)] { return products(matrix, x); };
        }
        return [=, x = x_.to(type), divisors = divisors_.to(type), back = matrix.t().contiguous()] {
            return products(back, products(matrix, x) / divisors);
        };
    }

    [[nodiscard]] std::function<at::Tensor()> dense(Precision precision) const {
        const at::Tensor matrix = matrix_.cpu();
        const ContractionSpec spec{
            std::vector(shape_.dimensions, matrix),
            std::vector<at::Tensor>(solves_ ? shape_.dimensions : 0, matrix.t())};
        const at::ScalarType type = storage_type(precision);
        return [kernel = bench_->backend()->compile_contraction(spec, precision),
                x = x_.to(type).flatten(1),
                divisors = solves_ ? divisors_.to(type).flatten(1) : at::Tensor()] {
            return kernel(x, divisors);
        };
    }

    [[nodiscard]] std::function<at::Tensor()> banded(at::ScalarType type) const {
        const GridSpec spec{.grid = Grid(shape_.dimensions, rule_),
                            .splines = {TensorBasis(shape_.dimensions, knots_)},
                            .stored = {Expr(Symbol{Symbol::Kind::spline})}};
        return [kernel = bench_->backend()->compile(spec, type),
                arguments = GridArguments{bench_->random({shape_.cases, 0}, type),
                                          {x_.to(type).flatten(1)}}] {
            return kernel(arguments).stored;
        };
    }

    Bench* bench_;
    Shape shape_;
    bool solves_;
    int degree_;
    KnotVector knots_;
    Rule rule_;
    at::Tensor matrix_;
    at::Tensor x_;
    at::Tensor divisors_;
    at::Tensor reference_;
};

/// Training batches, and one large case.
std::vector<Shape> shapes_of(const Bench& bench) {
    const Options& options = bench.options();
    if (options.size) {
        return {{options.dimensions.value_or(2), *options.size, options.samples.value_or(128)}};
    }
    std::vector<Shape> shapes =
        bench.on_cpu()
            ? std::vector<Shape>{{2, 32, 128}, {2, 67, 32}, {2, 256, 1}, {3, 19, 16}, {3, 48, 1}}
            : std::vector<Shape>{{2, 32, 512}, {2, 67, 128}, {2, 1024, 1}, {3, 19, 32}, {3, 96, 1}};
    std::erase_if(shapes, [&](const Shape& shape) {
        return options.dimensions.value_or(shape.dimensions) != shape.dimensions;
    });
    if (shapes.empty()) {
        throw InputError("--dimensions: for other than 2 or 3, give a --size too");
    }
    for (Shape& shape : shapes) {
        shape.cases = options.samples.value_or(shape.cases);
        shape.size = std::max(shape.size, options.degree.value_or(0) + 1);
    }
    return shapes;
}

} // namespace

void contraction(Bench& bench) {
    const int degree = bench.options().degree.value_or(3);
    for (const Shape& shape : shapes_of(bench)) {
        if (shape.size <= degree) {
            throw InputError(fmt::format("--size: {} must be above the degree", shape.size));
        }
        const double points = std::pow(shape.size * (degree + 1.0), shape.dimensions);
        bench.require_memory(64 * points * static_cast<double>(shape.cases));
        for (const bool solves : {true, false}) {
            const ContractionTrial trial(bench, shape, solves);
            for (const Precision precision : bench.backend()->precisions()) {
                trial.run(precision);
            }
        }
    }
}

} // namespace iganet::bench
