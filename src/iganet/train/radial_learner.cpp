#include "iganet/train/radial_learner.h"

#include "iganet/base/error.h"
#include "iganet/base/stopwatch.h"
#include "iganet/train/case_design.h"
#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>
#include <spdlog/spdlog.h>

namespace iganet {
namespace {

/// A radial layer has at most so many centres and weights, which keeps an answer quick and a report
/// small.
constexpr std::int64_t max_centres = 8192;
/// A processor solves cases for no more than so many, as their fit would take longer than the
/// solves.
constexpr double max_centres_cpu = 4096;
constexpr std::int64_t max_radial_weights = 1 << 20;
/// Without one, so many cases are enough to find the basis.
constexpr std::int64_t basis_cases = 1024;
constexpr std::int64_t max_modes = 1024;
/// The share of the memory that the modes may take, as may the kernel's matrix. Each has copies for
/// a moment.
constexpr double modes_memory_share = 0.12;

/// A round multiplies the cases by the first of these. The last may do so by up to the second, and
/// must by the third.
constexpr double round_growth = 2.5;
constexpr double max_last_growth = 3.5;
constexpr double min_last_growth = 1.15;
constexpr std::int64_t min_round_cases = 8;
/// The candidates for each new case, among which residuals choose. The last round has a choice only
/// if some misses are more than `heavy_tail` times their mean.
constexpr double candidates_per_case = 1.5;
constexpr double heavy_tail = 8;
/// A step takes about this long at most.
constexpr double max_solving_seconds = 0.5;

/// A solve aims at this share of the error expected at the end, within these limits. It is repeated
/// if it has more than `stale_share` of the next fit's.
constexpr double accuracy_share = 0.05;
constexpr double finest_accuracy = 3e-11;
constexpr double coarsest_accuracy = 3e-5;
constexpr double stale_share = 0.2;
/// What twice the cases are expected to gain, at least and at most.
constexpr double min_expected_gain = 4.5;
constexpr double max_expected_gain = 30;
/// A lesser gain is slow, from so many cases on.
constexpr double slow_gain = 1.8;
constexpr std::int64_t cases_to_judge = 200;
/// Rounding allows no less than the first error, and is the cause of slow gains below the second.
constexpr double converged_error = 2e-9;
constexpr double rounding_error = 2e-7;
/// The layer leaves out the modes that together are this share of its error.
constexpr double truncation_share = 0.15;
/// The accuracy that other solvers' cases are kept to.
constexpr double finest_known_accuracy = 1e-8;
/// So many cases, or modes of a coarser mesh, enter the basis together.
constexpr std::int64_t encoded_at_once = 64;
/// The guess at the difference between two meshes, and the cases from which it is judged.
constexpr double usual_mesh_difference = 1e-2;
constexpr std::int64_t cases_to_judge_coarse = 24;
/// The share of the radial kernel in that of the difference.
constexpr double radial_share_of_difference = 3e-3;
/// Without a radial layer, outputs are normalised if no solution is a smaller share of its
/// amplitude.
constexpr double min_normalised_share = 0.1;

/// The operations of a second on one core, and the power of the threads by which they grow.
constexpr double dense_operations = 2.5e10;
constexpr double dense_scaling = 0.6;
/// Tuning takes about this share of a run, in so many steps, each of so many operations for the
/// cube of its cases.
constexpr double tuning_share = 0.05;
constexpr int tuning_steps = 30;
constexpr double tuning_operations = 10;
constexpr std::array tuning_cases = {96.0, 1024.0};
/// It is repeated once it can have so many times the cases.
constexpr double retuning_growth = 1.4;
/// Without a clock, the cube of the centres is this share of a run's operations at most.
constexpr double factor_share = 0.3;
/// The time of a fit grows with this power of the cases; small ones are mostly overhead.
constexpr double fit_power = 2;

double operations_in(double seconds) {
    return seconds * dense_operations * std::pow(at::get_num_threads(), dense_scaling);
}

/// The last of the `misses` of an Interpolation, which nearly all cases have helped with.
at::Tensor last_of(const at::Tensor& misses) {
    const std::int64_t size = misses.size(0);
    return misses.slice(
        0, size - std::max(std::min<std::int64_t>(4, parts_of<std::int64_t>(size, 2)), size / 6));
}

double mean_of_last(const at::Tensor& misses) { return last_of(misses).mean().item<double>(); }

} // namespace

RadialLearner::RadialLearner(Snapshots& snapshots, std::uint64_t seed, bool interpolates,
                             double seconds_per_case)
    : snapshots_(&snapshots), seed_(seed), interpolates_(interpolates),
      most_modes_(snapshots.ranks().of_first(static_cast<std::int64_t>(std::clamp<double>(
          modes_memory_share * snapshots.discretisation().backend().memory() /
              static_cast<double>(snapshots.reduced().basis().modes()[0].nbytes()),
          2 * snapshots.reduced().fields(), max_modes)))),
      store_(snapshots.discretisation(), snapshots.reduced().basis()),
      map_(snapshots.discretisation().problem().parameters, at::kCPU),
      seconds_per_case_(seconds_per_case) {}

void RadialLearner::add_pilot(const SolvedCases& pilot) {
    const double accuracy = pilot.accuracy();
    const at::Tensor& parameters = pilot.batch().parameters;
    drawn_ = parameters.size(0);
    accuracy_ = accuracy;
    store_.add_waiting(parameters);
    store_.put(at::arange(drawn_, at::kLong),
               snapshots_->encode(parameters, pilot.solutions(), accuracy, most_modes_),
               as_dataset(accuracy));
}

void RadialLearner::add(const KnownCases& cases) {
    const auto options = store_.parameters.options();

    // A sorted table would tune the map on one end of its ranges.
    std::vector<double> keys(cases.errors.size(0));
    for (int row = 0; row < count(keys); ++row) {
        keys[row] = Draws(seed_, Purpose::replay).uniform(row, 0);
    }
    for (const at::Tensor& rows :
         to_tensor(keys, {-1}, at::kDouble).argsort().split(encoded_at_once)) {
        const at::Tensor parameters = cases.parameters.index_select(0, rows).to(options);
        const at::Tensor solutions = cases.solutions.index_select(0, rows).to(options);
        const at::Tensor own = (cases.errors.index_select(0, rows) /
                                on_host(snapshots_->rise_shares(parameters, solutions)).squeeze(1))
                                   .nan_to_num(1)
                                   .clamp(finest_known_accuracy, CaseStore::waiting / 2);
        const at::Tensor found =
            snapshots_->encode(parameters, solutions, own.median().item<double>(), most_modes_);
        store_.add_waiting(parameters);
        store_.put(at::arange(store_.size() - rows.size(0), store_.size(), at::kLong), found, own);
    }
}

void RadialLearner::add_coarse(const RadialLearner& coarse, const SpaceChange& change) {
    ReducedBasis& basis = snapshots_->reduced().basis();
    const ReducedModel& other = coarse.snapshots_->reduced();
    const std::int64_t modes = std::min(other.used_modes(), most_modes_ / 2);
    std::vector<at::Tensor> images;
    for (const at::Tensor& some : other.basis().modes().slice(0, 0, modes).split(encoded_at_once)) {
        const at::Tensor fine = change(some.to(at::kDouble));
        images.push_back(
            basis.extend(fine, finest_known_accuracy * length(fine).expand({-1, other.fields()}),
                         most_modes_, std::bind_front(&Snapshots::agreed, snapshots_)));
    }
    for (at::Tensor& image : images) {
        image = basis.padded(image);
    }
    store_.add_waiting(coarse.store_.parameters.slice(0, store_.size()));
    store_.coordinates = basis.padded(store_.coordinates);
    store_.coarse = coarse.store_.coordinates.slice(1, 0, modes).mm(at::cat(images));
    map_ = coarse.map_;
    is_normalised_ = coarse.is_normalised_;
    drawn_ = coarse.drawn_;
    tuned_ = coarse.tuned_;
    accuracy_ = std::max(accuracy_, accuracy_share * coarse.error_);
}

std::pair<at::Tensor, double> RadialLearner::best_coordinates() {
    const std::int64_t solved = store_.solved();
    if (store_.coarse.defined() && solved < store_.size()) {
        const auto own = [&](const at::Tensor& all) { return all.narrow(0, 0, solved); };
        const at::Tensor points = map_.to(store_.parameters.device())(store_.parameters);
        const at::Tensor sizes = snapshots_->sizes_by_mode(store_.parameters, store_.coarse);
        // The difference is nearly a linear function of the coarse solution.
        const at::Tensor shapes = store_.coarse / sizes / std::sqrt(snapshots_->reduced().fields());
        const at::Tensor radial = radial_kernel(points, own(points));
        const at::Tensor kernel = radial.addmm(shapes, own(shapes).t(), radial_share_of_difference);
        const auto [weights, misses] = Interpolation(own(kernel).clone())(
            own(store_.coordinates - store_.coarse) / own(sizes));
        const double error =
            solved < min_round_cases ? usual_mesh_difference : mean_of_last(misses);
        bool helps = solved < cases_to_judge_coarse;
        if (!helps) {
            const Targets alone = snapshots_->targets(own(store_.parameters),
                                                      own(store_.coordinates), is_normalised_);
            helps = mean_of_last(Interpolation(own(radial))(alone.values).misses *
                                 alone.weights.squeeze(1)) > std::hypot(error, coarse_error_);
        }
        if (snapshots_->ranks().of_first(helps)) {
            const at::Tensor difference = weights[-1].addmm(kernel, weights.slice(0, 0, -1));
            const at::Tensor all = store_.coarse.addcmul(sizes, difference);
            own(all).copy_(own(store_.coordinates));
            return {all, error};
        }
    }
    store_.coarse.reset();
    store_.keep(at::arange(solved, at::kLong));
    return {store_.coordinates, 0};
}

void RadialLearner::tune(const at::Tensor& coordinates, const Allowance& allowance) {
    const bool may_normalise =
        all_of(snapshots_->sizes(store_.parameters,
                                 snapshots_->reduced().basis().lengths(coordinates)) > 0);
    is_normalised_ = is_normalised_ && may_normalise;
    const double affordable = std::cbrt(operations_in(tuning_share * allowance.run_seconds) /
                                        (tuning_steps * tuning_operations));
    const std::int64_t cases = snapshots_->ranks().of_first(std::min<std::int64_t>(
        coordinates.size(0),
        std::llround(std::clamp(affordable, tuning_cases[0], tuning_cases[1]))));
    if (cases < min_round_cases ||
        static_cast<double>(cases) < retuning_growth * static_cast<double>(tuned_)) {
        return;
    }
    const Stopwatch watch;
    const at::Tensor parameters = store_.parameters.narrow(0, 0, cases);
    std::vector<Targets> candidates;
    for (const bool normalised : {may_normalise, false}) {
        const auto [values, weights] =
            snapshots_->targets(parameters, coordinates.narrow(0, 0, cases), normalised);
        candidates.push_back({on_host(values), on_host(weights)});
    }
    is_normalised_ = snapshots_->ranks().of_first(
        tune_map(map_, on_host(parameters), candidates, tuning_steps) == 0 && may_normalise);
    map_.bends = snapshots_->agreed(map_.bends);
    map_.mixing = snapshots_->agreed(map_.mixing);
    tuned_ = cases;
    seconds_to_tune_ = snapshots_->ranks().of_first(watch.seconds());
}

double RadialLearner::interpolate(const at::Tensor& coordinates) {
    const std::int64_t cases = std::min(max_centres, coordinates.size(0));
    const at::Tensor parameters = store_.parameters.narrow(0, 0, cases);
    const Targets targets =
        snapshots_->targets(parameters, coordinates.narrow(0, 0, cases), is_normalised_);
    RadialLayer layer{map_.to(parameters.device())};
    layer.centres = layer.map(parameters);
    const Interpolation::Result result =
        Interpolation(radial_kernel(layer.centres, layer.centres))(targets.values);
    const at::Tensor misses = last_of(result.misses * targets.weights.squeeze(1));
    // One case says nothing of others.
    const double error =
        cases == 1 ? 1 : snapshots_->ranks().of_first(misses.mean().item<double>());
    tail_ = snapshots_->ranks().of_first(misses.max().item<double>() / (error + tiny_divisor));

    const int fields = snapshots_->reduced().fields();
    const at::Tensor tails = (targets.values * targets.weights)
                                 .slice(1, fields)
                                 .square()
                                 .mean(0)
                                 .flip(0)
                                 .cumsum(0)
                                 .sqrt();
    const std::int64_t needed = snapshots_->ranks().of_first(
        (tails > truncation_share * std::min(error, usual_mesh_difference))
            .sum()
            .item<std::int64_t>());
    layer.weights =
        snapshots_->agreed(result.weights.slice(1, 0, fields + std::max<std::int64_t>(needed, 1)));
    snapshots_->reduced().set_radial(std::move(layer));
    return error;
}

void RadialLearner::fit(const Allowance& allowance) {
    const Stopwatch watch;
    ReducedModel& reduced = snapshots_->reduced();
    ReducedBasis& basis = reduced.basis();
    store_.coordinates = basis.padded(store_.coordinates);
    auto [coordinates, difference_error] = best_coordinates();
    const at::Tensor& parameters = store_.parameters;
    reduced.fit_amplitudes(parameters, snapshots_->sizes(parameters, basis.lengths(coordinates)));
    const at::Tensor turn = basis.compress(
        coordinates / (accuracy_ * snapshots_->sizes_by_mode(parameters, coordinates)), most_modes_,
        std::bind_front(&Snapshots::agreed, snapshots_));
    coordinates = coordinates.mm(turn);
    store_.turn(turn);
    store_.accuracies.clamp_min_(accuracy_);

    const double before = error_;
    double tuning_seconds = 0;
    if (interpolates_) {
        const Stopwatch tuning;
        tune(coordinates, allowance);
        tuning_seconds = tuning.seconds();
        const double error = interpolate(coordinates);
        coarse_error_ = store_.coarse.defined() ? error : 0;
        error_ = snapshots_->ranks().of_first(std::hypot(error, difference_error));
    } else {
        const Targets plain = snapshots_->targets(parameters, coordinates, false);
        is_normalised_ = snapshots_->ranks().of_first(
            plain.weights.max().item<double>() * min_normalised_share < 1 &&
            all_of(length(coordinates) > 0));
        const at::Tensor mean = snapshots_->agreed(
            snapshots_->targets(parameters, coordinates, is_normalised_).values.mean(0));
        reduced.start_network(mean, at::zeros_like(mean));
    }
    const std::int64_t solved = store_.solved();
    if (fitted_ > 0 &&
        static_cast<double>(solved) > retuning_growth * static_cast<double>(fitted_)) {
        gain_ = std::pow((before + tiny_divisor) / (error_ + tiny_divisor),
                         1 / std::log2(static_cast<double>(solved) / static_cast<double>(fitted_)));
        gain_ = std::min(gain_, max_expected_gain);
    }
    fitted_ = solved;
    round_size_ = 0;
    seconds_to_interpolate_ = snapshots_->ranks().of_first(watch.seconds() - tuning_seconds);
    spdlog::debug("replay    {} cases and {} coarse ones, {} modes: error {:.1e}, gain {:.1f}; "
                  "{:.2g} s a case, {:.2g} s to tune, {:.2g} s to fit",
                  solved, store_.size() - solved, basis.size(), error_, gain_, seconds_per_case_,
                  tuning_seconds, seconds_to_interpolate_);
}

bool RadialLearner::is_slow() const {
    return !interpolates_ || (fitted_ >= cases_to_judge && gain_ > 0 && gain_ < slow_gain &&
                              !store_.coarse.defined());
}

bool RadialLearner::is_converged() const {
    // Solutions that have all been zero may not be so everywhere.
    return interpolates_ && fitted_ >= (error_ > 0 ? min_round_cases : basis_cases) &&
           (error_ < converged_error ||
            (error_ < rounding_error && gain_ > 0 && gain_ < slow_gain));
}

double RadialLearner::expected_error(std::int64_t solved) const {
    const double doublings = std::log2(static_cast<double>(solved) / static_cast<double>(fitted_));
    return std::max(
        coarse_error_,
        error_ / std::pow(is_slow() ? slow_gain : std::max(gain_, min_expected_gain), doublings));
}

at::Tensor RadialLearner::open_rows(std::int64_t size, double error) const {
    const double fine_enough =
        std::min(CaseStore::waiting / 2, std::max(stale_share * error, accuracy_));
    return (store_.accuracies.slice(0, 0, size) > fine_enough).nonzero().flatten();
}

double RadialLearner::seconds_to_fit(std::int64_t solved) const {
    const double growth = static_cast<double>(std::max(solved, store_.size())) /
                          static_cast<double>(store_.coarse.defined() ? store_.size() : fitted_);
    // The map is tuned again for as long as the last tuning has had all cases.
    return seconds_to_interpolate_ * std::pow(growth, fit_power) +
           (tuned_ == fitted_ ? seconds_to_tune_ * growth : 0);
}

std::int64_t RadialLearner::affordable_size(const Allowance& allowance) const {
    const Discretisation& discretisation = snapshots_->discretisation();
    double most = basis_cases;
    if (const auto& layer = snapshots_->reduced().radial()) {
        most = std::min<double>(
            {discretisation.backend().device().is_cpu() ? max_centres_cpu : max_centres,
             max_radial_weights / static_cast<double>(layer->weights.size(1)),
             std::sqrt(modes_memory_share * discretisation.backend().memory() / sizeof(double))});
    }
    if (std::isinf(allowance.seconds) && discretisation.backend().device().is_cpu()) {
        most = std::min(most, std::cbrt(operations_in(factor_share * allowance.run_seconds)));
    }
    most = std::min(
        {most, static_cast<double>(allowance.cases),
         static_cast<double>(fitted_) + static_cast<double>(allowance.steps) *
                                            static_cast<double>(allowance.cases_in_a_step)});
    auto size = static_cast<std::int64_t>(most);
    const auto seconds_for = [&](std::int64_t solved) {
        return static_cast<double>(solved - fitted_) * seconds_per_case_ + seconds_to_fit(solved);
    };
    while (size > fitted_ && seconds_for(size) > allowance.seconds) {
        size -= 1 + size / 64;
    }
    return snapshots_->ranks().of_first(size);
}

std::int64_t RadialLearner::next_size(const Allowance& allowance) const {
    if (is_converged() || allowance.steps < 1) {
        return 0;
    }
    const std::int64_t affordable = affordable_size(allowance);
    const double growth = static_cast<double>(affordable) / static_cast<double>(fitted_);
    if (growth < min_last_growth) {
        // Cases from elsewhere may be many, but rough.
        const auto rough = (store_.accuracies.slice(0, 0, fitted_) >
                            std::max(stale_share * error_, coarsest_accuracy))
                               .sum()
                               .item<std::int64_t>();
        const double seconds =
            static_cast<double>(rough) * seconds_per_case_ + seconds_to_fit(fitted_);
        return interpolates_ && rough > fitted_ / 10 && seconds < allowance.seconds ? fitted_ : 0;
    }
    return growth <= max_last_growth
               ? affordable
               : std::min(affordable,
                          std::max<std::int64_t>(min_round_cases,
                                                 std::llround(std::min(round_growth, growth / 2) *
                                                              static_cast<double>(fitted_))));
}

void RadialLearner::begin_round(const Allowance& allowance) {
    const std::int64_t last = std::max(fitted_, affordable_size(allowance));
    round_size_ = next_size(allowance);
    // The error of a fit to rough cases says nothing of how far they should be solved.
    round_error_ = round_size_ == fitted_ ? 0 : expected_error(round_size_);
    accuracy_ = round_size_ == fitted_ ? accuracy_share * coarsest_accuracy
                                       : std::clamp(accuracy_share * expected_error(last),
                                                    finest_accuracy, coarsest_accuracy);
    const std::int64_t wanted = round_size_ - store_.size();
    if (wanted <= 0) {
        return;
    }
    if (store_.coarse.defined()) {
        round_size_ = store_.size();
        return;
    }
    const bool chooses = interpolates_ && (round_size_ < last || tail_ > heavy_tail);
    const std::int64_t pool =
        chooses ? std::llround(candidates_per_case * static_cast<double>(wanted)) : wanted;
    at::Tensor cases = to_tensor(
        design_cases(snapshots_->discretisation().problem().parameters, seed_, drawn_, pool),
        store_.parameters.device());
    drawn_ += pool;
    if (chooses) {
        // They keep their order, so that any first part of them is well spread.
        const at::Tensor worst =
            snapshots_->residuals(cases).argsort(true, 0, true).slice(0, 0, wanted);
        cases = cases.index_select(0, std::get<0>(worst.sort()).to(cases.device()));
    }
    store_.add_waiting(cases);
}

Snapshots::Solved RadialLearner::step(const Allowance& allowance) {
    const Stopwatch whole;
    if (!is_in_round()) {
        begin_round(allowance);
    }
    const Stopwatch watch;
    const Ranks& ranks = snapshots_->ranks();
    const ReducedModel& reduced = snapshots_->reduced();
    const auto seconds_left = [&] {
        return allowance.seconds - ranks.of_first(whole.seconds()) -
               seconds_to_fit(store_.solved());
    };
    std::int64_t cases = allowance.cases_in_a_step;
    if (std::isfinite(allowance.seconds)) {
        const double affordable = std::min(max_solving_seconds, seconds_left()) / seconds_per_case_;
        cases = std::llround(std::min<double>(cases, std::max<double>(affordable, ranks.size())));
    }
    const at::Tensor open = open_rows(round_size_, round_error_);
    const at::Tensor rows = open.slice(0, 0, cases);
    const at::Tensor places = rows.to(store_.parameters.device());
    const at::Tensor parameters = store_.parameters.index_select(0, places);
    at::Tensor starts = reduced(parameters);
    if (const at::Tensor is_solved = store_.accuracies.index_select(0, rows) < CaseStore::waiting;
        any_of(is_solved)) {
        starts = at::where(is_solved.unsqueeze(1).to(starts.device()),
                           reduced.basis().expand(store_.coordinates.index_select(0, places)) +
                               reduced.offsets(parameters),
                           starts);
    }
    const Snapshots::Solved solved = snapshots_->solve(parameters, starts, accuracy_, most_modes_);
    const at::Tensor found = rows.index_select(0, solved.rows);
    if (found.size(0) > 0) {
        store_.put(found, solved.coordinates, as_dataset(accuracy_));
    }
    if (const std::int64_t lost = rows.size(0) - found.size(0); lost > 0) {
        store_.keep(at::ones({store_.size()}, at::kBool)
                        .index_fill(0, rows, false)
                        .index_fill(0, found, true)
                        .nonzero()
                        .flatten());
        round_size_ -= lost;
    }
    // A short piece has more than its share of the overhead, so it counts by its cases.
    const double earlier =
        std::exchange(timed_cases_, timed_cases_ / 2 + static_cast<double>(rows.size(0))) / 2;
    seconds_per_case_ =
        (earlier * seconds_per_case_ + ranks.of_first(watch.seconds())) / timed_cases_;
    if (rows.size(0) == open.size(0) || allowance.steps <= 1 ||
        seconds_left() < seconds_per_case_) {
        fit(allowance);
    }
    return solved;
}

State RadialLearner::state() const {
    State result = store_.state();
    result.insert({{"normalised", as_dataset(is_normalised_)},
                   {"drawn", as_dataset(drawn_)},
                   {"tuned", as_dataset(tuned_)},
                   {"fitted", as_dataset(fitted_)},
                   {"error", as_dataset(error_)},
                   {"coarse_error", as_dataset(coarse_error_)},
                   {"tail", as_dataset(tail_)},
                   {"gain", as_dataset(gain_)},
                   {"accuracy", as_dataset(accuracy_)},
                   {"round_size", as_dataset(round_size_)},
                   {"round_error", as_dataset(round_error_)},
                   {"seconds_per_case", as_dataset(seconds_per_case_)},
                   {"seconds_to_tune", as_dataset(seconds_to_tune_)},
                   {"seconds_to_interpolate", as_dataset(seconds_to_interpolate_)}});
    return result;
}

void RadialLearner::load(const State& state) {
    store_.load(state, snapshots_->reduced().basis().size());
    const auto number = [&](const std::string& name, double least = 0, double most = HUGE_VAL) {
        return taken_number(state, "replay/" + name, least, most);
    };
    const auto cases = static_cast<double>(store_.size());
    is_normalised_ = number("normalised") != 0;
    drawn_ = std::llround(number("drawn", 0, INT_MAX));
    tuned_ = std::llround(number("tuned", 0, INT_MAX));
    fitted_ = std::llround(number("fitted", 1, INT_MAX));
    error_ = number("error");
    coarse_error_ = number("coarse_error");
    tail_ = number("tail");
    gain_ = number("gain");
    accuracy_ = number("accuracy", tiny_divisor, CaseStore::waiting / 2);
    round_size_ = std::llround(number("round_size", 0, cases));
    round_error_ = number("round_error");
    seconds_per_case_ = number("seconds_per_case", tiny_divisor);
    seconds_to_tune_ = number("seconds_to_tune");
    seconds_to_interpolate_ = number("seconds_to_interpolate");
    if (const auto& layer = snapshots_->reduced().radial()) {
        map_ = layer->map.to(at::kCPU);
    }
}

} // namespace iganet
