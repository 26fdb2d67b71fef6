#pragma once

#include "iganet/model/model.h"
#include "iganet/train/loss.h"
#include "iganet/train/optimiser.h"
#include "iganet/train/weight_shares.h"

namespace iganet {

/// Takes a model one step down its loss. Each rank brings its share of the batch, and updates its
/// share of the weights.
class Stepper {
public:
    /// `model` must outlive the stepper.
    Stepper(Model& model, const std::string& optimiser, const Exchange& exchange);
    Stepper(const Stepper&) = delete;
    Stepper& operator=(const Stepper&) = delete;
    ~Stepper() = default;

    struct Plan {
        SystemPtr system; ///< that of the loss
        Loss loss;
        int correction_steps = 1;
        double gain = 1;
        int batch = 0;                  ///< of all ranks together
        std::int64_t cases_at_once = 0; ///< in the network
    };
    /// Comes before the first step, and again after any change to the plan.
    void prepare(Plan plan);

    /// `input` holds this rank's cases [case, column] and then the rate. Returns the sum of their
    /// losses, and how many of them had to be left out for not being finite; the next step
    /// overwrites both. On one rank it does not wait for the device.
    const at::Tensor& step(const at::Tensor& input, std::int64_t steps_done);

    [[nodiscard]] const Optimiser& optimiser() const { return *optimiser_; }
    /// That of the optimiser, the same for any number of ranks. All ranks must ask together.
    [[nodiscard]] State state() const;
    /// From a state() of the right shapes.
    void load(const State& saved) const;

private:
    /// Sets the gradients of the weights for some cases, and gives the two numbers of step().
    void differentiate(const at::Tensor& parameters, const at::Tensor& output) const;
    /// The same for all of this rank's cases, in as many pieces as the memory asks for.
    void differentiate_input() const;
    [[nodiscard]] std::function<void()> make_step() const;
    [[nodiscard]] std::function<void()> make_search() const;

    Model* model_;
    Exchange exchange_;
    bool searches_;
    std::optional<WeightShares> shares_; ///< none where each rank updates all weights
    std::unique_ptr<Optimiser> optimiser_;
    Plan plan_;
    at::Tensor input_;
    at::Tensor output_;
    std::function<void()> step_;
};

} // namespace iganet
