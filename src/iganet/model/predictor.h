#pragma once

#include "iganet/model/model.h"

namespace iganet {

/// A model's answers in a space, as coefficients that hold the data of `lift`.
using Predictor = std::function<at::Tensor(const Batch&, const Lift& lift)>;

/// `asked` is the model's own problem, perhaps with other shapes. If those have other knots, the
/// model sees their interpolants on its own, and its answers are interpolated back. `model` must
/// outlive the predictor.
Predictor predictor_for(const Model& model, const Discretisation& asked);

} // namespace iganet
