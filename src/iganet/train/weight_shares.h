#pragma once

#include "iganet/model/network.h"
#include "iganet/train/exchange.h"

namespace iganet {

/// Which rank updates which weights. The last layer is cut between its columns, and the others
/// between their matrices. Each rank has a part of every layer, which may be empty.
class WeightShares {
public:
    WeightShares(std::vector<Weights> weights, const Exchange& exchange);

    /// [layer]: views of the values, with gradients that sum_gradients() sets.
    [[nodiscard]] const std::vector<Weights>& own() const { return own_; }

    /// A step calls these in turn, with the update of own() before pack_values(). Those that only
    /// copy can be recorded.
    void pack_gradients() const;
    void sum_gradients() const { exchange_.sum_rows(all_, row_); }
    void pack_values() const;
    void gather_values() const { exchange_.gather_rows(row_, all_); }
    void unpack_values() const;

    /// From every rank's "layer/name" tensors, cut like the layer, to whole ones on the host.
    [[nodiscard]] State joined(const State& parts) const;
    /// Views of this rank's parts of such whole tensors.
    [[nodiscard]] State parts_of(const State& whole) const;

private:
    struct Cut {
        int axis = 0;
        std::vector<Ranks::Share> shares; ///< [rank]
    };

    [[nodiscard]] std::vector<Cut> make_cuts() const;
    [[nodiscard]] int layer_of(const std::string& name) const;
    [[nodiscard]] at::Tensor part(const at::Tensor& whole, int layer, int rank) const;

    std::vector<Weights> weights_;
    Exchange exchange_;
    std::vector<Cut> cuts_; ///< [layer]
    at::Tensor all_;        ///< [rank, entry]: each rank's parts, one after another
    at::Tensor row_;        ///< [entry]: the same for this rank
    std::vector<Weights> own_;
    /// Each part that is not empty, and its place in `all_`.
    std::vector<std::pair<Weights, at::Tensor>> places_;
};

} // namespace iganet
