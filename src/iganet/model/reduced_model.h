#pragma once

#include "iganet/model/flat_inputs.h"
#include "iganet/model/network.h"
#include "iganet/model/radial_layer.h"
#include "iganet/model/reduced_basis.h"

namespace iganet {

/// Parameters to coefficients by way of a reduced basis. In each field,
///
///     coefficients = offset + amplitude * exp(size) * sum of coordinate * mode
///
/// The offset and the logarithm of the amplitude are linear in the features. The sizes and then the
/// coordinates are the outputs, of a radial layer if there is one, and else of a perceptron.
class ReducedModel {
public:
    /// `discretisation` is in double precision.
    ReducedModel(const Discretisation& discretisation, ModelSettings settings, Precision precision,
                 std::uint64_t seed);

    [[nodiscard]] const Discretisation& discretisation() const { return discretisation_; }
    [[nodiscard]] int fields() const { return count(discretisation_.space().fields()); }
    [[nodiscard]] ReducedBasis& basis() { return basis_; }
    [[nodiscard]] const ReducedBasis& basis() const { return basis_; }

    /// From a few solved cases. It comes first, and once.
    void fit_offsets(const at::Tensor& parameters, const at::Tensor& solutions);
    /// The same from a model of this family on another mesh.
    void take_offsets(const ReducedModel& other) { offsets_ = other.offsets_; }
    /// [case, field].
    [[nodiscard]] at::Tensor field_offsets(const at::Tensor& parameters) const {
        return trend_at(offsets_, inputs_.features()(parameters));
    }
    /// [case, coefficient], or [case, 1] for one field.
    [[nodiscard]] at::Tensor offsets(const at::Tensor& parameters) const;

    /// From the `lengths` [case, field] of solutions less their offsets. It changes what the
    /// outputs mean, so the perceptron goes, and a radial layer must follow.
    void fit_amplitudes(const at::Tensor& parameters, const at::Tensor& lengths);
    /// [case, field].
    [[nodiscard]] at::Tensor amplitudes(const at::Tensor& parameters) const;

    [[nodiscard]] const std::optional<RadialLayer>& radial() const { return radial_; }
    void set_radial(std::optional<RadialLayer> layer) { radial_ = std::move(layer); }

    /// An untrained one, whose own outputs are times `spread` and plus `mean`. It may have outputs
    /// for modes that are yet to come.
    void start_network(const at::Tensor& mean, const at::Tensor& spread);
    /// Null before that.
    [[nodiscard]] Network* network() const { return network_.get(); }
    [[nodiscard]] const at::Tensor& mean() const { return mean_; }
    [[nodiscard]] const at::Tensor& spread() const { return spread_; }
    [[nodiscard]] at::Tensor network_inputs(const at::Tensor& parameters) const;
    [[nodiscard]] at::Tensor network_outputs(const at::Tensor& parameters) const;

    /// All coefficients, the prescribed ones as approximations too.
    [[nodiscard]] at::Tensor decode(const at::Tensor& parameters, const at::Tensor& outputs) const;
    [[nodiscard]] at::Tensor operator()(const at::Tensor& parameters) const;

    /// The same is linear_coordinates() times linear_basis(): [case, vector] and [vector,
    /// coefficient], where the vectors are the modes in use and then the constant of each field.
    [[nodiscard]] at::Tensor linear_coordinates(const at::Tensor& parameters) const;
    [[nodiscard]] at::Tensor linear_basis() const;

    /// The first modes, which an answer is made of.
    [[nodiscard]] std::int64_t used_modes() const;
    /// Those that an answer takes.
    [[nodiscard]] std::int64_t weight_count() const;
    /// Under "model" and "scaling".
    [[nodiscard]] State state() const;
    void load(const State& state);
    /// Whether a state is that of such a model.
    static bool describes(const State& state) { return state.contains("model/modes"); }

private:
    [[nodiscard]] at::Tensor outputs(const at::Tensor& parameters) const {
        return radial_ ? (*radial_)(parameters) : network_outputs(parameters);
    }
    /// The factor of each mode.
    [[nodiscard]] at::Tensor scaled_coordinates(const at::Tensor& parameters,
                                                const at::Tensor& outputs) const;

    Discretisation discretisation_;
    ModelSettings settings_;
    Precision precision_;
    std::uint64_t seed_;
    FlatInputs inputs_;
    ReducedBasis basis_;
    at::Tensor field_of_;   ///< [coefficient]
    at::Tensor offsets_;    ///< [feature and then 1, field]
    at::Tensor amplitudes_; ///< the same
    std::optional<RadialLayer> radial_;
    std::unique_ptr<Network> network_;
    at::Tensor mean_;
    at::Tensor spread_;
};

} // namespace iganet
