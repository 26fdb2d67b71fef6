#include "iganet/train/head_fit.h"

#include <cmath>

#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/linalg_solve.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/pow.h>

#include "iganet/base/stopwatch.h"
#include "iganet/linear/krylov.h"
#include "iganet/model/scaling.h"
#include "iganet/operator/discretisation.h"
#include "iganet/train/case_design.h"
#include "iganet/train/series_fit.h"

namespace iganet {
namespace {

/// The first keep a case of two quantities within 5 microseconds and 100 kB; the second are for a
/// long run.
constexpr int max_head_terms = 3600;
constexpr int max_terms_of_long_run = 6400;
/// Few variables have high degrees, which need more cases.
constexpr double cases_per_head_term = 2.4;
constexpr double cases_per_term_of_few = 6;
constexpr std::int64_t spare_head_cases = 32;
/// The terms double up to the first number, and then grow by half, or by a whole number of parts in
/// the second.
constexpr int doubled_terms = 200;
constexpr int growth_resolution = 10;
constexpr int terms_to_try_bends = 160;
/// The last terms and their solve make the algebra take this much longer.
constexpr double last_round_factor = 1.8;
constexpr double least_algebra_seconds = 0.1;
constexpr double algebra_seconds_per_product = 2e-11;
/// A head is good enough if it misses its teacher by this share of the teacher's error; or if, in
/// enough known cases, its error is within the second number times that.
constexpr double close_share = 0.4;
constexpr double matching_ratio = 1.15;
constexpr std::int64_t min_matched_cases = 24;
/// The same three for one that counts as accurate.
constexpr double accurate_share = 1.5;
constexpr double accurate_ratio = 2;
constexpr std::int64_t min_judged_cases = 8;
/// So many terms cost next to nothing, and keep a head near even a poor teacher.
constexpr int cheap_terms = 200;
/// Shares of an output's spread: no more digits are sought, and no more are asked of an accurate
/// one.
constexpr double finest_head_error = 1e-9;
constexpr double harmless_head_error = 2e-7;
constexpr double close_head_error = 1e-3;
constexpr double rounding_of_outputs = 1e-13;
/// The terms that are dropped, and the digits of the weights, cost these shares of the miss.
constexpr double pruned_share = 0.25;
constexpr double rounded_share = 0.002;
constexpr int max_weight_decimals = 20;
/// A narrower range is as good as straight on either scale.
constexpr double min_head_bend = 0.05;

/// An output as it is, over its trend, or as the logarithm of that.
constexpr std::int64_t output_forms = 3;

int most_terms(int parameters, bool is_long) {
    const int most = is_long ? max_terms_of_long_run : max_head_terms;
    return parameters == 1 ? max_head_degree : (parameters == 2 ? most / 4 : most);
}

std::int64_t cases_for_terms(int terms, int parameters) {
    return spare_head_cases +
           std::llround(terms * (parameters > 2 ? cases_per_head_term : cases_per_term_of_few));
}

/// The fit of each output in the best of its forms. Errors are relative to the trend of its size.
struct Fitted {
    Head head;
    at::Tensor size_trend; ///< [variable and then 1, output]
    at::Tensor misses;     ///< [case, output], relative
    at::Tensor gains;      ///< [output]: from a change of the series to a relative one
    at::Tensor distance;   ///< [output]: the mean miss that is to be expected in other cases
    at::Tensor spread;     ///< [output]: that of the values, relative
};

Fitted fit_in_best_forms(Head head, const SeriesFit& fit, const at::Tensor& values) {
    const std::int64_t outputs = values.size(1);
    const at::Tensor design = trend_design(fit.variables());
    // Near a zero that lasts, the logarithm has no slope that would hold elsewhere.
    const at::Tensor usual = values.abs().mean(0, true);
    const at::Tensor logarithms =
        at::where((values == 0).any(0, true), usual.masked_fill(usual == 0, 1), values.abs()).log();
    const at::Tensor trend = at::linalg_solve(design.t().mm(design), design.t().mm(logarithms));
    const at::Tensor sizes = design.mm(trend).exp();
    const at::Tensor flat = at::zeros_like(trend);
    flat[-1].copy_(trend[-1]);
    const at::Tensor signs =
        (values > 0).all(0).to(at::kDouble) - (values < 0).all(0).to(at::kDouble);

    const at::Tensor ratios = values / sizes;
    const auto [series, misses] =
        fit(at::cat({values / flat[-1].exp(), ratios, logarithms - sizes.log()}, 1));
    const at::Tensor gains =
        at::cat({flat[-1].exp() / sizes, at::ones_like(sizes), ratios.abs()}, 1);
    const at::Tensor means = (gains * misses).abs().mean(0).view({output_forms, outputs});
    means[-1].masked_fill_(signs == 0, HUGE_VAL);
    const at::Tensor forms = means.argmin(0);
    const at::Tensor columns = forms * outputs + at::arange(outputs, at::kLong);

    head.series = {series.terms, series.weights.index_select(1, columns)};
    head.trend = at::where(forms == 0, flat, trend);
    head.signs = signs * (forms == output_forms - 1);
    return {.head = std::move(head),
            .size_trend = trend,
            .misses = (gains * misses).index_select(1, columns),
            .gains = gains.mean(0).index_select(0, columns),
            .distance =
                means.flatten().index_select(0, columns) /
                (1 - static_cast<double>(count(series.terms)) / static_cast<double>(fit.cases())),
            .spread = ((values - values.mean(0)).abs().minimum(values.abs()) / sizes).mean(0)};
}

class HeadFitter {
public:
    HeadFitter(const Parameters& parameters, const Teacher& teacher, std::uint64_t seed,
               int most_terms)
        : teacher_(&teacher), seed_(seed), most_terms_(most_terms),
          fit_(fit_with_room(count(parameters))) {
        fitted_.head.parameters = parameters;
        for (const Parameter& parameter : parameters) {
            const double bend = parameter.low > 0 ? std::log(parameter.high / parameter.low) : 0;
            fitted_.head.bends.push_back(bend > min_head_bend ? bend : 0);
        }
    }

    /// Has the teacher answer until there are so many cases. Returns whether all are finite.
    bool ask_for(std::int64_t cases) {
        const Head& head = fitted_.head;
        const at::Tensor values =
            to_tensor(design_cases(Parameters(head.parameters.size(), {.high = 1}), seed_,
                                   fit_.cases(), cases - fit_.cases()),
                      at::kCPU);
        for (int i = 0; const Parameter& parameter : head.parameters) {
            const at::Tensor column = values.select(1, i);
            const double bend = head.bends[i++];
            column.copy_((parameter.low +
                          (parameter.high - parameter.low) *
                              (bend == 0 ? column : (bend * column).expm1() / std::expm1(bend)))
                             .clamp(parameter.low, parameter.high));
        }
        const at::Tensor answers = teacher_->answer(values);
        cases_ = cases_.defined() ? at::cat({cases_, values}) : values;
        answers_ = answers_.defined() ? at::cat({answers_, answers}) : answers;
        fit_.add_cases(head.variables(values));
        return all_of(answers.isfinite());
    }

    /// Tries each bend that is only a guess at a half and at none.
    void choose_bends() {
        Head& head = fitted_.head;
        const std::vector<Degrees> terms(fit_.terms().begin() + 1, fit_.terms().end());
        const auto refit = [&](SeriesFit fit) {
            fit.add_cases(head.variables(cases_));
            fit.add_terms(terms);
            return fit;
        };
        const auto badness = [&] {
            const Fitted tried = fit_in_best_forms(
                head, refit({count(head.bends), fit_.cases(), count(terms) + 1}), answers_);
            return (tried.distance + finest_head_error * tried.spread + rounding_of_outputs)
                .log()
                .sum()
                .item<double>();
        };
        double least = badness();
        for (int i = 0; i < count(head.bends); ++i) {
            const double full = head.bends[i];
            for (const double share : {0.5, 0.0}) {
                if (full == 0 || head.parameters[i].logarithmic) {
                    break;
                }
                const double before = std::exchange(head.bends[i], share * full);
                const double own = badness();
                head.bends[i] = own < least ? head.bends[i] : before;
                least = std::min(least, own);
            }
        }
        fit_ = refit(fit_with_room(count(head.bends)));
    }

    /// Returns whether more terms would be of no use.
    bool solve() {
        fitted_ = fit_in_best_forms(fitted_.head, fit_, answers_);
        Head& head = fitted_.head;
        const at::Tensor sizes =
            trend_design(head.variables(teacher_->cases)).mm(fitted_.size_trend).exp();
        const at::Tensor own =
            ((head(teacher_->cases) - teacher_->truths).abs() / sizes).nanmean(0);
        const at::Tensor wanted = (teacher_->errors / sizes).nanmean(0).nan_to_num(0);
        const auto is_within = [&](double share, double ratio, std::int64_t known, double floor) {
            return (fitted_.distance <=
                    (share * wanted).maximum(floor * fitted_.spread + rounding_of_outputs)) |
                   ((own <= ratio * wanted) & (sizes.size(0) >= known));
        };
        const auto is_accurate = [&](double floor) {
            return all_of(is_within(accurate_share, accurate_ratio, min_judged_cases, floor));
        };
        head.accuracy =
            is_accurate(harmless_head_error)
                ? Head::Accuracy::equal
                : (is_accurate(close_head_error) ? Head::Accuracy::close : Head::Accuracy::rough);
        const bool is_small = count(fit_.terms()) < std::min(cheap_terms, most_terms_ / 4);
        const at::Tensor is_done =
            is_within(close_share, matching_ratio, min_matched_cases, finest_head_error) &
            (is_within(0, 0, INT64_MAX, harmless_head_error) | !is_small);
        // Those that are furthest from their goals get the next terms.
        const at::Tensor goals =
            wanted.maximum(finest_head_error * fitted_.spread + rounding_of_outputs);
        urgency_ = is_done.logical_not() / (is_small ? fitted_.distance + tiny_divisor : goals);
        return all_of(is_done);
    }

    void grow_to(int terms) {
        fit_.add_terms(fit_.next_terms(
            length(fitted_.head.series.weights * fitted_.gains * urgency_).squeeze(1),
            fitted_.misses * urgency_, terms - count(fit_.terms())));
    }

    /// Without the terms and the digits that do not matter, which keeps an export small.
    [[nodiscard]] Head head() const {
        Head head = fitted_.head;
        const at::Tensor units = (fitted_.distance + rounding_of_outputs) / fitted_.gains;
        std::vector<double> squares; // the means of those of the terms
        for (const Degrees& term : head.series.terms) {
            squares.push_back(std::exp2(std::ranges::count(term, 0) - count(term)));
        }
        const at::Tensor energies =
            (head.series.weights / units).square() * to_tensor(squares, {-1, 1}, at::kDouble);
        const at::Tensor order = energies.amax(1).argsort(true, 0, false);
        const at::Tensor lost = energies.index_select(0, order).cumsum(0).amax(1);
        lost[-1].fill_(HUGE_VAL);
        const at::Tensor kept = order.masked_select(lost > pruned_share * pruned_share);
        const at::Tensor decimals =
            at::pow(10, (-(rounded_share * units).log10()).ceil().clamp(0, max_weight_decimals))
                .round();
        head.series = {{},
                       (head.series.weights.index_select(0, kept) * decimals).round() / decimals};
        for (const double row : to_vector(kept)) {
            head.series.terms.push_back(fit_.terms()[std::lround(row)]);
        }
        return head;
    }

private:
    [[nodiscard]] SeriesFit fit_with_room(int size) const {
        return {size, cases_for_terms(most_terms_, size), most_terms_};
    }

    const Teacher* teacher_;
    std::uint64_t seed_;
    int most_terms_;
    SeriesFit fit_;
    at::Tensor cases_;
    at::Tensor answers_;
    Fitted fitted_;
    at::Tensor urgency_; ///< [output]
};

} // namespace

double most_head_seconds(int parameters, bool is_long, double teacher_seconds_per_case) {
    const auto terms = static_cast<double>(most_terms(parameters, is_long));
    const auto cases =
        static_cast<double>(cases_for_terms(most_terms(parameters, is_long), parameters));
    return cases * teacher_seconds_per_case + least_algebra_seconds +
           algebra_seconds_per_product * cases * terms * terms / std::sqrt(at::get_num_threads());
}

std::optional<Head> fit_head(const Parameters& parameters, const Teacher& teacher,
                             const HeadEffort& effort, const Ranks& ranks) {
    const Stopwatch watch;
    const int size = count(parameters);
    const int most = most_terms(size, effort.is_long);
    HeadFitter fitter(parameters, teacher, effort.seed, most);
    double teacher_seconds = 0;
    bool has_tried_bends = false;
    for (int terms = 2 * size + 2;;) {
        const Stopwatch teaching;
        if (effort.should_stop() || !fitter.ask_for(cases_for_terms(terms, size))) {
            return std::nullopt;
        }
        teacher_seconds += teaching.seconds();
        if (terms >= (size > 2 ? terms_to_try_bends : terms_to_try_bends / 8) &&
            !std::exchange(has_tried_bends, true)) {
            fitter.choose_bends();
        }
        if (ranks.of_first(fitter.solve())) {
            break;
        }
        const double algebra_seconds = watch.seconds() - teacher_seconds;
        fitter.grow_to(terms);
        const auto affords = [&](int more) {
            const auto cases = static_cast<double>(cases_for_terms(more, size));
            return cases <= static_cast<double>(effort.cases) &&
                   teacher_seconds * cases / static_cast<double>(cases_for_terms(terms, size)) +
                           algebra_seconds * std::pow(static_cast<double>(more) / terms, 2) *
                               last_round_factor <
                       effort.seconds;
        };
        int next = std::min(most, terms < doubled_terms ? 2 * terms : terms + terms / 2);
        while (next > terms && !affords(next)) {
            next -= 1 + terms / growth_resolution;
        }
        next = ranks.of_first(next);
        if (next <= terms + terms / growth_resolution) {
            fitter.solve();
            break;
        }
        terms = next;
    }
    return fitter.head();
}

} // namespace iganet
