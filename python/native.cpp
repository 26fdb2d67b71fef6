// iganet.h as it is, for the package in python/iganet, which prepares the arguments.

#include <array>
#include <chrono>
#include <variant>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "iganet/iganet.h"

namespace nb = nanobind;

namespace {

using Numbers = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;
using GivenCases = std::map<std::string, std::variant<std::string, Numbers>>;
using ByName = std::map<std::string, double>;
using Released = nb::call_guard<nb::gil_scoped_release>;

iganet::Array array_of(const Numbers& numbers) {
    return {{numbers.shape_ptr(), numbers.shape_ptr() + numbers.ndim()},
            {numbers.data(), numbers.data() + numbers.size()}};
}

/// Takes over the numbers, with no copy.
nb::object numpy_array_of(iganet::Array array) {
    auto* values = new std::vector<double>(std::move(array.values));
    const nb::capsule owner(
        values, [](void* owned) noexcept { delete static_cast<std::vector<double>*>(owned); });
    const std::vector<std::size_t> shape(array.shape.begin(), array.shape.end());
    return nb::ndarray<nb::numpy, double>(values->data(), shape.size(), shape.data(), owner).cast();
}

/// The numbers of a contiguous array of doubles. An ndarray takes longer to convert than a case to
/// answer.
class Buffer {
public:
    explicit Buffer(nb::handle array, int flags = PyBUF_WRITABLE) {
        if (PyObject_GetBuffer(array.ptr(), &view_, flags) != 0) {
            throw nb::python_error();
        }
    }
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() { PyBuffer_Release(&view_); }

    [[nodiscard]] double* data() const { return static_cast<double*>(view_.buf); }

private:
    Py_buffer view_{};
};

/// File names, and so messages, need not be UTF-8.
nb::object text_of(const std::string& bytes) {
    return nb::steal(PyUnicode_DecodeFSDefaultAndSize(bytes.data(), std::ssize(bytes)));
}

nb::list texts_of(const std::vector<std::string>& all) {
    nb::list texts;
    for (const std::string& bytes : all) {
        texts.append(text_of(bytes));
    }
    return texts;
}

/// Runs Python's signal handlers, and throws what they raise. It does so only now and then, as it
/// may have to wait for the GIL.
std::function<bool()> signal_check() {
    return [last = std::chrono::steady_clock::now()]() mutable {
        if (const auto now = std::chrono::steady_clock::now();
            now - last > std::chrono::milliseconds(100)) {
            last = now;
            const nb::gil_scoped_acquire gil;
            if (PyErr_CheckSignals() != 0) {
                throw nb::python_error();
            }
        }
        return false;
    };
}

/// The datasets, the shape files, the warnings, and the message about any cases that missed.
template <class Source, auto Answer>
nb::tuple answer(const Source& source, const GivenCases& given, std::optional<double> tolerance,
                 bool estimate, int grid, const std::optional<Numbers>& points, bool spline,
                 bool galerkin, const ByName& quantity_tolerances, bool mesh_error,
                 std::optional<double> mesh_tolerance, const ByName& quantity_mesh_tolerances,
                 bool gradient) {
    iganet::Cases cases;
    for (const auto& [name, values] : given) {
        const auto* formula = std::get_if<std::string>(&values);
        cases[name] = formula != nullptr ? iganet::Values(*formula)
                                         : iganet::Values(array_of(std::get<Numbers>(values)));
    }
    const iganet::Query query{.tolerance = tolerance,
                              .estimate = estimate,
                              .grid = grid,
                              .points = points ? array_of(*points) : iganet::Array(),
                              .spline = spline,
                              .galerkin = galerkin,
                              .should_stop = signal_check(),
                              .quantity_tolerances = quantity_tolerances,
                              .mesh_error = mesh_error,
                              .mesh_tolerance = mesh_tolerance,
                              .quantity_mesh_tolerances = quantity_mesh_tolerances,
                              .gradient = gradient};
    iganet::Results results;
    std::string misses;
    try {
        const nb::gil_scoped_release released;
        results = (source.*Answer)(cases, query);
    } catch (const iganet::NotConverged& error) {
        results = error.results();
        misses = error.what();
    }
    const nb::dict datasets;
    for (auto& [name, array] : results.datasets) {
        datasets[name.c_str()] = numpy_array_of(std::move(array));
    }
    return nb::make_tuple(datasets, texts_of(results.shape_files), texts_of(results.warnings),
                          text_of(misses));
}

template <class Source> nb::list parameters_of(const Source& source) {
    nb::list all;
    for (const auto& [name, low, high, logarithmic, coefficients] : source.parameters()) {
        all.append(nb::make_tuple(name, low, high, logarithmic, coefficients));
    }
    return all;
}

nb::tuple train(const iganet::Config& config, const std::filesystem::path& folder,
                std::optional<std::int64_t> steps, std::optional<double> max_seconds,
                std::optional<std::int64_t> seed, bool resume, const iganet::Options& options) {
    iganet::Training done;
    {
        const nb::gil_scoped_release released;
        done = iganet::train(config, folder, {steps, max_seconds, seed, resume, signal_check()},
                             options);
    }
    return nb::make_tuple(done.steps, done.seconds, done.mean_error, done.max_error,
                          done.missed_target, texts_of(done.warnings));
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
    const auto raise = [](const char* type, const std::exception& error) {
        PyErr_SetObject(nb::getattr(nb::module_::import_("iganet._errors"), type).ptr(),
                        text_of(error.what()).ptr());
    };
    try {
        std::rethrow_exception(thrown);
    } catch (const iganet::InputError& error) {
        raise("InputError", error);
    } catch (const iganet::RunError& error) {
        raise("RunError", error);
    }
}

} // namespace

NB_MODULE(_native, module) { // NOLINT(performance-unnecessary-value-param)
    using iganet::Config, iganet::Model, iganet::Options, iganet::Solver;
    // Objects that a host keeps to its end are no fault.
    nb::set_leak_warnings(false);
    nb::register_exception_translator(translate);
    module.def("version", &iganet::version);
    nb::class_<Options>(module, "Options").def(nb::init<std::string, int, bool>());
    nb::class_<Config>(module, "Config")
        .def_static("from_file", &Config::from_file, Released())
        .def_static("from_json", &Config::from_json, Released());
    const auto any = nb::arg();
    const auto maybe = nb::arg().none();
    module.def("train", train, any, any, maybe, maybe, maybe, any, any);
    nb::class_<Model>(module, "Model")
        .def(nb::init<const std::filesystem::path&, const Options&>(), Released())
        .def("with_geometry", &Model::with_geometry, Released())
        .def("quantity_names", &Model::quantity_names)
        .def("quantities",
             [](const Model& model, std::int64_t cases, nb::handle parameters, nb::handle values,
                nb::handle bounds) {
                 const std::array<Buffer, 3> arrays = {Buffer(parameters, PyBUF_SIMPLE),
                                                       Buffer(values), Buffer(bounds)};
                 const nb::gil_scoped_release released;
                 return model.quantities(cases, arrays[0].data(), arrays[1].data(),
                                         arrays[2].data());
             })
        .def("jacobian",
             [](const Model& model, std::int64_t cases, nb::handle parameters,
                nb::handle derivatives) {
                 const std::array<Buffer, 2> arrays = {Buffer(parameters, PyBUF_SIMPLE),
                                                       Buffer(derivatives)};
                 const nb::gil_scoped_release released;
                 return model.jacobian(cases, arrays[0].data(), arrays[1].data());
             })
        .def("parameters", parameters_of<Model>)
        .def("answer", answer<Model, &Model::predict>, any, maybe, any, any, maybe, any, any, any,
             any, maybe, any, any);
    nb::class_<Solver>(module, "Solver")
        .def(nb::init<const Config&, const Options&>(), Released())
        .def("parameters", parameters_of<Solver>)
        .def("answer", answer<Solver, &Solver::solve>, any, maybe, any, any, maybe, any, any, any,
             any, maybe, any, any);
}
