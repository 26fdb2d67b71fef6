#include "iganet/report/packer.h"

#include <bit>

#include "iganet/formula/program.h"

namespace iganet {
namespace {

static_assert(std::endian::native == std::endian::little, "browsers read arrays in this order");

std::string base64(std::span<const std::byte> bytes) {
    constexpr std::string_view digits =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text(4 * parts_of<std::size_t>(bytes.size(), 3), '=');
    for (std::size_t first = 0; first < bytes.size(); first += 3) {
        const std::size_t size = std::min<std::size_t>(3, bytes.size() - first);
        unsigned group = 0;
        for (std::size_t i = 0; i < size; ++i) {
            group |= std::to_integer<unsigned>(bytes[first + i]) << (16 - 8 * i);
        }
        for (std::size_t i = 0; i <= size; ++i) {
            text[first / 3 * 4 + i] = digits[(group >> (18 - 6 * i)) & 63U];
        }
    }
    return text;
}

/// As page/formula.js knows it.
std::string_view operation_name(Op op) {
    switch (op) {
    case Op::constant: return "constant";
    case Op::symbol: return "symbol";
    case Op::negate: return "negate";
    case Op::add: return "add";
    case Op::subtract: return "subtract";
    case Op::multiply: return "multiply";
    case Op::divide: return "divide";
    case Op::min: return "min";
    case Op::max: return "max";
    case Op::less: return "less";
    case Op::less_equal: return "less_equal";
    case Op::equal: return "equal";
    case Op::select: return "select";
    default: return function_name(op);
    }
}

} // namespace

Json Packer::array(const at::Tensor& values, at::ScalarType type) {
    const at::Tensor host = values.detach().to(at::kCPU, type).contiguous();
    std::string text = base64(bytes_of(host));
    bytes_ += std::ssize(text) + 32;
    return {{"packed", type == at::kDouble ? "f64" : (type == at::kFloat ? "f32" : "i32")},
            {"bytes", std::move(text)}};
}

Json Packer::array(const std::vector<double>& values) {
    return array(to_tensor(values, {std::ssize(values)}, at::kDouble));
}

Json Packer::positions(const std::vector<std::int64_t>& values) {
    return array(to_indices(values, at::kCPU), at::kInt);
}

Json Packer::grid(const Grid& grid) {
    Json rules = Json::array();
    for (const Rule& rule : grid) {
        rules.push_back({{"points", array(rule.points)}, {"weights", array(rule.weights)}});
    }
    return rules;
}

Json Packer::basis(const TensorBasis& basis) {
    Json result = Json::array();
    for (const KnotVector& axis : basis) {
        const auto [entry, is_new] =
            known_axes_.try_emplace({axis.degree(), axis.knots()}, count(axes_));
        if (is_new) {
            axes_.push_back({{"degree", axis.degree()}, {"knots", array(axis.knots())}});
        }
        result.push_back(entry->second);
    }
    return result;
}

int Packer::program(const std::vector<Expr>& formulas) {
    std::vector<Expr::Id> key;
    std::ranges::transform(formulas, std::back_inserter(key), &Expr::id);
    const auto [entry, is_new] = known_programs_.try_emplace(key, count(programs_));
    if (!is_new) {
        return entry->second;
    }
    const Program program(formulas);
    std::vector<std::int64_t> code;
    std::vector<double> constants;
    for (const auto& [op, operands, value] : program.instructions) {
        code.insert(code.end(),
                    {static_cast<int>(op), op == Op::constant ? count(constants) : operands[0],
                     operands[1], operands[2]});
        if (op == Op::constant) {
            constants.push_back(value);
        }
    }
    Json inputs = Json::array();
    for (const Symbol& symbol : program.inputs) {
        inputs.push_back(symbol.kind == Symbol::Kind::parameter
                             ? Json{{"parameter", symbol.index}}
                             : Json{{"slot", symbol.index},
                                    {"component", symbol.component},
                                    {"orders", symbol.orders}});
    }
    bytes_ += 48 * std::ssize(inputs) + 8 * std::ssize(formulas);
    programs_.push_back({{"code", positions(code)},
                         {"constants", array(constants)},
                         {"inputs", std::move(inputs)},
                         {"outputs", program.outputs}});
    return entry->second;
}

Json Packer::finish(Json section) {
    section["axes"] = std::move(axes_);
    section["programs"] = std::move(programs_);
    for (int op = 0; op <= static_cast<int>(Op::select); ++op) {
        section["operations"].push_back(operation_name(static_cast<Op>(op)));
    }
    return section;
}

} // namespace iganet
