#pragma once

#include "iganet/model/network.h"
#include "iganet/model/scaling.h"
#include "iganet/operator/lift.h"

namespace iganet {

/// An IgANet: parameters to spline coefficients. The network gives the free coefficients through
/// the scalings; the others are the Dirichlet data.
class Model {
public:
    /// What backward() needs of a prediction.
    struct Tape {
        std::vector<at::Tensor> network;
        at::Tensor amplitude;
    };

    /// `precision` is that of the network's weights and, in training, of its products.
    Model(const Discretisation& discretisation, const ModelSettings& settings, Precision precision,
          std::uint64_t seed);

    /// Sets the output scaling from a few solved cases.
    void fit_scaling(const at::Tensor& parameters, const at::Tensor& solutions);

    /// Fills the free entries of `lifted`, a Lift's result in any precision, and returns it.
    /// `parameters` is [case, parameter] in double precision.
    at::Tensor predict(const at::Tensor& parameters, at::Tensor lifted, Tape* tape = nullptr) const;
    /// Sets the gradients of the weights from that of the coefficients.
    void backward(const Tape& tape, const at::Tensor& gradient);

    /// [case, 1]: the Euclidean norm of the free coefficients about the scaling's offset.
    [[nodiscard]] at::Tensor variation(const at::Tensor& parameters,
                                       const at::Tensor& coefficients) const;

    [[nodiscard]] std::vector<Weights> weights() const { return network_->weights(); }
    [[nodiscard]] std::int64_t weight_count() const;
    /// Under "model" and "scaling".
    [[nodiscard]] State state() const;

private:
    Selection free_;
    InputScaling inputs_;
    OutputScaling outputs_;
    at::ScalarType type_;
    std::unique_ptr<Network> network_;
};

} // namespace iganet
