#pragma once

#include "iganet/backend/tensor.h"

namespace iganet {

/// Replaces square matrices [matrix, row, column], of any sizes, by the Q of their QR
/// factorisations, up to the signs of its columns.
void orthonormalise(std::vector<at::Tensor>& matrices);

} // namespace iganet
