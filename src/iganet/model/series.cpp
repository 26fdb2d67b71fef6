#include "iganet/model/series.h"

#include <map>
#include <numeric>

#include "iganet/backend/pipeline_kernel.h"
#include "iganet/base/axes.h"

namespace iganet {
namespace {

/// The terms but the constant one, and the weights of that. The polynomials of each variable stand
/// from its entry of `starts` on.
std::pair<Pipeline::Products, std::vector<double>> as_products(const Series& series,
                                                               const std::vector<int>& starts) {
    // The row of the weights by the factors, whose order is then depth-first. A term needs all its
    // beginnings, if only with no weight.
    std::map<std::vector<int>, int> rows;
    for (int row = 0; row < count(series.terms); ++row) {
        std::vector<int> factors;
        for (int axis = 0; axis < count(starts); ++axis) {
            if (const int degree = series.terms[row][axis]; degree > 0) {
                rows.try_emplace(factors, -1);
                factors.push_back(starts[axis] + degree - 1);
            }
        }
        rows[factors] = row;
    }
    const std::vector<double> all = to_vector(series.weights);
    const std::int64_t outputs = series.weights.size(1);
    std::vector<Pipeline::Products::Term> terms;
    std::vector<double> weights;
    std::vector<double> constants;
    for (const auto& [factors, row] : rows) {
        for (std::int64_t output = 0; output < outputs; ++output) {
            (factors.empty() ? constants : weights)
                .push_back(row < 0 ? 0 : all[row * outputs + output]);
        }
        if (!factors.empty()) {
            terms.push_back({count(factors) - 1, factors.back()});
        }
    }
    return {{std::make_shared<const std::vector<Pipeline::Products::Term>>(std::move(terms)),
             Pipeline::numbers(std::move(weights))},
            constants};
}

} // namespace

std::vector<Expr> Series::add_to(Pipeline& pipeline, const std::vector<Expr>& variables,
                                 std::vector<std::vector<Expr>>* slopes) const {
    const std::vector<Expr> x = pipeline.keep(variables);
    std::vector<int> degrees(x.size());
    for (const Degrees& term : terms) {
        std::ranges::transform(degrees, term, degrees.begin(), std::ranges::max);
    }
    std::vector<int> starts(x.size());
    std::exclusive_scan(degrees.begin(), degrees.end(), starts.begin(), 0);
    const int factors = starts.back() + degrees.back();
    const auto outputs = static_cast<int>(weights.size(1));
    const auto [products, constants] = as_products(*this, starts);
    const auto sums = [&](int moved) {
        return factors == 0
                   ? std::vector<Expr>(outputs)
                   : pipeline.add(products,
                                  pipeline.add(Pipeline::Chebyshev{degrees, moved}, x, factors),
                                  outputs);
    };
    std::vector<Expr> values = sums(-1);
    for (int axis = 0; slopes != nullptr && axis < count(x); ++axis) {
        // No term has two factors of one variable, so the sums are linear in those, and this
        // difference is exact.
        std::vector<Expr>& own = slopes->emplace_back(sums(axis));
        std::ranges::transform(own, values, own.begin(), std::minus());
    }
    std::ranges::transform(values, constants, values.begin(), std::plus<Expr>());
    return values;
}

at::Tensor Series::operator()(const at::Tensor& variables) const {
    Pipeline pipeline(static_cast<int>(variables.size(1)));
    pipeline.finish(add_to(pipeline, pipeline.inputs()));
    return host_pipeline(pipeline)(variables).t();
}

} // namespace iganet
