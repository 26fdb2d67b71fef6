#include "iganet/physics/builtin.h"

namespace iganet {

const std::vector<BuiltinPde>& builtin_pdes() {
    using enum BuiltinPde::Shape;
    static const std::vector<BuiltinPde> pdes = {
        {.type = "poisson",
         .fields = {{"u"}},
         .equations = {"-div(diffusion*grad(u)) + dot(velocity, grad(u)) + reaction*u = source"},
         .coefficients = {{"diffusion", positive_scalar_or_matrix, 1},
                          {"velocity", vector, 0},
                          {"reaction", scalar, 0},
                          {"source", scalar, 0}}},
    };
    return pdes;
}

} // namespace iganet
