#include "iganet/solve/probe.h"

#include "iganet/base/random.h"

namespace iganet {
namespace {

/// The size of a probe's noise, beside its constant of at least a half.
constexpr double probe_noise = 0.1;

/// Above this amplification, each case is probed.
constexpr double max_known_amplification = 50;

/// A case is like those probed if its signature is within this factor of their range. Its
/// amplification is then taken as this factor times their largest.
constexpr double likeness_factor = 2;

} // namespace

at::Tensor make_probe(const DiscreteSystem& system) {
    const Space& space = system.discretisation().space();
    const Draws draws(0, Purpose::screening);
    std::vector<double> values(space.size());
    for (int field = 0, number = 0; field < count(space.fields()); ++field) {
        for (int component = 0; component < space.fields()[field].components; ++component) {
            const auto centred = [&, row = ++number](std::int64_t column) {
                return draws.uniform(row, column) - 0.5;
            };
            const double constant = std::copysign(0.5, centred(0)) + centred(0);
            for (int patch = 0; patch < space.patches(); ++patch) {
                const std::vector<int> shape = shape_of(space.basis(patch, field));
                Point slopes{};
                for (int axis = 0; axis < count(shape); ++axis) {
                    slopes[axis] = centred(1 + axis + max_axes * patch) / shape[axis];
                }
                const std::int64_t first = space.offset(patch, field) + component * product(shape);
                for (std::int64_t i = 0; i < product(shape); ++i) {
                    double value = constant + 2 * probe_noise * (draws.uniform(0, first + i) - 0.5);
                    const auto index = unflatten(i, shape);
                    for (int axis = 0; axis < count(shape); ++axis) {
                        value += slopes[axis] * (index[axis] - 0.5 * shape[axis]);
                    }
                    values[first + i] = space.prescribed()[first + i] ? 0 : value;
                }
            }
        }
    }
    at::Tensor probe = to_tensor(values, {1, space.size()}, system.discretisation().options());
    system.constraints().project(probe);
    return probe;
}

at::Tensor KnownAmplification::signatures(const Linearisation& jacobian) {
    // The product of both means is 1 for a constant coefficient, and grows with its contrast.
    const at::Tensor means = jacobian.means.flatten(1).abs();
    return at::cat({means, (means * jacobian.inverse_means).nan_to_num(0, HUGE_VAL)}, 1);
}

std::optional<KnownAmplification> KnownAmplification::from(const at::Tensor& signatures,
                                                           const at::Tensor& found) {
    if (!all_of(found <= max_known_amplification)) {
        return std::nullopt;
    }
    KnownAmplification known;
    known.low_ = signatures.amin(0, true) / likeness_factor;
    known.high_ = signatures.amax(0, true) * likeness_factor;
    known.amplification_ = likeness_factor * found.max().item<double>();
    return known;
}

at::Tensor KnownAmplification::operator()(const Linearisation& jacobian) const {
    const at::Tensor own = signatures(jacobian);
    return at::full({own.size(0), 1}, NAN, own.options())
        .masked_fill_(((own >= low_) & (own <= high_)).all(1, true), amplification_);
}

} // namespace iganet
