#include "iganet/exports/formats.h"

#include <fmt/ranges.h>

#include "iganet/formula/pipeline_source.h"
#include "iganet/results/post_processor.h"

namespace iganet {
namespace {

bool is_ascii_alphanumeric(char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

class CWriter {
public:
    CWriter(const ExportedModel& model, const std::string& prefix)
        : model_(&model), prefix_(prefix), macro_(prefix),
          type_(model.single_precision ? "float" : "double"),
          suffix_(model.single_precision ? "_f" : ""),
          pipelines_(PipelineSource::Dialect::c99, model.single_precision) {
        std::ranges::transform(macro_, macro_.begin(), [](char c) {
            return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
        });
        pipelines_.add("run_quantities", model.quantities);
    }

    void add_lists() {
        std::vector<std::string> names;
        std::vector<std::string> ranges;
        header_ += "/* The parameters, in the units of the config:\n";
        for (const Parameter& parameter : model_->parameters) {
            header_ += fmt::format(" *   [{}] {}, from {} to {}\n", names.size(),
                                   c_string(parameter.name), parameter.low, parameter.high);
            names.push_back(c_string(parameter.name));
            ranges.push_back(fmt::format("{{{:.17g}, {:.17g}}}", parameter.low, parameter.high));
        }
        header_ += fmt::format(" */\n#define {}_PARAMETERS {}\n", macro_, names.size());
        add_array(
            fmt::format("const char* const {}_parameter_names[{}_PARAMETERS]", prefix_, macro_),
            names);
        add_array(fmt::format("const double {}_ranges[{}_PARAMETERS][2]", prefix_, macro_), ranges);
    }

    void add_quantities() {
        const QuantityOutputs layout{count(model_->names)};
        std::vector<std::string> names;
        header_ += "\n/* The quantities:\n";
        for (const std::string& name : model_->names) {
            header_ += fmt::format(" *   [{}] {}\n", names.size(), c_string(name));
            names.push_back(c_string(name));
        }
        header_ += fmt::format(" */\n#define {}_QUANTITIES {}\n", macro_, names.size());
        add_array(
            fmt::format("const char* const {}_quantity_names[{}_QUANTITIES]", prefix_, macro_),
            names);

        pipelines_.add("run_jacobian", model_->jacobian);
        const int derivatives = layout.quantities * count(model_->parameters);
        const auto add_both = [&](const char* type, const char* suffix) {
            add_function(
                fmt::format("predict{1}(const {0}* parameters, {0}* quantities, {0}* bounds)", type,
                            suffix),
                run("run_quantities", layout.is_inside()) +
                    copy(type, "quantities", 0, layout.quantities) + "    if (bounds)\n    " +
                    copy(type, "bounds", layout.first_bound(), layout.quantities),
                layout.is_inside());
            add_function(
                fmt::format("jacobian{1}(const {0}* parameters, {0}* jacobian)", type, suffix),
                run("run_jacobian", derivatives) + copy(type, "jacobian", 0, derivatives),
                derivatives);
        };
        header_ += "\n/* The bounds hold for 99% of the cases from the ranges, and leave out the "
                   "error of the mesh;\n"
                   " * `bounds` may be NULL. `jacobian` is [quantity][parameter]. */\n";
        add_both("double", "");
        if (model_->single_precision) {
            header_ += "\n/* The same with no double at all. */\n";
            add_both(type_, suffix_);
        }
    }

    void add_coefficients(const Pipeline& pipeline) {
        const Space& space = model_->model->discretisation().space();
        header_ += "\n/* The splines of the fields, each as [function][component] with the first "
                   "axis fastest:\n";
        std::int64_t first = 0;
        for (int field = 0; field < count(space.fields()); ++field) {
            for (int patch = 0; patch < space.patches(); ++patch) {
                const TensorBasis& basis = space.basis(patch, field);
                const Field& own = space.fields()[field];
                header_ += fmt::format(" *   from [{}]: {} on patch {}, {} functions, {} each\n",
                                       first, c_string(own.name), patch,
                                       fmt::join(shape_of(basis), " x "), own.components);
                for (const KnotVector& axis : basis) {
                    header_ += fmt::format(" *     degree {}, knots {}\n", axis.degree(),
                                           fmt::join(axis.knots(), " "));
                }
                first += size_of(basis) * own.components;
            }
        }
        header_ += fmt::format(" * `error_bound` is that of their relative error, and may be NULL. "
                               "*/\n#define {}_COEFFICIENTS {}\n",
                               macro_, first);
        pipelines_.add("run_coefficients", pipeline);
        const QuantityOutputs layout{count(model_->names)};
        add_function(
            fmt::format(
                "coefficients{1}(const {0}* parameters, {0}* coefficients, {0}* error_bound)",
                type_, suffix_),
            run("run_quantities", layout.is_inside()) +
                fmt::format("    if (error_bound) *error_bound = out[{}];\n    "
                            "run_coefficients(in, coefficients);\n",
                            layout.field_bound()),
            layout.is_inside());
    }

    [[nodiscard]] CFiles finish() const {
        return {
            fmt::format("{0} {1}. It is C99, needs only libm, and keeps no state.\n"
                        " * Each function returns 0, or 1 if a parameter is outside its range. "
                        "That one is then held at\n"
                        " * the nearer end, and the bounds are NaN. */\n"
                        "#ifndef {2}_IGANET_H\n#define {2}_IGANET_H\n\n#ifdef __cplusplus\nextern "
                        "\"C\" {{\n#endif\n\n{3}\n"
                        "#ifdef __cplusplus\n}}\n#endif\n\n#endif\n",
                        generated_mark, IGANET_VERSION, macro_, header_),
            fmt::format(
                "#include <math.h>\n\ntypedef {} real;\n#define divide(a, b) ((a) / (b))\n\n{}{}",
                type_, pipelines_.text(), source_)};
    }

private:
    void add_array(const std::string& declaration, const std::vector<std::string>& entries) {
        header_ += fmt::format("extern {};\n", declaration);
        source_ += fmt::format("{} = {{{}}};\n", declaration, fmt::join(entries, ", "));
    }

    /// `is_inside` is the output that says so.
    void add_function(const std::string& signature, const std::string& body, int is_inside) {
        header_ += fmt::format("int {}_{};\n", prefix_, signature);
        source_ += fmt::format("\nint {}_{} {{\n{}    return out[{}] > 0 ? 0 : 1;\n}}\n", prefix_,
                               signature, body, is_inside);
    }

    [[nodiscard]] std::string run(const char* pipeline, int last_output) const {
        return fmt::format("    real in[{0}], out[{1}];\n    for (int i = 0; i < {0}; ++i) in[i] = "
                           "(real)parameters[i];\n    {2}(in, out);\n",
                           model_->parameters.size(), last_output + 1, pipeline);
    }

    static std::string copy(const char* type, const char* target, int first, int size) {
        return fmt::format("    for (int i = 0; i < {}; ++i) {}[i] = ({})out[{} + i];\n", size,
                           target, type, first);
    }

    const ExportedModel* model_;
    std::string prefix_;
    std::string macro_;
    const char* type_;
    const char* suffix_;
    PipelineSource pipelines_;
    std::string header_;
    std::string source_;
};

} // namespace

std::string c_identifier(const std::string& name) {
    std::string identifier;
    for (const char c : name) {
        identifier += is_ascii_alphanumeric(c) ? c : '_';
    }
    const bool starts_well =
        !identifier.empty() && identifier[0] != '_' && (identifier[0] < '0' || identifier[0] > '9');
    return starts_well ? identifier : "model_" + identifier;
}

std::string c_string(std::string_view text) {
    std::string literal = "\"";
    for (const char c : text) {
        literal += is_ascii_alphanumeric(c) ||
                           std::string_view(" _-+.,:;()[]<>=^|").find(c) != std::string_view::npos
                       ? std::string(1, c)
                       : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    }
    return literal + '"';
}

CFiles c_files(const ExportedModel& model, const std::string& prefix) {
    CWriter writer(model, prefix);
    writer.add_lists();
    if (!model.names.empty()) {
        writer.add_quantities();
    }
    if (model.coefficients) {
        writer.add_coefficients(*model.coefficients);
    }
    return writer.finish();
}

} // namespace iganet
