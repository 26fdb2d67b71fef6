#include "iganet/formula/pipeline_source.h"

#include <array>
#include <cmath>

#include <fmt/format.h>

#include "iganet/base/axes.h"
#include "iganet/base/text.h"
#include "iganet/formula/codegen.h"
#include "iganet/formula/program.h"

namespace iganet {
namespace {

constexpr std::size_t table_columns = 100;
/// So many sums get a variable each, which any compiler keeps in a register.
constexpr int max_named_sums = 8;

std::string shortest_literal(double number, bool single) {
    // A compiler warns of a literal that underflows.
    const std::string digits = single ? fmt::format("{}", std::isnormal(static_cast<float>(number))
                                                              ? static_cast<float>(number)
                                                              : 0)
                                      : fmt::format("{}", number);
    return digits + (digits.find_first_of(".e") == std::string::npos ? "." : "") +
           (single ? "f" : "");
}

} // namespace

std::string PipelineSource::define(const std::string& type, const char* kind,
                                   const std::string& rest) {
    const auto [entry, is_new] =
        names_.try_emplace(type + rest, fmt::format("{}_{}", kind, names_.size()));
    if (is_new) {
        text_ += fmt::format("{} {} {}{}\n\n", qualifier(), type, entry->second, rest);
    }
    return entry->second;
}

std::string PipelineSource::table(const char* type, const std::vector<std::string>& entries) {
    std::string text = fmt::format("[{}] = {{", entries.size());
    std::size_t column = table_columns;
    for (const std::string& entry : entries) {
        if (column + entry.size() >= table_columns) {
            text += '\n';
            column = 0;
        }
        text.append(entry).append(",");
        column += entry.size() + 1;
    }
    return define(fmt::format("const {}", type), "table", text + "\n};");
}

std::string PipelineSource::table(const Pipeline::Numbers& numbers) {
    std::vector<std::string> entries;
    entries.reserve(numbers->size());
    for (const double number : *numbers) {
        entries.push_back(shortest_literal(number, single_));
    }
    return table("real", entries);
}

std::string PipelineSource::sums(const Pipeline::Numbers& weights, int count, int outputs,
                                 const std::string& start, const std::string& term) {
    const std::string all = table(weights);
    const auto step = [&](const std::string& index, const std::string& additions) {
        return fmt::format("      {{\n        const long i = {};\n        const real* const w = {} "
                           "+ {} * i;\n{}{}      }}\n",
                           index, all, outputs, term, additions);
    };
    std::string body = start;
    if (outputs > max_named_sums) {
        const std::string each = fmt::format("for (long k = 0; k < {}; ++k)", outputs);
        body += fmt::format("    {} y[k] = 0;\n    for (long n = 0; n < {}; ++n)\n{}", each, count,
                            step("n", fmt::format("        {} y[k] += w[k] * t;\n", each)));
    } else {
        // Two sums of each output, so that no addition waits for the one before.
        std::array<std::string, 2> additions;
        std::string results;
        for (int k = 0; k < outputs; ++k) {
            body += fmt::format("    real a{0} = 0, b{0} = 0;\n", k);
            additions[0] += fmt::format("        a{0} += w[{0}] * t;\n", k);
            additions[1] += fmt::format("        b{0} += w[{0}] * t;\n", k);
            results += fmt::format("    y[{0}] = a{0} + b{0};\n", k);
        }
        body += fmt::format("    for (long n = 1; n < {}; n += 2) {{\n{}{}    }}\n{}{}", count,
                            step("n - 1", additions[0]), step("n", additions[1]),
                            count % 2 == 1 ? step(std::to_string(count - 1), additions[0]) : "",
                            results);
    }
    return define("void", "layer", fmt::format("(const real* x, real* y) {{\n{}}}", body));
}

std::string PipelineSource::function_of(const Pipeline::Layer& layer) {
    const int inputs = layer.in.size;
    const int outputs = layer.out.size;
    if (const auto* dense = std::get_if<Pipeline::Dense>(&layer.rule)) {
        return sums(dense->weights, inputs + 1, outputs, "",
                    fmt::format("        const real t = i < {} ? x[i] : 1;\n", inputs));
    }
    if (const auto* radial = std::get_if<Pipeline::Radial>(&layer.rule)) {
        std::string term = fmt::format("        const real* const c = {} + {} * i;\n"
                                       "        real t = 4;\n",
                                       table(radial->centres), inputs);
        for (int j = 0; j < inputs; ++j) {
            term += fmt::format("        t += (x[{0}] - c[{0}]) * (x[{0}] - c[{0}]);\n", j);
        }
        return sums(radial->weights, count(*radial->centres) / inputs, outputs, "",
                    term + "        t = divide((real)16, t * t);\n");
    }
    const auto& products = std::get<Pipeline::Products>(layer.rule);

    std::vector<std::string> depths;
    std::vector<std::string> factors;
    for (const auto& [depth, input] : *products.terms) {
        depths.push_back(std::to_string(depth));
        factors.push_back(std::to_string(input));
    }
    const std::string depth = table("unsigned char", depths);
    const std::string factor = table(inputs > 256 ? "unsigned short" : "unsigned char", factors);
    return sums(products.weights, count(depths), outputs,
                fmt::format("    real p[{}] = {{1}};\n", products.depth() + 1),
                fmt::format("        const real t = p[{0}[i]] * x[{1}[i]];\n"
                            "        p[{0}[i] + 1] = t;\n",
                            depth, factor));
}

std::string PipelineSource::call_of(const Pipeline::Chebyshev& basis, int first_input) {
    const std::string function =
        define("void", "chebyshev",
               R"((const real* x, int inputs, const unsigned char* degrees, int moved, real* y) {
    for (int i = 0; i < inputs; ++i) {
        real before = 1, last = x[i], slope_before = 0, slope = i == moved ? 1 : 0;
        for (int degree = 1; degree <= degrees[i]; ++degree) {
            const real next = 2 * x[i] * last - before;
            const real next_slope = i == moved ? 2 * (last + x[i] * slope) - slope_before : 0;
            *y++ = last + slope;
            before = last, last = next, slope_before = slope, slope = next_slope;
        }
    }
})");
    std::vector<std::string> degrees;
    degrees.reserve(basis.degrees.size());
    for (const int degree : basis.degrees) {
        degrees.push_back(std::to_string(degree));
    }
    return fmt::format("    {}(s + {}, {}, {}, {}, y);\n", function, first_input, degrees.size(),
                       table("unsigned char", degrees), basis.moved);
}

std::string PipelineSource::formulas(const std::vector<Expr>& roots, const std::string& source,
                                     const std::string& target) const {
    const Program program(roots);
    std::string code;
    for (int i = 0; i < count(program.inputs); ++i) {
        code += fmt::format("const real in{} = s[{}{}];\n", i, source, program.inputs[i].index);
    }
    code += generate_statements(program, single_, dialect_ == Dialect::c99);
    for (int i = 0; i < count(roots); ++i) {
        code += fmt::format("y[{}{}] = out{};\n", target, i, i);
    }
    return code;
}

void PipelineSource::add(const std::string& name, const Pipeline& pipeline) {
    std::string body = fmt::format(
        "    real s[{}];\n    real* y;\n    for (int i = 0; i < {}; ++i) s[i] = in[i];\n",
        pipeline.slot_count() - pipeline.output_count(), pipeline.input_count());
    for (const Pipeline::Layer& layer : pipeline.layers()) {
        body += &layer == &pipeline.layers().back()
                    ? "    y = out;\n"
                    : fmt::format("    y = s + {};\n", layer.out.first);
        if (const auto* own = std::get_if<Pipeline::Formulas>(&layer.rule)) {
            body += fmt::format("    {{\n{}    }}\n", formulas(own->roots, "", ""));
        } else if (const auto* map = std::get_if<Pipeline::Map>(&layer.rule)) {
            body += fmt::format(
                "    for (int i = 0; i < {}; ++i) {{\n{}    }}\n", layer.in.size,
                formulas({map->formula}, fmt::format("i + {} + ", layer.in.first), "i + "));
        } else if (const auto* basis = std::get_if<Pipeline::Chebyshev>(&layer.rule)) {
            body += call_of(*basis, layer.in.first);
        } else {
            body += fmt::format("    {}(s + {}, y);\n", function_of(layer), layer.in.first);
        }
    }
    text_ +=
        fmt::format("{} void {}(const real* in, real* out) {{\n{}}}\n\n", qualifier(), name, body);
}

} // namespace iganet
