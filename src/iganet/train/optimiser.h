#pragma once

#include "iganet/model/network.h"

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

    /// Whether it searches along lines. It then needs the same cases at every step and the loss's
    /// true gradient, takes no rate, and cannot be recorded.
    [[nodiscard]] virtual bool searches() const { return false; }
    /// The schedule's highest rate, unless the config has its own.
    [[nodiscard]] virtual double default_rate() const { return 0; }
    /// What to multiply the rate of step number `step`, from 0, by.
    [[nodiscard]] virtual double bias_correction(std::int64_t /*step*/) const { return 1; }

    /// `rate` is a scalar on the device.
    virtual void step(const Objective& objective, const at::Tensor& rate) = 0;
    /// The occasional work that cannot be recorded, called after every step with their count.
    virtual void maintain(std::int64_t /*steps_done*/) {}

    [[nodiscard]] virtual State state() const = 0;
};

using OptimiserFactory = std::unique_ptr<Optimiser> (*)(const std::vector<Weights>&);

std::unique_ptr<Optimiser> make_lbfgs(const std::vector<Weights>& weights);

const std::map<std::string, OptimiserFactory>& optimiser_types();

} // namespace iganet
