#include "iganet/train/weight_shares.h"

#include "iganet/base/axes.h"

namespace iganet {

WeightShares::WeightShares(std::vector<Weights> weights, const Exchange& exchange)
    : weights_(std::move(weights)), exchange_(exchange), cuts_(make_cuts()) {
    const Ranks& ranks = exchange.ranks();
    std::int64_t longest = 0;
    for (int rank = 0; rank < ranks.size(); ++rank) {
        std::int64_t entries = 0;
        for (int layer = 0; layer < count(weights_); ++layer) {
            entries += part(weights_[layer].value, layer, rank).numel();
        }
        longest = std::max(longest, entries);
    }
    all_ = weights_.front().value.new_zeros({ranks.size(), longest});
    row_ = all_.new_zeros({longest});
    for (int rank = 0; rank < ranks.size(); ++rank) {
        std::int64_t first = 0;
        for (int layer = 0; layer < count(weights_); ++layer) {
            const auto& [name, value, gradient] = weights_[layer];
            const Weights piece{name, part(value, layer, rank), part(gradient, layer, rank)};
            const auto place_in = [&](const at::Tensor& row) {
                return row.narrow(0, first, piece.value.numel()).view(piece.value.sizes());
            };
            if (piece.value.numel() > 0) {
                places_.emplace_back(piece, place_in(all_[rank]));
            }
            if (rank == ranks.rank()) {
                own_.push_back({name, piece.value, place_in(row_)});
            }
            first += piece.value.numel();
        }
    }
}

std::vector<WeightShares::Cut> WeightShares::make_cuts() const {
    const int ranks = exchange_.ranks().size();
    std::vector<Cut> cuts;
    std::vector<std::int64_t> work(ranks);
    for (const Weights& layer : weights_) {
        const bool is_last = &layer == &weights_.back();
        Cut& cut = cuts.emplace_back(is_last ? 2 : 0, std::vector<Ranks::Share>(ranks));
        const std::int64_t rows = layer.value.size(1);
        const std::int64_t columns = layer.value.size(2);
        // Each matrix or column goes to the rank with the fewest products in SOAP so far.
        for (std::int64_t i = 0; i < layer.value.size(cut.axis); ++i) {
            const auto idlest = std::ranges::min_element(work);
            *idlest += is_last ? rows * rows : rows * columns * (rows + columns);
            ++cut.shares[idlest - work.begin()].size;
        }
        for (int rank = 1; rank < ranks; ++rank) {
            cut.shares[rank].first = cut.shares[rank - 1].first + cut.shares[rank - 1].size;
        }
    }
    return cuts;
}

at::Tensor WeightShares::part(const at::Tensor& whole, int layer, int rank) const {
    const Cut& cut = cuts_[layer];
    return whole.narrow(cut.axis, cut.shares[rank].first, cut.shares[rank].size);
}

int WeightShares::layer_of(const std::string& name) const {
    return static_cast<int>(
        std::ranges::find(weights_, name.substr(0, name.find('/')), &Weights::name) -
        weights_.begin());
}

void WeightShares::pack_gradients() const {
    for (const auto& [piece, place] : places_) {
        place.copy_(piece.gradient);
    }
}

void WeightShares::pack_values() const {
    for (const Weights& layer : own_) {
        layer.gradient.copy_(layer.value); // The gradient has served, and its place is the row.
    }
}

void WeightShares::unpack_values() const {
    for (const auto& [piece, place] : places_) {
        piece.value.copy_(place);
    }
}

State WeightShares::joined(const State& parts) const {
    State result;
    for (const auto& [name, own] : parts) {
        const int layer = layer_of(name);
        std::vector<std::int64_t> shape = own.sizes().vec();
        shape[cuts_[layer].axis] = weights_[layer].value.size(cuts_[layer].axis);
        const at::Tensor whole = at::zeros(shape, own.scalar_type());
        part(whole, layer, exchange_.ranks().rank()).copy_(own);
        sum_over(exchange_.ranks(), whole);
        result.emplace(name, whole);
    }
    return result;
}

State WeightShares::parts_of(const State& whole) const {
    State result;
    for (const auto& [name, tensor] : whole) {
        result.emplace(name, part(tensor, layer_of(name), exchange_.ranks().rank()));
    }
    return result;
}

} // namespace iganet
