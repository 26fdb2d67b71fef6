#include "iganet/train/network_replay.h"

#include "iganet/base/error.h"
#include "iganet/base/stopwatch.h"
#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <spdlog/spdlog.h>

namespace iganet {
namespace {

/// The store has about so many numbers, which every checkpoint holds, and at most this share of the
/// memory.
constexpr double stored_numbers_cpu = 1 << 22;
constexpr double stored_numbers_gpu = 1 << 23;
constexpr double store_memory_share = 0.1;
constexpr double min_stored_cases = 64;
constexpr double max_stored_cases = 1 << 16;
/// A perceptron has outputs for so many modes for each unit of its width, as its last layer spans
/// no more than that width; but for at least the second number.
constexpr std::int64_t modes_per_width = 2;
constexpr std::int64_t min_network_modes = 64;
/// An output of 1 stands for so many times the geometric mean of its mode's deviation and the
/// largest.
constexpr double output_headroom = 3;
constexpr double min_deviation = 1e-7;

/// New cases are solved to this share of the error.
constexpr double refresh_accuracy_share = 0.07;
constexpr double finest_refresh_accuracy = 1e-9;
/// Their time is the steps' times this and the excess of their error over the loss, within these
/// limits.
constexpr double solving_per_excess = 3;
constexpr std::array solving_shares = {0.1, 2.0};
/// Without a clock, solving a batch counts as so many steps.
constexpr double steps_per_solved_batch = 3;
constexpr double max_refresh_seconds = 0.5;
/// A GPU solves so many batches together, as each Krylov step waits for the host.
constexpr int batches_per_refresh_gpu = 4;
/// No new case is solved while the loss is over so many times the radial layer's error.
constexpr double hopeless_ratio = 1.5;
/// A larger batch has less noise, and so takes a higher rate.
constexpr double usual_batch = 256;
/// The weight of a step in the running loss.
constexpr double loss_memory = 0.1;

/// [case]: the relative errors of some outputs, which may lack the last modes.
at::Tensor misses_of(const at::Tensor& outputs, const Targets& targets) {
    return length(at::constant_pad_nd(outputs, {0, targets.values.size(1) - outputs.size(1)}) -
                  targets.values) *
           targets.weights;
}

} // namespace

NetworkReplay::NetworkReplay(const RunParts& parts, Snapshots& snapshots,
                             const RadialLearner& source, const Schedule::Origin& origin)
    : parts_(parts), snapshots_(&snapshots), is_normalised_(source.is_normalised()),
      radial_error_(source.error()), next_refresh_(origin.step + Schedule::stride),
      seconds_per_case_(source.seconds_per_case()) {
    ReducedModel& reduced = snapshots.reduced();
    const CaseStore& store = source.store();
    const std::int64_t solved = store.solved();
    const at::Tensor values =
        snapshots
            .targets(store.parameters.narrow(0, 0, solved),
                     reduced.basis().padded(store.coordinates.narrow(0, 0, solved)), is_normalised_)
            .values;
    const std::int64_t modes =
        std::min({std::max(min_network_modes, modes_per_width * parts.size->model.width),
                  parts.discretisation().space().size(), source.most_modes()});
    const std::int64_t spare = reduced.fields() + modes - values.size(1);
    const at::Tensor mean = values.mean(0);
    const at::Tensor deviations = (values - mean).square().mean(0).sqrt().clamp_min(min_deviation);
    const at::Tensor spread = output_headroom * (deviations * deviations.max()).sqrt();
    reduced.start_network(
        snapshots.agreed(at::constant_pad_nd(mean, {0, spare})),
        snapshots.agreed(at::constant_pad_nd(spread, {0, spare}, spread[-1].item<double>())));

    const Backend& backend = parts.discretisation().backend();
    const auto width = static_cast<double>(
        reduced.network_inputs(store.parameters.narrow(0, 0, 1)).size(1) + reduced.mean().size(0));
    const double numbers =
        std::min(backend.device().is_cpu() ? stored_numbers_cpu : stored_numbers_gpu,
                 store_memory_share * backend.memory() / sizeof(double));
    allocate(parts.ranks().of_first(
        std::llround(std::clamp(numbers / width, min_stored_cases, max_stored_cases))));
    add_all(source);
    begin(origin);
}

NetworkReplay::NetworkReplay(const RunParts& parts, Snapshots& snapshots,
                             const RadialLearner* source, const State& saved)
    : parts_(parts), snapshots_(&snapshots) {
    const auto number = [&](const std::string& name, double least = 0, double most = 0x1p53) {
        return taken_number(saved, "replay/" + name, least, most);
    };
    if (snapshots.reduced().network() == nullptr) {
        throw InputError("the dataset /scaling/mean is missing");
    }
    is_normalised_ = number("normalised") != 0;
    radial_error_ = number("radial_error");
    allocate(std::llround(number("capacity", min_stored_cases, max_stored_cases)));
    if (source != nullptr && !saved.contains("replay/inputs")) {
        add_all(*source);
    } else {
        added_ = std::llround(number("added", 1));
        restore({{"replay/inputs", inputs_.slice(0, 0, added_)},
                 {"replay/outputs", outputs_.slice(0, 0, added_)},
                 {"replay/weights", weights_.slice(0, 0, added_)}},
                saved);
    }
    drawn_ = std::llround(number("refreshed"));
    next_refresh_ = std::llround(number("next_refresh"));
    loss_ = number("loss");
    seconds_per_case_ = number("seconds_per_case", tiny_divisor);
    begin({std::llround(number("origin_step")), number("origin_seconds")});
    stepper_->load(saved);
}

void NetworkReplay::allocate(std::int64_t capacity) {
    const ReducedModel& reduced = snapshots_->reduced();
    const at::Tensor first = reduced.network()->weights().front().value;
    inputs_ = first.new_zeros({capacity, first.size(1) - 1});
    outputs_ = first.new_zeros({capacity, reduced.mean().size(0)});
    weights_ = first.new_zeros({capacity, 1});
    spread_ = reduced.spread().to(first.options());
}

void NetworkReplay::begin(const Schedule::Origin& origin) {
    stepper_ = std::make_unique<Stepper>(
        snapshots_->reduced().network()->weights(), parts_.discretisation().backend(),
        *parts_.settings, *parts_.exchange, origin,
        std::sqrt(std::max(1.0, parts_.size->batch / usual_batch)));
    const auto draw = [this](std::int64_t step, const Ranks::Share& share) {
        const Draws draws(parts_.settings->seed, Purpose::replay);
        std::vector<double> rows(share.size);
        for (std::int64_t i = 0; i < share.size; ++i) {
            rows[i] = std::floor(draws.uniform(step, share.first + i) *
                                 static_cast<double>(stored_cases()));
        }
        return rows;
    };
    stepper_->prepare({.differentiate = std::bind_front(&NetworkReplay::differentiate, this),
                       .draw = draw,
                       .batch = parts_.size->batch,
                       .cases_at_once = parts_.size->cases_at_once});
}

void NetworkReplay::add(const at::Tensor& parameters, const Targets& targets) {
    const ReducedModel& reduced = snapshots_->reduced();
    const at::Tensor rows =
        at::arange(added_, added_ + parameters.size(0), inputs_.options().dtype(at::kLong)) %
        inputs_.size(0);
    const at::Tensor values =
        at::constant_pad_nd(targets.values, {0, outputs_.size(1) - targets.values.size(1)});
    inputs_.index_copy_(0, rows, reduced.network_inputs(parameters));
    outputs_.index_copy_(0, rows,
                         ((values - reduced.mean()) / reduced.spread()).to(outputs_.options()));
    weights_.index_copy_(0, rows, targets.weights.to(weights_.options()));
    added_ += parameters.size(0);
}

void NetworkReplay::add_all(const RadialLearner& source) {
    const CaseStore& store = source.store();
    const std::int64_t cases = std::min(store.solved(), inputs_.size(0));
    const at::Tensor parameters = store.parameters.narrow(0, 0, cases);
    add(parameters,
        snapshots_->targets(
            parameters, snapshots_->reduced().basis().padded(store.coordinates.narrow(0, 0, cases)),
            is_normalised_));
}

void NetworkReplay::differentiate(const at::Tensor& rows, const at::Tensor& output) const {
    Network& network = *snapshots_->reduced().network();
    const at::Tensor chosen = rows.squeeze(1).to(at::kLong);
    const at::Tensor weights = weights_.index_select(0, chosen);
    std::vector<at::Tensor> tape;
    const at::Tensor misses = network.forward(inputs_.index_select(0, chosen), &tape)
                                  .sub_(outputs_.index_select(0, chosen))
                                  .mul_(spread_);
    const at::Tensor lengths = length(misses);
    output[0].copy_((lengths * weights).sum());
    network.backward(tape,
                     misses.mul_(spread_).mul_(quotient(weights, lengths * parts_.size->batch)));
}

std::optional<Snapshots::Solved> NetworkReplay::refresh(const Moment& now) {
    if (now.step < next_refresh_) {
        return std::nullopt;
    }
    ReducedModel& reduced = snapshots_->reduced();
    next_refresh_ = now.step + Schedule::stride;
    if (reduced.radial() && loss_ >= hopeless_ratio * radial_error_) {
        return std::nullopt;
    }
    const Stopwatch watch;
    const Discretisation& discretisation = parts_.discretisation();
    const bool by_clock = parts_.schedule->goes_by_the_clock();
    double cases = parts_.size->solved_in_a_step;
    if (by_clock) {
        cases = std::min(cases * (inputs_.is_cpu() ? 1 : batches_per_refresh_gpu),
                         max_refresh_seconds / seconds_per_case_);
    }
    const std::int64_t size = std::clamp<std::int64_t>(std::llround(cases), 1, inputs_.size(0) / 2);
    at::Tensor parameters = to_tensor(
        training_cases(discretisation.problem().parameters, parts_.settings->seed, drawn_, size),
        inputs_.device());
    drawn_ += size;
    const double accuracy =
        std::max(finest_refresh_accuracy,
                 refresh_accuracy_share * std::min(loss_, reduced.radial() ? radial_error_ : 1));
    Snapshots::Solved solved = snapshots_->solve(parameters, reduced(parameters), accuracy,
                                                 outputs_.size(1) - reduced.fields());
    if (solved.rows.size(0) == 0) {
        return solved;
    }
    parameters = parameters.index_select(0, solved.rows.to(parameters.device()));
    const Targets targets = snapshots_->targets(parameters, solved.coordinates, is_normalised_);
    const auto mean_miss = [&](const at::Tensor& outputs) {
        return parts_.ranks().of_first(misses_of(outputs, targets).mean().item<double>());
    };
    const double error = mean_miss(reduced.network_outputs(parameters));
    if (const auto& layer = reduced.radial(); layer && error < mean_miss((*layer)(parameters))) {
        spdlog::debug("replay    at step {}, the perceptron takes over with the error {:.1e}",
                      now.step, error);
        reduced.set_radial(std::nullopt);
    }
    add(parameters, targets);

    const double seconds = parts_.ranks().of_first(watch.seconds());
    seconds_per_case_ = seconds / static_cast<double>(size);
    const double share = std::clamp(solving_per_excess * (error / (loss_ + tiny_divisor) - 1),
                                    solving_shares[0], solving_shares[1]);
    const double steps = by_clock && seconds_per_step_ > 0
                             ? seconds / seconds_per_step_ / share
                             : steps_per_solved_batch / std::min(share, 1.0);
    next_refresh_ = now.step + std::max<std::int64_t>(1, std::llround(steps));
    return solved;
}

std::vector<double> NetworkReplay::advance(const Moment& now, std::int64_t most) {
    const Stopwatch watch;
    const std::int64_t steps = std::min(most, next_refresh_ - now.step);
    const std::vector<double> losses = to_vector(
        stepper_->advance(*parts_.schedule, {now.step, now.seconds, seconds_per_step_}, steps)
            .select(1, 0) /
        parts_.size->batch);
    for (int i = 0; i < count(losses); ++i) {
        if (!std::isfinite(losses[i])) {
            diverge_at(now.step + i);
        }
        loss_ = now.step + i == stepper_->origin().step ? losses[i]
                                                        : std::lerp(loss_, losses[i], loss_memory);
    }
    const double taken = parts_.ranks().of_first(watch.seconds()) / static_cast<double>(steps);
    seconds_per_step_ = seconds_per_step_ > 0
                            ? std::min(taken, std::lerp(seconds_per_step_, taken, loss_memory))
                            : taken;
    return losses;
}

State NetworkReplay::state() const {
    State own = {{"normalised", as_dataset(is_normalised_)},
                 {"radial_error", as_dataset(radial_error_)},
                 {"capacity", as_dataset(inputs_.size(0))},
                 {"added", as_dataset(added_)},
                 {"refreshed", as_dataset(drawn_)},
                 {"next_refresh", as_dataset(next_refresh_)},
                 {"loss", as_dataset(loss_)},
                 {"seconds_per_case", as_dataset(seconds_per_case_)},
                 {"origin_step", as_dataset(stepper_->origin().step)},
                 {"origin_seconds", as_dataset(stepper_->origin().seconds)}};
    // Until new cases come, the store of the radial layer has them all.
    if (drawn_ > 0 || !snapshots_->reduced().radial()) {
        own.insert({{"inputs", inputs_.slice(0, 0, added_)},
                    {"outputs", outputs_.slice(0, 0, added_)},
                    {"weights", weights_.slice(0, 0, added_)}});
    }
    State result;
    nest(result, "replay", own);
    nest(result, "optimizer", stepper_->state());
    return result;
}

} // namespace iganet
