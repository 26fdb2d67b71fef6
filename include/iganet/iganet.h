#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

/// The whole interface of the library, in C++17. docs/library.md describes it.
namespace iganet {
#ifdef IGANET_BUILDING_LIBRARY
namespace v1 { // The layers inside have a Model and a Solver of their own.
#else
inline namespace v1 {
#endif

struct Inside;
struct LoadedConfig;
class Service;

#pragma GCC visibility push(default)

/// Such as "0.1.0".
std::string version();

/// Numbers with a shape; the last index runs fastest.
struct Array {
    std::vector<std::int64_t> shape;
    std::vector<double> values;
};

struct Results {
    /// By their names in a results file, with no leading slash: "quantities/heat", "grid/u".
    std::map<std::string, Array> datasets;
    /// For a family of shapes: the files that "shapes/index" counts.
    std::vector<std::string> shape_files;
    std::vector<std::string> warnings;

    /// Throws an InputError that suggests a name if there is no such dataset.
    [[nodiscard]] const Array& operator[](const std::string& name) const;
};

class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The input is at fault. The message names the place and the cause.
class InputError : public Error {
public:
    using Error::Error;
};

/// The input was sound, but the work failed.
class RunError : public Error {
public:
    using Error::Error;
};

/// Some cases missed the tolerance, or could not be checked.
class NotConverged : public RunError {
public:
    NotConverged(const std::string& message, Results results)
        : RunError(message), results_(std::make_shared<const Results>(std::move(results))) {}

    /// Of all cases; "error_estimate" tells which those were.
    [[nodiscard]] const Results& results() const { return *results_; }

private:
    std::shared_ptr<const Results> results_;
};

struct Parameter {
    std::string name;
    /// They are equal for a constant, and both the mean for a function.
    double low = 0;
    double high = 0;
    bool logarithmic = false;
    /// Those of a function's spline; 0 for a number.
    std::int64_t coefficients = 0;
};

/// What one parameter is in the cases of a call.
// NOLINTBEGIN(google-explicit-constructor): they are written as plain values.
struct Values {
    Values() = default;
    /// The same in all cases.
    template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    Values(Number number) : numbers{{}, {static_cast<double>(number)}} {}
    /// One for each case.
    Values(std::vector<double> each)
        : numbers{{static_cast<std::int64_t>(each.size())}, std::move(each)} {}
    Values(std::initializer_list<double> each) : Values(std::vector<double>(each)) {}
    /// For a function: its coefficients, of the shape {cases or 1, Parameter::coefficients}.
    Values(Array coefficients) : numbers(std::move(coefficients)) {}
    /// For a function: a formula in x, y, z and the other parameters.
    Values(std::string text) : formula(std::move(text)) {}
    Values(const char* text) : formula(text) {}

    Array numbers;
    std::optional<std::string> formula;
};
// NOLINTEND(google-explicit-constructor)

/// By the name of the parameter. One that is left out takes the middle of its range.
using Cases = std::map<std::string, Values>;

/// How far to go for each case, and what to return besides its parameters and quantities.
struct Query {
    /// Iterates until the estimated relative error is below this. Without it a Model returns the
    /// network's answer as it is, and a Solver aims at 1e-10.
    std::optional<double> tolerance = {};
    /// False spares a Model the error estimate, unless there is a tolerance.
    bool estimate = true;
    /// The fields at so many equally spaced parametric values a direction.
    int grid = 0;
    /// The fields at these physical points, of the shape {points, coordinates}; time comes last.
    Array points = {};
    /// The knots and coefficients of the geometry and the fields.
    bool spline = false;
    /// Keeps a Solver from integrating an ODE with explicit steps, which a stiff one defeats.
    bool galerkin = false;
    /// Asked between chunks of cases. True ends the call with a RunError.
    std::function<bool()> should_stop = {};
    /// Iterates until the estimated errors of these quantities, in their own units, are below
    /// these.
    std::map<std::string, double> quantity_tolerances = {};
    /// Also estimates the errors of the mesh, from a solve with each element halved.
    bool mesh_error = false;
    /// Only for a Solver: refines the mesh until its relative error is below this, and those of
    /// these quantities below theirs.
    std::optional<double> mesh_tolerance = {};
    std::map<std::string, double> quantity_mesh_tolerances = {};
    /// Adds "gradients/QUANTITY/PARAMETER" for each parameter that has a range: that of the network
    /// or, with a tolerance and for a Solver, that of the solution.
    bool gradient = false;
};

struct Options {
    /// auto, cpu, cuda[:N], hip[:N] or xpu[:N].
    std::string device = "auto";
    /// 0 stands for the cores that the process may use.
    int threads = 0;
    /// Shows the programs' log and progress on standard error.
    bool verbose = false;
};

/// A valid config, with the content of the geometry files that it names.
class Config {
public:
    /// Each of `overrides` is KEY=VALUE, as for --set. The files of `geometry` take the place of
    /// the config's own.
    static Config from_file(const std::filesystem::path& file,
                            const std::vector<std::string>& overrides = {},
                            const std::vector<std::string>& geometry = {});
    /// Paths in `json` are relative to the current directory.
    static Config from_json(const std::string& json, const std::vector<std::string>& overrides = {},
                            const std::vector<std::string>& geometry = {});

    [[nodiscard]] std::vector<Parameter> parameters() const;

private:
    friend struct Inside;
    Config() = default;
    std::shared_ptr<const LoadedConfig> loaded_;
};

struct Schedule {
    /// Either replaces both limits of the config.
    std::optional<std::int64_t> steps = {};
    std::optional<double> max_seconds = {};
    std::optional<std::int64_t> seed = {};
    /// Goes on with the run in the folder, if there is one. Else a checkpoint there is an error.
    bool resume = false;
    /// Asked between steps. True ends the run with a checkpoint, and so does an exception, which
    /// train() then passes on.
    std::function<bool()> should_stop = {};
};

struct Training {
    /// By Schedule::should_stop, so that it can be resumed.
    bool stopped = false;
    /// Whether the config has a training.target_error that was not reached.
    bool missed_target = false;
    std::int64_t steps = 0;
    double seconds = 0;
    /// On unseen cases.
    double mean_error = 0;
    double max_error = 0;
    std::vector<std::string> warnings;
};

/// Writes into `folder` what iganet-train does.
Training train(const Config& config, const std::filesystem::path& folder,
               const Schedule& schedule = {}, const Options& options = {});

/// A trained network. It keeps its kernels between calls. Copies share them, and calls from several
/// threads take turns.
class Model {
public:
    /// `checkpoint` is a checkpoint.h5, or the folder of a run.
    explicit Model(const std::filesystem::path& checkpoint, const Options& options = {});

    /// For a model of a family of shapes: one that answers all cases on each of these files.
    [[nodiscard]] Model with_geometry(const std::vector<std::string>& files) const;

    [[nodiscard]] std::vector<Parameter> parameters() const;
    [[nodiscard]] Results predict(const Cases& cases = {}, const Query& query = {}) const;
    /// In the order of the config.
    [[nodiscard]] std::vector<std::string> quantity_names() const;
    /// The quantities straight from the parameters, in microseconds. `parameters` is [case,
    /// parameter that has a range]; `values` and `bounds`, which may be null, are [case, quantity].
    /// Returns false if a parameter is outside its range: it is then held at the nearer end, with
    /// NaN as bounds.
    bool quantities(std::int64_t cases, const double* parameters, double* values,
                    double* bounds = nullptr) const;
    /// The same for their derivatives [case, quantity, parameter that has a range].
    bool jacobian(std::int64_t cases, const double* parameters, double* derivatives) const;

private:
    Model() = default;
    std::shared_ptr<Service> service_;
};

/// The classical solver, which needs no training. It is shared and kept as a Model is.
class Solver {
public:
    explicit Solver(const Config& config, const Options& options = {});

    [[nodiscard]] std::vector<Parameter> parameters() const;
    [[nodiscard]] Results solve(const Cases& cases = {}, const Query& query = {}) const;

private:
    std::shared_ptr<Service> service_;
};

#pragma GCC visibility pop

} // namespace v1
} // namespace iganet
