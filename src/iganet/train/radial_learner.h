#pragma once

#include "iganet/operator/space_change.h"
#include "iganet/train/case_store.h"
#include "iganet/train/known_cases.h"
#include "iganet/train/snapshots.h"

namespace iganet {

/// What the rounds of a RadialLearner may still take.
struct Allowance {
    double seconds = HUGE_VAL;
    std::int64_t steps = INT64_MAX;
    std::int64_t cases = INT64_MAX; ///< solved ones in the store
    std::int64_t cases_in_a_step = 1;
    /// About how long the whole run is. It is known without a clock, and sets the effort of a fit.
    double run_seconds = 1;
};

/// Fills a store of solved cases in rounds. Each starts its solves from the model, lets residuals
/// choose among new cases, and ends by fitting the basis and the radial layer to the whole store.
class RadialLearner {
public:
    /// `snapshots` must outlive it. One that does not `interpolate` only finds the basis, and
    /// leaves an untrained perceptron. The seconds are a first guess.
    RadialLearner(Snapshots& snapshots, std::uint64_t seed, bool interpolates,
                  double seconds_per_case);

    /// Before the first round: the first cases of the design, and then perhaps others, or a learner
    /// on a coarser mesh that has begun with the same ones. Then comes fit().
    void add_pilot(const SolvedCases& pilot);
    void add(const KnownCases& cases);
    void add_coarse(const RadialLearner& coarse, const SpaceChange& change);
    void fit(const Allowance& allowance);

    [[nodiscard]] bool is_in_round() const { return round_size_ > 0; }
    /// The solved cases after a further round; 0 if none is worthwhile.
    [[nodiscard]] std::int64_t next_size(const Allowance& allowance) const;
    /// Solves some cases of a round, which it may begin and end. Without one at hand, there must be
    /// a next_size().
    Snapshots::Solved step(const Allowance& allowance);

    [[nodiscard]] const CaseStore& store() const { return store_; }
    /// As Snapshots::targets() has it.
    [[nodiscard]] bool is_normalised() const { return is_normalised_; }
    /// That of the last fit in unseen cases, as its own last cases show it.
    [[nodiscard]] double error() const { return error_; }
    /// Whether twice the cases have gained so little that a network is likely to do better.
    [[nodiscard]] bool is_slow() const;
    /// Whether the error is at the level of rounding.
    [[nodiscard]] bool is_converged() const;
    [[nodiscard]] double seconds_per_case() const { return seconds_per_case_; }
    /// The most modes that the memory holds.
    [[nodiscard]] std::int64_t most_modes() const { return most_modes_; }

    [[nodiscard]] State state() const;
    /// From a state that has its own under "replay".
    void load(const State& state);

private:
    [[nodiscard]] std::int64_t affordable_size(const Allowance& allowance) const;
    [[nodiscard]] double seconds_to_fit(std::int64_t solved) const;
    /// Those of the first `size` rows that are waiting, or whose accuracy would show in this error.
    [[nodiscard]] at::Tensor open_rows(std::int64_t size, double error) const;
    /// That of a fit to so many cases, if the gains go on.
    [[nodiscard]] double expected_error(std::int64_t solved) const;
    void begin_round(const Allowance& allowance);
    /// The coordinates of all cases: on the fine mesh, or else coarse ones plus the interpolated
    /// difference, whose error is the second result. The coarse ones are dropped once they no
    /// longer help.
    [[nodiscard]] std::pair<at::Tensor, double> best_coordinates();
    void tune(const at::Tensor& coordinates, const Allowance& allowance);
    /// Sets the radial layer, and returns its error.
    double interpolate(const at::Tensor& coordinates);

    Snapshots* snapshots_;
    std::uint64_t seed_;
    bool interpolates_;
    std::int64_t most_modes_;
    CaseStore store_;
    ParameterMap map_;
    bool is_normalised_ = true;
    std::int64_t drawn_ = 0;  ///< of the design
    std::int64_t tuned_ = 0;  ///< the cases that the map was tuned on
    std::int64_t fitted_ = 0; ///< the solved cases of the last fit
    double error_ = 1;
    double coarse_error_ = 0; ///< the part of it that no solve on the fine mesh removes
    double tail_ = 1;         ///< the largest miss behind it, over it
    double gain_ = 0;         ///< from twice the cases; 0 if not known
    double accuracy_ = 1;     ///< of the latest solves
    std::int64_t round_size_ = 0;
    double round_error_ = 0; ///< expected
    double seconds_per_case_;
    double timed_cases_ = 0; ///< behind that figure
    double seconds_to_tune_ = 0;
    double seconds_to_interpolate_ = 0;
};

} // namespace iganet
