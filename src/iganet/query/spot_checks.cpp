#include "iganet/query/spot_checks.h"

#include <ATen/Parallel.h>
#include <spdlog/spdlog.h>

#include "iganet/base/text.h"
#include "iganet/linear/costs.h"
#include "iganet/query/bounds.h"
#include "iganet/train/learner.h"

namespace iganet {
namespace {

/// The model of costs is rough, so it aims well below the tenth.
constexpr double spot_check_share = 0.06;
constexpr double start_up_seconds = 0.3;
/// With drawing and summing up, on one thread.
constexpr double head_seconds_per_case = 0.7e-6;
/// An answer through the fields takes as long as so many Krylov steps.
constexpr double steps_per_answer = 3;
/// Choosing a solver takes as long as so many estimates.
constexpr double set_up_solves = 8;

/// An estimate may be this much above the error.
constexpr double estimate_slack = 1.1;
/// A bound that was calibrated on few cases may fail this often; chance adds so many deviations.
constexpr double tolerated_miss_rate = 0.03;
constexpr double miss_deviations = 3;
/// A single case may exceed its bound so many times; the worst of many, more.
constexpr double max_quiet_bound_ratio = 10;

} // namespace

std::int64_t affordable_spot_checks(const Discretisation& discretisation, std::int64_t cases,
                                    bool by_head) {
    const DiscreteSystem system(discretisation, false);
    const double answer = by_head ? head_seconds_per_case / std::sqrt(at::get_num_threads())
                                  : steps_per_answer * CostModel(system).step_seconds();
    const double seconds =
        spot_check_share * (start_up_seconds + static_cast<double>(cases) * answer);
    const double affordable =
        seconds / (warm_share * guess_seconds_per_solve(system)) - set_up_solves;
    return affordable < 1 ? 0 : std::llround(std::min<double>(affordable, max_spot_checks));
}

State with_spot_checks(State errors, const Subsample& estimated, std::int64_t first,
                       std::int64_t together,
                       const std::function<State(const at::Tensor& rows)>& estimate) {
    const std::int64_t size = errors.at("error_estimate").size(0);
    const at::Tensor chosen = to_indices(estimated.among(first, size), at::kCPU);
    for (std::int64_t done = 0; done < chosen.size(0); done += together) {
        const at::Tensor rows = chosen.slice(0, done, done + together);
        for (const auto& [name, own] : estimate(rows)) {
            at::Tensor& all = errors.at(name);
            all = done == 0 ? all.clone(at::MemoryFormat::Contiguous) : all;
            all.index_copy_(0, rows, own.cpu());
        }
    }
    if (!estimated.is_complete()) {
        errors["estimated"] = at::zeros({size}, at::kByte).index_fill_(0, chosen, 1);
    }
    return errors;
}

void BoundAudit::add(const Problem& problem, const State& rows) {
    const auto hold = [&](const std::string& name, const std::string& errors,
                          const std::string& bounds) {
        if (!rows.contains(errors) || !rows.contains(bounds)) {
            return;
        }
        const at::Tensor own = on_host(rows.at(errors));
        const at::Tensor ratios = own / on_host(rows.at(bounds));
        Tally& tally = tallies_[name];
        for (const double ratio :
             to_vector(errors == "error_estimate" ? ratios.masked_fill(own > vanishing_error, NAN)
                                                  : ratios)) {
            tally.cases += std::isnan(ratio) ? 0 : 1;
            tally.misses += ratio > estimate_slack ? 1 : 0;
            tally.worst_ratio = std::fmax(tally.worst_ratio, ratio);
        }
    };
    hold("the fields", "error_estimate", "error_bound");
    for (const Quantity& quantity : problem.quantities) {
        hold(quantity.name, "quantity_errors/" + quantity.name, "quantity_bounds/" + quantity.name);
    }
}

void BoundAudit::warn() const {
    for (const auto& [name, tally] : tallies_) {
        const double expected = tolerated_miss_rate * static_cast<double>(tally.cases);
        if (static_cast<double>(tally.misses) >
                1 + expected + miss_deviations * std::sqrt(expected) ||
            tally.worst_ratio > max_quiet_bound_ratio * std::max(1.0, std::sqrt(expected))) {
            spdlog::warn(
                "the residuals contradict the bound on {}: the error exceeds it in {} of {}, by up "
                "to {:.3g} times. Bounds hold for cases that are spread over the ranges; go by the "
                "estimates, or train for longer",
                name, tally.misses, counted(tally.cases, "checked case"), tally.worst_ratio);
        }
    }
}

} // namespace iganet
