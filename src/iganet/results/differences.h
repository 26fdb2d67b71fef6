#pragma once

#include "iganet/results/outputs.h"

namespace iganet {

/// A quantity against its reference, in some rows of results. The tensors are [case], on the host.
struct Difference {
    std::string name;
    int position = 0; ///< among the quantities
    at::Tensor reference;
    at::Tensor difference;
    /// How much of it the model's errors can account for: its bound or its estimate, and that of
    /// the mesh if known.
    at::Tensor own_error;
};

/// Of the quantities that have a reference.
std::vector<Difference> differences_in(const Problem& problem, const State& rows);

/// A picture of them, with a panel for each quantity.
void write_differences(const std::filesystem::path& path, const OutputContext& context,
                       const Produce& produce);

} // namespace iganet
