#pragma once

#include "iganet/model/reduced_basis.h"

namespace iganet {

/// Cases and their coordinates in a ReducedBasis. The solved ones come first; the rest are waiting.
struct CaseStore {
    /// An empty one.
    CaseStore(const Discretisation& discretisation, const ReducedBasis& basis);

    [[nodiscard]] std::int64_t size() const { return parameters.size(0); }
    [[nodiscard]] std::int64_t solved() const {
        return (accuracies < waiting).sum().item<std::int64_t>();
    }

    void add_waiting(const at::Tensor& cases);
    /// `found` may have more modes than the store so far. `rows` is on the host.
    void put(const at::Tensor& rows, const at::Tensor& found, const at::Tensor& accuracy);
    /// Drops all but these rows, which rise and are on the host.
    void keep(const at::Tensor& rows);
    /// Goes over to other modes, by a matrix [old mode, new mode].
    void turn(const at::Tensor& matrix);

    [[nodiscard]] State state() const;
    /// From a state that has its own under "replay". Throws an InputError if they do not fit.
    void load(const State& state, std::int64_t modes);

    /// The accuracy of a case that is not solved.
    static constexpr double waiting = 1;

    at::Tensor parameters;  ///< [case, column]
    at::Tensor coordinates; ///< [case, mode]
    at::Tensor
        accuracies; ///< [case], on the host: the relative errors that their solves were asked for
    /// If defined, [case, mode]: the solutions of all cases on a coarser mesh.
    at::Tensor coarse;
};

} // namespace iganet
