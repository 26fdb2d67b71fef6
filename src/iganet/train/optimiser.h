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

    /// The schedule's highest rate, unless the config has its own.
    [[nodiscard]] virtual double default_rate() const = 0;
    /// What to multiply the rate of step number `step`, from 0, by.
    [[nodiscard]] virtual double bias_correction(std::int64_t step) const = 0;

    /// `rate` is a scalar on the device. This can be recorded and replayed.
    virtual void step(const at::Tensor& rate) = 0;
    /// The occasional work that cannot be recorded, called after every step with their count.
    virtual void maintain(std::int64_t steps_done) = 0;

    [[nodiscard]] virtual State state() const = 0;
};

using OptimiserFactory = std::unique_ptr<Optimiser> (*)(const std::vector<Weights>&);

const std::map<std::string, OptimiserFactory>& optimiser_types();

} // namespace iganet
