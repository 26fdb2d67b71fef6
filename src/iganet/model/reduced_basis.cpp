#include "iganet/model/reduced_basis.h"

#include "iganet/base/error.h"
#include "iganet/linear/krylov.h"
#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/linalg_svd.h>

namespace iganet {
namespace {

/// Longer modes are kept in single precision, which halves the checkpoint and limits the accuracy
/// to about 1e-7.
constexpr std::int64_t max_double_mode = 100'000;
/// A Gram matrix resolves directions down to this share of its largest eigenvalue. A further pass
/// takes the rest.
constexpr double gram_resolution = 1e-11;
constexpr int max_extension_passes = 3;
/// A pass looks at so many cases: those that the basis misses most.
constexpr std::int64_t max_extension_cases = 96;
/// What a projection leaves for its own rounding, in single and in double precision.
constexpr double projection_noise_float = 1e-6;
constexpr double projection_noise_double = 1e-13;

/// Of `rows`: the eigenvalues of their Gram matrix, rising, and its eigenvectors; on the host.
std::pair<at::Tensor, at::Tensor> gram_spectrum(const at::Tensor& rows,
                                                const ReducedBasis::Agree& agree) {
    const auto [values, vectors] = at::linalg_eigh(on_host(rows.mm(rows.t())));
    return {agree(values), agree(vectors)};
}

} // namespace

ReducedBasis::ReducedBasis(const Discretisation& discretisation) {
    const Space& space = discretisation.space();
    const int fields = count(space.fields());
    modes_ = at::zeros(
        {fields, space.size()},
        discretisation.options().dtype(space.size() > max_double_mode ? at::kFloat : at::kDouble));
    fields_ = at::arange(fields, discretisation.options().dtype(at::kLong));
    for (int field = 0; field < fields; ++field) {
        const Selection& block = blocks_.emplace_back(discretisation.field(field));
        block.put(modes_.narrow(0, field, 1),
                  modes_.new_full({1, block.size()}, 1 / std::sqrt(block.size())));
    }
}

at::Tensor ReducedBasis::coordinates(const at::Tensor& values) const {
    if (modes_.scalar_type() == at::kDouble) {
        return values.mm(modes_.t());
    }
    // The units may be beyond single precision.
    const at::Tensor scale = length(values) + tiny_divisor;
    return (values / scale).to(at::kFloat).mm(modes_.t()) * scale;
}

at::Tensor ReducedBasis::expand(const at::Tensor& coordinates) const {
    const at::Tensor modes = modes_.narrow(0, 0, coordinates.size(1));
    if (modes_.scalar_type() == at::kDouble) {
        return coordinates.mm(modes);
    }
    const at::Tensor scale = length(coordinates) + tiny_divisor;
    return (coordinates / scale).to(at::kFloat).mm(modes) * scale;
}

at::Tensor ReducedBasis::padded(const at::Tensor& coordinates) const {
    return at::constant_pad_nd(coordinates, {0, size() - coordinates.size(1)});
}

at::Tensor ReducedBasis::lengths(const at::Tensor& coordinates) const {
    const at::Tensor owns = fields_.narrow(0, 0, coordinates.size(1)).unsqueeze(1) ==
                            at::arange(count(blocks_), fields_.options());
    return coordinates.square().mm(owns.to(at::kDouble)).sqrt();
}

at::Tensor ReducedBasis::directions_of(const at::Tensor& rest, std::int64_t most,
                                       const Agree& agree) const {
    const auto orthonormal = [&](const at::Tensor& rows, std::int64_t kept, const auto& spectrum) {
        const auto& [values, vectors] = spectrum;
        return (vectors.narrow(1, -kept, kept) / values.narrow(0, -kept, kept).sqrt())
            .flip(1)
            .t()
            .to(rows.device())
            .mm(rows);
    };
    const auto spectrum = gram_spectrum(rest, agree);
    const at::Tensor& values = spectrum.first;
    const at::Tensor matters =
        (values.clamp_min(0).cumsum(0) > values.size(0)) & (values > gram_resolution * values[-1]);
    const std::int64_t kept = std::min(most, matters.sum().item<std::int64_t>());
    if (kept == 0) {
        return rest.narrow(0, 0, 0);
    }
    // The small ones have lost their orthogonality, to the modes and to each other.
    at::Tensor found = orthonormal(rest, kept, spectrum);
    found -= expand(coordinates(found));
    const auto again = gram_spectrum(found, agree);
    const auto sound = (again.first > 0.5).sum().item<std::int64_t>();
    return sound == 0 ? rest.narrow(0, 0, 0) : orthonormal(found, sound, again);
}

at::Tensor ReducedBasis::extend(const at::Tensor& values, const at::Tensor& allowed,
                                std::int64_t most, const Agree& agree) {
    const double noise =
        modes_.scalar_type() == at::kDouble ? projection_noise_double : projection_noise_float;
    at::Tensor known = coordinates(values);
    for (int pass = 0; pass < max_extension_passes && size() < most; ++pass) {
        const std::int64_t before = size();
        const at::Tensor rest = values - expand(known);
        bool is_resolved = true;
        for (int field = 0; field < count(blocks_); ++field) {
            const Selection& block = blocks_[field];
            const at::Tensor unit =
                allowed.narrow(1, field, 1) + noise * length(block.take(values)) + tiny_divisor;
            at::Tensor own;
            block.add(own, values.size(1), block.take(rest) / unit);
            const at::Tensor sizes = agree(on_host(length(own)));
            if (sizes.square().mean().item<double>() <= 1) {
                continue;
            }
            is_resolved = is_resolved && sizes.size(0) <= max_extension_cases &&
                          sizes.square().max().item<double>() * gram_resolution < 1;
            // The fields that follow keep their share of the room.
            const at::Tensor worst =
                sizes.squeeze(1).argsort(true, 0, true).slice(0, 0, max_extension_cases);
            const at::Tensor found =
                directions_of(own.index_select(0, worst.to(own.device())),
                              (most - size()) / (count(blocks_) - field), agree);
            modes_ = at::cat({modes_, found.to(modes_.scalar_type())});
            fields_ = at::cat({fields_, fields_.new_full({found.size(0)}, field)});
        }
        if (size() == before) {
            break;
        }
        known = coordinates(values);
        if (is_resolved) {
            break;
        }
    }
    return known;
}

at::Tensor ReducedBasis::compress(const at::Tensor& scaled, std::int64_t most, const Agree& agree) {
    std::vector<at::Tensor> strengths;
    std::vector<at::Tensor> turns;
    std::vector<at::Tensor> owners;
    const at::Tensor host = on_host(scaled);
    for (int field = 0; field < count(blocks_); ++field) {
        const at::Tensor own = (fields_.cpu() == field).nonzero().flatten();
        const at::Tensor triangle = std::get<1>(at::linalg_qr(host.index_select(1, own), "r"));
        const auto [left, singular, right] = at::linalg_svd(triangle, false);
        const at::Tensor tails =
            agree(singular).square().flip(0).cumsum(0).flip(0) / scaled.size(0);
        tails[0].fill_(HUGE_VAL);
        strengths.push_back(tails);
        turns.push_back(
            at::zeros({tails.size(0), size()}, at::kDouble).index_copy_(1, own, agree(right)));
        owners.push_back(own.new_full({tails.size(0)}, field));
    }
    const at::Tensor all = at::cat(strengths);
    const at::Tensor kept = all.argsort(true, 0, true)
                                .slice(0, 0, std::min(most, (all > 1).sum().item<std::int64_t>()));
    const at::Tensor turn = at::cat(turns).index_select(0, kept).to(modes_.device());
    modes_ = turn.to(modes_.scalar_type()).mm(modes_);
    fields_ = at::cat(owners).index_select(0, kept).to(modes_.device());
    return turn.t();
}

void ReducedBasis::load(const State& state) {
    modes_ = taken(state, "model/modes", {any_size, modes_.size(1)}, modes_.options());
    fields_ = taken(state, "model/mode_fields", {size()}, fields_.options());
    for (int field = 0; field < count(blocks_); ++field) {
        if (!any_of(fields_ == field) || any_of((fields_ < 0) | (fields_ >= count(blocks_)))) {
            throw InputError("the dataset /model/mode_fields does not fit the fields");
        }
    }
}

} // namespace iganet
