#pragma once

#include <map>
#include <string>

#include "iganet/backend/tensor.h"

namespace iganet {

struct Activation {
    at::Tensor (*value)(const at::Tensor& x);
    at::Tensor (*backward)(const at::Tensor& gradient, const at::Tensor& x);
};

const std::map<std::string, Activation>& activations();

} // namespace iganet
