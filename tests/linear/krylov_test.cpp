#include "support/manufactured.h"

namespace iganet::test::krylov_test {

TEST_CASE("krylov: steps past convergence do no harm in single precision") {
    const Config config = read_config(parse_config(
        with_elements(on_bent_box(2, manufactured("-lap(#) + dx(#)", "sin(3*x)*y")), 6)));
    const Solver solver = make_solver(
        make_system(Discretisation(config.problem, best_backend(), at::kFloat), false), {1});
    const Batch batch = solver.discretisation().batch(CaseTable{1});
    const at::Tensor start = solver.lift()(batch);
    CHECK(mismatch(solver.krylov().correction(batch, start, 100),
                   solver.krylov().correction(batch, start, 15)) < 3e-6);
}

} // namespace iganet::test::krylov_test
