#include "iganet/model/activation.h"

#include <ATen/ops/gelu.h>
#include <ATen/ops/gelu_backward.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/silu_backward.h>
#include <ATen/ops/threshold_backward.h>

namespace iganet {

const std::map<std::string, Activation>& activations() {
    using Tensor = const at::Tensor&;
    static const std::map<std::string, Activation> table = {
        {"silu",
         {[](Tensor x) { return at::silu(x); },
          [](Tensor g, Tensor x) { return at::silu_backward(g, x); }}},
        {"gelu",
         {[](Tensor x) { return at::gelu(x); },
          [](Tensor g, Tensor x) { return at::gelu_backward(g, x); }}},
        {"tanh",
         {[](Tensor x) { return x.tanh(); },
          [](Tensor g, Tensor x) { return g * (1 - x.tanh().square()); }}},
        {"relu",
         {[](Tensor x) { return x.relu(); },
          [](Tensor g, Tensor x) { return at::threshold_backward(g, x, 0); }}},
        {"sigmoid",
         {[](Tensor x) { return x.sigmoid(); },
          [](Tensor g, Tensor x) { return g * x.sigmoid() * (-x).sigmoid(); }}},
        {"sin", {[](Tensor x) { return x.sin(); }, [](Tensor g, Tensor x) { return g * x.cos(); }}},
    };
    return table;
}

} // namespace iganet
