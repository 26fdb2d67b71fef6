#pragma once

#include "iganet/model/network.h"
#include "iganet/operator/discretisation.h"

namespace iganet {

/// What stands between a network, whose numbers are of order 1, and cases in any units:
/// free coefficients = offset + amplitude * decode(outputs).
class Encoding {
public:
    /// The last two are [case, free coefficient] or [case, 1].
    struct Coded {
        at::Tensor inputs;
        at::Tensor offset;
        at::Tensor amplitude;
    };

    Encoding() = default;
    Encoding(const Encoding&) = delete;
    Encoding& operator=(const Encoding&) = delete;
    virtual ~Encoding() = default;

    /// Without its options and precision.
    [[nodiscard]] virtual NetworkShape shape() const = 0;
    /// From a few solved cases. Here and below, `parameters` is in double precision.
    virtual void fit(const at::Tensor& parameters, const at::Tensor& solutions) = 0;

    /// The offset and the amplitude have the given type.
    [[nodiscard]] virtual Coded encode(const at::Tensor& parameters, at::ScalarType type) const = 0;
    /// It may overwrite `outputs`.
    [[nodiscard]] virtual at::Tensor decode(const at::Tensor& outputs) const = 0;
    /// From the gradient of what decode() returns to that of the outputs.
    [[nodiscard]] virtual at::Tensor backward(const at::Tensor& gradient) const = 0;

    [[nodiscard]] virtual State state() const = 0;
};

/// A feature for each parameter and each number of a function or a shape, and an output for each
/// free coefficient.
std::unique_ptr<Encoding> make_flat_encoding(const Discretisation& discretisation);

/// Channels over the grid of coefficients. The network corrects the RoughSolution of that version
/// of the input step, and sees it, the functions, the shape, the parameters and the position.
std::unique_ptr<Encoding> make_grid_encoding(const Discretisation& discretisation, int input_step);

} // namespace iganet
