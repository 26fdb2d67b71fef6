#pragma once

#include "iganet/model/encoding.h"
#include "iganet/operator/lift.h"

namespace iganet {

/// An IgANet: parameters to spline coefficients. The network gives the free coefficients through
/// an encoding; the others are the Dirichlet and initial data.
class Model {
public:
    /// What backward() needs of a prediction.
    struct Tape {
        std::vector<at::Tensor> network;
        at::Tensor amplitude;
    };

    /// `discretisation` is in double precision. `precision` is that of the network's weights and,
    /// in training, of its products.
    Model(const Discretisation& discretisation, const ModelSettings& settings, Precision precision,
          std::uint64_t seed);

    [[nodiscard]] const Discretisation& discretisation() const { return discretisation_; }

    /// Sets the scalings from a few solved cases.
    void fit_scaling(const at::Tensor& parameters, const at::Tensor& solutions) {
        encoding_->fit(parameters, solutions);
    }

    /// Fills the free entries of `lifted`, a Lift's result in any precision, and returns it.
    /// `parameters` is [case, column] in double precision.
    at::Tensor predict(const at::Tensor& parameters, at::Tensor lifted, Tape* tape = nullptr) const;
    /// [case, free coefficient]: the gradient in the network's units, from that of the
    /// coefficients, which it may overwrite.
    [[nodiscard]] at::Tensor scaled_gradient(const Tape& tape, const at::Tensor& gradient) const;
    /// Sets the gradients of the weights from a scaled_gradient().
    void backward(const Tape& tape, const at::Tensor& gradient);

    /// [case, 1]: the Euclidean norm, in `units`, of the free coefficients about the encoding's
    /// offset.
    [[nodiscard]] at::Tensor variation(const at::Tensor& parameters, const at::Tensor& coefficients,
                                       const at::Tensor& units) const;

    [[nodiscard]] std::vector<Weights> weights() const { return network_->weights(); }
    [[nodiscard]] std::int64_t weight_count() const;
    /// Under "model" and "scaling".
    [[nodiscard]] State state() const;

private:
    Discretisation discretisation_;
    Selection free_;
    LinearConstraints linear_constraints_;
    at::ScalarType type_;
    std::unique_ptr<Encoding> encoding_;
    std::unique_ptr<Network> network_;
};

} // namespace iganet
