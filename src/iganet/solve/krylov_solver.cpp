#include "iganet/solve/krylov_solver.h"

#include "iganet/solve/linear_system.h"

namespace iganet {

at::Tensor KrylovSolver::correction(const Batch& batch, const at::Tensor& coefficients,
                                    int steps) const {
    return LinearSystem(*this, system->linearise(batch, coefficients)).solve({steps}).x.neg_();
}

at::Tensor KrylovSolver::units(const at::Tensor& coefficients) const {
    return scales ? scales->units(scales->of(coefficients))
                  : coefficients.new_ones({coefficients.size(0), 1});
}

} // namespace iganet
