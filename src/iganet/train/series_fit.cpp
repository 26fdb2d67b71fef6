#include "iganet/train/series_fit.h"

#include <map>

#include <ATen/Parallel.h>
#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_solve_triangular.h>
#include <ATen/ops/ones_like.h>

#include "iganet/base/axes.h"
#include "iganet/linear/krylov.h"
#include "iganet/model/head.h"

namespace iganet {
namespace {

constexpr std::int64_t series_grain_size = 16'384;
/// The Gram matrix grows in blocks of so many rows, so that little of its upper half is computed.
constexpr std::int64_t gram_block = 384;
constexpr double first_series_ridge = 1e-6;
constexpr double series_ridge_growth = 30;
constexpr int series_refinements = 2;
constexpr int candidates_per_term = 5;
constexpr double second_neighbour_share = 0.2;
/// The values of so many candidates stay in the cache.
constexpr std::int64_t scored_at_once = 48;

} // namespace

SeriesFit::SeriesFit(int variables, std::int64_t most_cases, std::int64_t most_terms)
    : max_degree_(variables > 2 ? max_head_degree / 2 : max_head_degree),
      terms_{Degrees(variables)}, variables_(at::empty({0, variables}, at::kDouble)),
      polynomials_(at::empty({variables, max_degree_ + 1, most_cases}, at::kFloat)),
      design_(at::empty({most_terms, most_cases}, at::kFloat)),
      gram_(at::empty({most_terms, most_terms}, at::kFloat)) {}

void SeriesFit::evaluate(std::span<const Degrees> terms, std::int64_t first,
                         const at::Tensor& target) const {
    const std::int64_t size = target.size(1);
    const float* const table = polynomials_.const_data_ptr<float>() + first;
    at::parallel_for(0, std::ssize(terms), 1 + series_grain_size / size,
                     [&](std::int64_t begin, std::int64_t end) {
                         for (std::int64_t row = begin; row < end; ++row) {
                             float* const values =
                                 target.data_ptr<float>() + row * target.stride(0);
                             std::fill_n(values, size, 1.0F);
                             for (int axis = 0; axis < count(terms[row]); ++axis) {
                                 if (const int degree = terms[row][axis]; degree > 0) {
                                     std::transform(values, values + size,
                                                    table + axis * polynomials_.stride(0) +
                                                        degree * polynomials_.stride(1),
                                                    values, std::multiplies());
                                 }
                             }
                         }
                     });
}

void SeriesFit::accumulate(std::int64_t first_term, std::int64_t first_case) {
    const at::Tensor design = design_.slice(1, first_case, cases());
    evaluate(std::span(terms_).subspan(first_term), first_case,
             design.slice(0, first_term, count(terms_)));
    for (std::int64_t first = first_term; first < count(terms_); first += gram_block) {
        const std::int64_t last = std::min<std::int64_t>(first + gram_block, count(terms_));
        gram_.slice(0, first, last)
            .slice(1, 0, last)
            .addmm_(design.slice(0, first, last), design.slice(0, 0, last).t(),
                    first_case == 0 ? 0 : 1);
    }
}

void SeriesFit::add_cases(const at::Tensor& variables) {
    const std::int64_t first = cases();
    variables_ = at::cat({variables_, variables});
    const at::Tensor x = variables.t().contiguous();
    at::Tensor before = at::ones_like(x);
    at::Tensor last = x;
    for (int degree = 1; degree <= max_degree_; ++degree) {
        polynomials_.select(1, degree).slice(1, first, cases()).copy_(last);
        const at::Tensor next = 2 * x * last - before;
        before = std::exchange(last, next);
    }
    accumulate(0, first);
}

void SeriesFit::add_terms(const std::vector<Degrees>& terms) {
    terms_.insert(terms_.end(), terms.begin(), terms.end());
    if (!terms.empty()) {
        accumulate(count(terms_) - count(terms), 0);
    }
}

SeriesFit::Result SeriesFit::operator()(const at::Tensor& targets) const {
    const int size = count(terms_);
    const at::Tensor design = design_.slice(0, 0, size).slice(1, 0, cases());
    at::Tensor factor;
    for (double ridge = first_series_ridge; !factor.defined(); ridge *= series_ridge_growth) {
        // The transpose has the layout that LAPACK takes.
        const at::Tensor gram = gram_.slice(0, 0, size).slice(1, 0, size).tril().t();
        gram.diagonal().mul_(1 + ridge).add_(ridge);
        const auto [upper, failure] = at::linalg_cholesky_ex(gram, true);
        factor = failure.item<int>() == 0 || ridge > 1 ? upper : at::Tensor();
    }
    Result result{{terms_, at::zeros({size, targets.size(1)}, at::kDouble)}};
    result.series.weights[0].copy_(targets.mean(0));
    result.misses = targets - result.series.weights[0];
    for (int pass = 0; pass < series_refinements; ++pass) {
        const at::Tensor sizes = result.misses.abs().amax(0) + tiny_divisor;
        const at::Tensor loads = design.mm((result.misses / sizes).to(at::kFloat));
        result.series.weights +=
            sizes * at::linalg_solve_triangular(
                        factor, at::linalg_solve_triangular(factor.t(), loads, false), true);
        result.misses = targets - result.series(variables_);
    }
    return result;
}

std::vector<Degrees> SeriesFit::neighbours(const at::Tensor& importance, int most) const {
    const std::set<Degrees> known(terms_.begin(), terms_.end());
    const std::vector<double> sizes = to_vector(importance);
    std::map<Degrees, double> hopes;
    for (int row = 0; row < count(terms_); ++row) {
        for (int axis = 0; axis < count(terms_[row]); ++axis) {
            // Two degrees up is the next term of an even or an odd function.
            Degrees next = terms_[row];
            for (const double share : {1.0, second_neighbour_share}) {
                if (++next[axis] <= max_degree_ && !known.contains(next)) {
                    hopes[next] += share * sizes[row];
                }
            }
        }
    }
    std::vector<std::pair<Degrees, double>> ranked(hopes.begin(), hopes.end());
    std::ranges::stable_sort(ranked, std::greater(), &std::pair<Degrees, double>::second);
    std::vector<Degrees> best;
    for (int i = 0; i < std::min(most, count(ranked)); ++i) {
        best.push_back(std::move(ranked[i].first));
    }
    return best;
}

std::vector<Degrees> SeriesFit::next_terms(const at::Tensor& importance, const at::Tensor& misses,
                                           int wanted) const {
    std::vector<Degrees> candidates = neighbours(
        importance, candidates_per_term * (wanted + static_cast<int>(variables_.size(1))));
    if (count(candidates) <= wanted) {
        return candidates;
    }
    const at::Tensor left = (misses / (misses.abs().max() + tiny_divisor)).to(at::kFloat);
    const at::Tensor room = at::empty({scored_at_once, cases()}, at::kFloat);
    std::vector<at::Tensor> gains;
    for (std::span<const Degrees> rest(candidates); !rest.empty();
         rest = rest.subspan(gains.back().size(0))) {
        const at::Tensor values = room.slice(0, 0, count(rest));
        evaluate(rest.first(values.size(0)), 0, values);
        gains.push_back(length(values.mm(left)) / length(values));
    }
    std::vector<Degrees> best;
    for (const double position :
         to_vector(at::cat(gains).flatten().argsort(true, 0, true).slice(0, 0, wanted))) {
        best.push_back(candidates[std::lround(position)]);
    }
    return best;
}

} // namespace iganet
