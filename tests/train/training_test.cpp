#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/train/loss.h"
#include "iganet/train/trainer.h"
#include "support/pretend_backend.h"

namespace iganet::test::training_test {
namespace {

/// One family in any units: `size`, `start`, `k` and `base` are the unit of length, the position of
/// the plate, the conductivity and the temperature of its wall, and `rise` that of its variation.
Config plate(const std::string& units, const std::string& training = "",
             const std::string& more_parameters = "") {
    return read_config(
        parse_config(
            fmt::format(R"json({{"parameters": {{"a": [1, 2], "c": [0.3, 0.7]{}}}, "define": {{{}}},
        "geometry": {{"box": [["start", "start + a*size"], [0, "size"]]}}, "space": {{"degree": 2, "elements": 6}},
        "pde": {{"type": "poisson", "diffusion": "k", "source": "10*rise*k/size^2*exp(-4*((x - start)/size - c)^2)"}},
        "boundary": [{{"sides": ["u0", "v0"], "dirichlet": "base"}}],
        "model": {{"width": 32}}, "training": {{"steps": 400, "batch": 32{}}}}})json",
                        more_parameters, units, training)),
        Constants::folded);
}

constexpr const char* unit = R"("size": 1, "start": 0, "k": 1, "base": 0, "rise": 1)";

std::unique_ptr<Trainer> trained(const Config& config, std::int64_t until = INT64_MAX,
                                 const State* saved = nullptr) {
    auto trainer = std::make_unique<Trainer>(Discretisation(config.problem, best_backend()),
                                             config.model, config.training, saved);
    while (trainer->step() < until && !trainer->finished(false)) {
        trainer->advance(until);
    }
    return trainer;
}

/// Relative to how much each solution varies, so that no offset flatters it.
double error_in_variation(const Trainer& trainer) {
    const at::Tensor& solutions = trainer.validation_cases().solutions();
    return (length(trainer.validation_cases().predictions(trainer.model()) - solutions) /
            length(solutions - solutions.mean(1, true)))
        .mean()
        .item<double>();
}

bool same_weights(const Trainer& a, const Trainer& b) {
    const State other = b.model().state();
    return std::ranges::all_of(a.model().state(), [&](const auto& entry) {
        return entry.second.equal(other.at(entry.first));
    });
}

} // namespace

TEST_CASE("training: the classic losses have their gradient, and are least near the solution") {
    const std::string name = GENERATE("energy", "collocation");
    const Config config = read_config(
        parse_config(R"json({"geometry": {"box": [[0, 1], [0, 1]], "map": ["x + 0.2*y^2", "y"]},
        "space": {"elements": 6}, "pde": {"fields": {"u": "scalar"}, "equations": ["-div((1 + x)*grad(u)) + u^3 = 4*y"]},
        "boundary": [{"sides": ["u0", "v0", "v1"], "dirichlet": "x*y"}, {"sides": "u1", "robin": {"alpha": 2, "value": 1}}]})json"));
    const Solver solver =
        make_solver(make_system(Discretisation(config.problem, best_backend()), true), {1});
    const Batch batch = solver.discretisation().batch(CaseTable{1});
    const at::Tensor solution =
        solver.solve(batch, solver.initial_guess(batch), 1e-10).coefficients;
    const Selection free = free_coefficients(solver.discretisation());
    at::Tensor away;
    free.add(away, solution.size(1), Random(1).tensor({1, free.size()}).to(solution.options()));
    const Loss loss = loss_types().at(name).make(solver.krylov(), {1}, false);
    const auto value = [&](double share) {
        return loss(batch, solution + share * away, 1).value.item<double>();
    };
    CHECK_THAT((loss(batch, solution + 0.1 * away, 1).gradient * away).sum().item<double>(),
               WithinRel((value(0.1 + 1e-5) - value(0.1 - 1e-5)) / 2e-5, 1e-10));
    CHECK(value(0) < std::min(value(0.03), value(-0.03)));
}

TEST_CASE("training: a U-Net learns a flow with an inlet") {
    const auto trainer = trained(read_config(parse_config(R"json({"parameters": {"Re": [5, 40]},
        "geometry": {"box": [[0, 1], [0, 1]], "map": ["x + 0.2*y", "y"]}, "space": {"degree": 2, "elements": 4},
        "pde": {"type": "navier_stokes", "viscosity": "1/Re"},
        "boundary": [{"sides": ["north", "south"], "dirichlet": 0}, {"sides": "west", "dirichlet": ["4*y*(1 - y)", 0]}],
        "model": {"type": "unet", "width": 8}, "training": {"steps": 150, "batch": 8, "validation_cases": 8}})json")));
    CHECK(trainer->validate().mean < 1e-1);
}

TEST_CASE("training: every optimiser and loss learns, in each precision") {
    const std::string optimiser = GENERATE(from_range(keys_of(optimiser_types())));
    const std::string loss = GENERATE(from_range(keys_of(loss_types())));
    const std::string precision =
        optimiser == "lbfgs" || (optimiser == "soap") == (loss == "energy") ? "float64" : "float32";
    CAPTURE(optimiser, loss, precision);
    const auto trainer =
        trained(plate(unit, fmt::format(R"(, "optimizer": "{}", "loss": "{}", "precision": "{}")",
                                        optimiser, loss, precision)));
    // Collocation has a solution of its own, which on this mesh is some percent away.
    CHECK(trainer->validate().mean <
          (loss == "collocation" ? 5e-2 : (optimiser == "soap" ? 5e-4 : 5e-3)));
}

TEST_CASE("training: reduced precisions learn, and leave the fixed point where it is") {
    const Precision precision = GENERATE(Precision::tf32, Precision::bf16);
    std::shared_ptr<Backend> backend = best_backend();
    if (std::ranges::count(backend->precisions(), precision) == 0) {
        backend = std::make_shared<PretendBackend>();
    }
    const Config config = plate(unit, fmt::format(R"(, "precision": "{}")", name_of(precision)));
    const Discretisation discretisation(config.problem, backend);
    Trainer trainer(discretisation, config.model, config.training);
    while (!trainer.finished(false)) {
        trainer.advance(INT64_MAX);
    }
    CHECK(trainer.status().residual_type == at::kFloat);
    CHECK(trainer.validate().mean < 9e-4);

    const SolvedCases& cases = trainer.validation_cases();
    const KrylovSolver rough = make_krylov_solver(
        make_system(discretisation.variant(at::kFloat, config.problem.resolution.quadrature),
                    false),
        cases.table(), precision);
    const Batch batch = rough.discretisation().batch(cases.table());
    const at::Tensor coefficients = rough.system->lift()(batch);
    for (int round = 0; round < 6; ++round) {
        coefficients.add_(rough.correction(batch, coefficients, 2));
    }
    CHECK(mismatch(coefficients, cases.solutions()) < 3e-6);
}

TEST_CASE("training: any units and any offset train as well as the unit problem") {
    const auto reference = trained(plate(unit));
    CHECK(reference->status().residual_type == at::kFloat);
    const auto [units, parameter] = GENERATE(table<std::string, std::string>({
        {R"("size": 1e-3, "start": 0, "k": 2e11, "base": 0, "rise": 1e-9)", ""},
        {R"("size": 1e-9, "start": 0, "k": 1e-20, "base": 0, "rise": 1e-25)", ""},
        {R"("size": 1e4, "start": 0, "k": 1e15, "base": 0, "rise": 1e22)", ""},
        {R"("size": 1, "start": 0, "k": 1, "base": 300, "rise": 0.01)", ""},
        {R"("size": 0.01, "start": 5000, "k": 1, "base": 0, "rise": 1)", ""},
        {R"("size": 1, "start": 0, "k": 1, "rise": 0.1)", R"(, "base": [280, 320])"},
        {R"("size": 1, "start": 0, "k": 1, "base": 0)",
         R"(, "rise": {"range": [1e-4, 1e4], "scale": "log"})"},
        {R"("size": 1, "start": 0, "k": 1, "base": 0, "rise": "1/g")", R"(, "g": [0.1, 100])"},
    }));
    CAPTURE(units, parameter);
    CHECK(error_in_variation(*trained(plate(units, "", parameter))) <
          (parameter.empty() ? 2 : 5) * error_in_variation(*reference));
}

TEST_CASE("training: a solution that is zero or constant is learnt exactly") {
    const std::string base = GENERATE("0", "300");
    const auto trainer =
        trained(plate(R"("size": 1, "start": 0, "k": 1, "rise": 0, "base": )" + base), 50);
    CHECK(trainer->validate().max < 1e-10);
}

TEST_CASE("training: a seed gives the same bits, with or without an interruption") {
    const Config config = plate(unit);
    const auto whole = trained(config, 200);
    const State saved = trained(config, 97)->state();
    CHECK(same_weights(*whole, *trained(config, 200, &saved)));
    CHECK_FALSE(same_weights(*whole, *trained(plate(unit, R"(, "seed": 1)"), 200)));
}

TEST_CASE("training: strong flow gets more correction steps, and trains") {
    const auto trainer =
        trained(read_config(parse_config(R"({"parameters": {"speed": [20, 60], "turn": [0, 1]},
        "geometry": {"box": [[0, 1], [0, 1]]}, "space": {"degree": 2, "elements": 12},
        "pde": {"type": "poisson", "velocity": ["speed", "speed*turn"], "source": 1}, "solver": {"type": "iterative"},
        "boundary": [{"sides": ["u0", "v0"], "dirichlet": 0}], "model": {"width": 32}, "training": {"steps": 400, "batch": 32}})")));
    CHECK(trainer->status().correction_steps > 1);
    CHECK(trainer->validate().mean < 8e-4);
}

TEST_CASE("training: a slender beam takes references, trains, and resumes to the same bits") {
    const Config config =
        read_config(parse_config(R"({"parameters": {"L": [0.9, 1.1], "nu": [0.2, 0.45]},
        "geometry": {"box": [[0, "L"], [0, 0.05]]}, "space": {"elements": [8, 4]},
        "pde": {"type": "elasticity", "young": 2e11, "poisson_ratio": "nu"},
        "boundary": [{"sides": "west", "dirichlet": 0}, {"sides": "north", "neumann": [0, -1e5]}],
        "model": {"width": 32}, "training": {"steps": 300, "batch": 32, "validation_cases": 32, "seed": 1}})"));
    const auto whole = trained(config);
    CHECK(whole->status().preconditioner == "references");
    CHECK(whole->validate().mean < 2e-3);
    const State saved = trained(config, 170)->state();
    CHECK(same_weights(*whole, *trained(config, 300, &saved)));
}

TEST_CASE("training: an error at the level of rounding asks for no more correction steps") {
    const auto trainer = trained(plate(R"("size": 1, "start": 0, "k": 1, "rise": 0, "base": 300)",
                                       R"(, "precision": "float32")"),
                                 90);
    CHECK(trainer->status().correction_steps <= 3);
}

TEST_CASE("training: a dispersive reactor is right at its corners, and its estimates are honest") {
    const Config config = read_config(
        parse_config(R"({"parameters": {"L": [0.5, 2], "v": [0.001, 0.01], "feed": [1e-6, 1e-5],
            "D": {"range": [2e-4, 5e-3], "scale": "log"}, "rate": {"range": [1e-4, 2e-2], "scale": "log"}},
        "geometry": {"box": [[0, "L"]]}, "space": {"elements": 32},
        "pde": {"type": "poisson", "diffusion": "D", "velocity": "v", "reaction": "rate"},
        "boundary": [{"sides": ["u0"], "robin": {"alpha": "v", "value": "v*feed"}}],
        "model": {"width": 48}, "training": {"steps": 800, "batch": 128}})"));
    const auto trainer = trained(config);
    const Solver& solver = trainer->solver();
    const SolvedCases cases(solver, CaseChecker(solver.discretisation()),
                            screening_cases(config.problem.parameters, 500));
    const at::Tensor errors = cases.errors(cases.predictions(trainer->model()));
    const SolveResult result =
        solver.solve(cases.batch(), cases.predictions(trainer->model()), HUGE_VAL);
    CHECK(result.error_estimate.max().item<double>() < 0.05);
    const at::Tensor ratio = on_host(solver.error_of_rise(cases.batch(), result)) / errors;
    CHECK(ratio.min().item<double>() > 0.8);
    CHECK(ratio.max().item<double>() < 1.25);
}

TEST_CASE("training: a loss that is not finite ends the run, with the step and the cause") {
    CHECK_THROWS_WITH(trained(plate(unit, R"(, "learning_rate": 1e30)")),
                      ContainsSubstring("at step") && ContainsSubstring("diverged"));
    // No check before training meets so narrow a gap.
    const Config gap = plate(
        R"json("size": 1, "start": 0, "k": 1, "base": 0, "rise": "sqrt(abs(a - 1.6785) - 1e-4)")json");
    CHECK_THROWS_WITH(trained(gap), ContainsSubstring("at step") &&
                                        ContainsSubstring("pde.source") &&
                                        ContainsSubstring("a = 1.678"));
}

TEST_CASE("schedule: the rate reaches zero when the steps or the time run out") {
    const Schedule schedule({.steps = 1000, .max_seconds = 10});
    CHECK(schedule.rate(0, 0) < schedule.rate(30, 0));
    CHECK(schedule.rate(999, 1) > 0);
    CHECK(schedule.rate(1000, 1) == 0);
    CHECK(schedule.rate(100, 10) == 0);
    CHECK(schedule.progress(100, 5) == 0.5);
}

} // namespace iganet::test::training_test
