#pragma once

#include "iganet/model/network.h"
#include "iganet/train/exchange.h"

namespace iganet {

/// Changes weights in place, from the gradients beside them.
class Optimiser {
public:
    Optimiser() = default;
    Optimiser(const Optimiser&) = delete;
    Optimiser& operator=(const Optimiser&) = delete;
    virtual ~Optimiser() = default;

    /// Sets the gradients at the present weights, and returns the loss there.
    using Objective = std::function<at::Tensor()>;

    /// The schedule's highest rate, unless the config has its own.
    [[nodiscard]] virtual double default_rate() const { return 0; }
    /// What to multiply the rate of step number `step`, from 0, by.
    [[nodiscard]] virtual double bias_correction(std::int64_t /*step*/) const { return 1; }

    /// One that searches calls `objective`. Any other finds the gradients set, and takes `rate`, a
    /// scalar on the device.
    virtual void step(const Objective& objective, const at::Tensor& rate) = 0;
    /// The occasional work that cannot be recorded, called after every step with their count.
    virtual void maintain(std::int64_t /*steps_done*/) {}

    /// As "layer/name": what is cut among the ranks as that layer is.
    [[nodiscard]] virtual State state() const { return {}; }
    /// What all ranks have alike.
    [[nodiscard]] virtual State common_state() const { return {}; }
};

struct OptimiserType {
    std::unique_ptr<Optimiser> (*make)(const std::vector<Weights>&, const Exchange&);
    /// Whether it searches along lines. It then needs all weights, the same cases at every step and
    /// the loss's true gradient, and cannot be recorded. The others get WeightShares::own().
    bool searches = false;
};

std::unique_ptr<Optimiser> make_lbfgs(const std::vector<Weights>& weights,
                                      const Exchange& exchange);

const std::map<std::string, OptimiserType>& optimiser_types();

} // namespace iganet
