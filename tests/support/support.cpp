#include "support/support.h"

#include <cstdlib>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/check/case_checker.h"
#include "iganet/query/estimator.h"

namespace iganet::test {

std::vector<double> Random::reals(std::int64_t size, double low, double high) {
    std::vector<double> values(size);
    std::ranges::generate(values, [&] { return real(low, high); });
    return values;
}

at::Tensor Random::tensor(at::IntArrayRef shape, double low, double high) {
    return to_tensor(reals(c10::multiply_integers(shape), low, high), shape, at::kDouble);
}

KnotVector Random::knots(int degree, int elements, double low, double high) {
    std::vector<double> knots(degree + 1, low);
    for (int i = 1; i < elements; ++i) {
        const double knot = std::lerp(low, high, (i + real(-0.4, 0.4)) / elements);
        knots.insert(knots.end(), integer(0, 2) == 0 ? integer(1, degree) : 1, knot);
    }
    knots.insert(knots.end(), degree + 1, high);
    return {degree, knots};
}

Scratch::Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "iganet-test-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    path_ = name;
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path Scratch::write(const std::string& name, std::string_view content) const {
    require_writable(path_ / name);
    write_file(path_ / name, content);
    return path_ / name;
}

double textbook_basis(const std::vector<double>& knots, int degree, int index, double t,
                      int order) {
    const double left = knots[index];
    const double right = knots[index + degree + 1];
    if (degree == 0) {
        const bool inside = t == knots.back() ? left < t && t <= right : left <= t && t < right;
        return inside && order == 0 ? 1 : 0;
    }
    double sum = 0;
    if (const double width = knots[index + degree] - left; width > 0) {
        sum += (order > 0 ? degree : t - left) / width *
               textbook_basis(knots, degree - 1, index, t, std::max(order - 1, 0));
    }
    if (const double width = right - knots[index + 1]; width > 0) {
        sum += (order > 0 ? -degree : right - t) / width *
               textbook_basis(knots, degree - 1, index + 1, t, std::max(order - 1, 0));
    }
    return sum;
}

std::shared_ptr<Backend> best_backend() { return open_backend("auto"); }

double mismatch(const at::Tensor& actual, const at::Tensor& expected) {
    REQUIRE(actual.sizes().vec() == expected.sizes().vec());
    return (on_host(actual) - on_host(expected)).abs().max().item<double>() /
           std::max(expected.abs().max().item<double>(), 1e-300);
}

std::string input_error_of(const std::function<void()>& work) {
    try {
        work();
    } catch (const InputError& error) {
        return error.what();
    }
    return "(no error)";
}

State solve_config(const Config& config, int grid, const CaseTable& cases) {
    const CaseTable table = cases.cases > 0 ? cases : screening_cases(config.problem.parameters, 1);
    const Discretisation discretisation(config.problem, best_backend());
    const Solver solver = make_solver(
        make_system(discretisation, CaseChecker(discretisation).check(table).may_be_indefinite),
        table);
    const Batch batch = discretisation.batch(table);
    const PostProcessor post_processor(discretisation, {.grid = grid});
    Estimator::Answers answers =
        Estimator(solver, post_processor.quantities(), 1e-11)(batch, solver.initial_guess(batch));
    REQUIRE(answers.errors.at("error_estimate").max().item<double>() <= 1e-11);
    State rows = post_processor.rows(batch, answers.coefficients, answers.values);
    rows.merge(answers.errors);
    for (auto& [name, tensor] : rows) {
        tensor = on_host(tensor);
    }
    return rows;
}

State solve_config(const std::string& json, int grid) {
    return solve_config(read_config(parse_config(json)), grid);
}

double number_in(const State& rows, const std::string& name) {
    return rows.at(name).item<double>();
}

} // namespace iganet::test
