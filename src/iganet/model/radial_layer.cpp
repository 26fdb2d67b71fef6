#include "iganet/model/radial_layer.h"

#include "iganet/formula/functions.h"
#include <ATen/ops/eye.h>
#include <cmath>

namespace iganet {
namespace {

/// Far outside the ranges, which span -1 to 1, the quadratic form would turn back.
constexpr double max_bent_parameter = 2;
/// Keeps the logarithm finite there.
constexpr double min_bent_argument = 1e-300;
/// The first guess at a bend, for a range that is not positive; and the most for a linear scale.
constexpr double slight_bend = 0.01;
constexpr double max_linear_bend = 2.5;
/// The first guess at the size of the ranges, in the kernel's lengths.
constexpr double first_half_range = 0.5;
/// A processor takes the kernel in pieces of so many numbers, which stay in its cache.
constexpr std::int64_t kernel_piece_cpu = 1 << 18;
constexpr std::int64_t kernel_piece_gpu = 1 << 26;

} // namespace

at::Tensor radial_kernel(const at::Tensor& a, const at::Tensor& b) {
    // One product gives 1 + |a - b|^2 / 4.
    const auto padded = [](const at::Tensor& x, const at::Tensor& first, const at::Tensor& second) {
        return at::cat({x, first, second}, 1);
    };
    const at::Tensor of_a = a.square().sum(1, true).div_(4).add_(1);
    const at::Tensor of_b = b.square().sum(1, true).div_(4);
    return padded(a / -2, of_a, of_a.new_ones(of_a.sizes()))
        .mm(padded(b, of_b.new_ones(of_b.sizes()), of_b).t())
        .pow_(-2);
}

ParameterMap::ParameterMap(const Parameters& parameters, const at::Device& device) {
    std::vector<std::int64_t> varying;
    std::vector<double> numbers;
    for (int i = 0; i < count(parameters); ++i) {
        if (const Parameter& own = parameters[i]; own.varies()) {
            const double bend = own.low > 0 ? std::log(own.high / own.low) : slight_bend;
            varying.push_back(i);
            numbers.insert(
                numbers.end(),
                {own.low, own.high - own.low,
                 own.logarithmic ? bend : std::clamp(bend, slight_bend, max_linear_bend)});
        }
    }
    const auto size = std::ssize(varying);
    const at::Tensor table = to_tensor(numbers, {size, 3}, at::device(device).dtype(at::kDouble));
    columns = to_indices(varying, device);
    lows = table.select(1, 0);
    spans = table.select(1, 1);
    bends = table.select(1, 2).contiguous();
    mixing = first_half_range * at::eye(size * (1 + size), size, table.options());
}

at::Tensor ParameterMap::bent(const at::Tensor& shares, const at::Tensor& bends) {
    return (2 * (1 + shares * bends.expm1()).clamp_min(min_bent_argument).log() / bends - 1)
        .clamp(-max_bent_parameter, max_bent_parameter);
}

at::Tensor ParameterMap::terms(const at::Tensor& x) {
    return at::cat({x, (x.unsqueeze(2) * x.unsqueeze(1)).flatten(1)}, 1);
}

ParameterMap ParameterMap::to(const at::Device& device) const {
    ParameterMap moved = *this;
    for (at::Tensor* tensor :
         {&moved.columns, &moved.lows, &moved.spans, &moved.bends, &moved.mixing}) {
        *tensor = tensor->to(device);
    }
    return moved;
}

std::vector<Expr> ParameterMap::formulas() const {
    const std::vector<double> table =
        to_vector(at::stack({columns.to(at::kDouble), lows, spans, bends}, 1));
    std::vector<Expr> all;
    for (std::size_t i = 0; i < table.size(); i += 4) {
        const Expr value(Symbol{Symbol::Kind::parameter, static_cast<int>(table[i])});
        const double bend = table[i + 3];
        all.push_back(
            2 * call(Op::log, 1 + (value - table[i + 1]) / table[i + 2] * std::expm1(bend)) / bend -
            1);
    }
    return all;
}

at::Tensor RadialLayer::operator()(const at::Tensor& parameters) const {
    const std::int64_t piece =
        (centres.is_cpu() || exact ? kernel_piece_cpu : kernel_piece_gpu) / centres.size(0);
    std::vector<at::Tensor> parts;
    for (const at::Tensor& points : map(parameters).split(1 + piece)) {
        parts.push_back(
            exact ? weights[-1] + (*exact)(points).to(weights.device())
                  : weights[-1].addmm(radial_kernel(points, centres), weights.slice(0, 0, -1)));
    }
    return parts.size() == 1 ? parts[0] : at::cat(parts);
}

State RadialLayer::state() const {
    return {{"radial_bends", map.bends},
            {"radial_mixing", map.mixing},
            {"radial_centres", centres},
            {"radial_weights", weights}};
}

RadialLayer RadialLayer::from(const State& state, const Parameters& parameters,
                              const at::Device& device) {
    const auto options = at::device(device).dtype(at::kDouble);
    RadialLayer layer{ParameterMap(parameters, device)};
    const std::int64_t size = layer.map.size();
    layer.map.bends = taken(state, "model/radial_bends", {size}, options);
    layer.map.mixing = taken(state, "model/radial_mixing", {size * (1 + size), size}, options);
    layer.centres = taken(state, "model/radial_centres", {any_size, size}, options);
    layer.weights =
        taken(state, "model/radial_weights", {layer.centres.size(0) + 1, any_size}, options);
    return layer;
}

} // namespace iganet
