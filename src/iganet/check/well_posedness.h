#pragma once

#include "iganet/operator/integrals.h"

namespace iganet {

/// What the terms of a problem say of its operator: whether it has one solution, and whether it is
/// positive.
class WellPosedness {
public:
    /// Its precision should be double.
    explicit WellPosedness(Discretisation discretisation);

    /// Throws an InputError if something can be added to a solution. Returns whether the operator
    /// is sure to be positive in every case.
    [[nodiscard]] bool check(const Batch& batch) const;

private:
    /// What keeps one component of a field from drifting.
    struct Anchors {
        Symbol unknown;
        bool firm = false; ///< a constraint, or a term that cannot be judged without the solution
        /// The size of each region's terms in the undifferentiated component.
        std::vector<Integrals> terms;
    };

    /// The positions on the sides where a displacement is prescribed, by component.
    struct Supports {
        int field = 0;
        std::vector<std::tuple<int, int, GridKernel>> sides; ///< patch, component, positions
    };

    /// For each prescribed velocity of an enclosed fluid: the outflow, and its size.
    using Balance = std::vector<Integrals>;

    void add_balance(int pressure);
    void check_balance(const Balance& balance, const Batch& batch) const;
    void add_anchors(const Symbol& unknown);
    void add_supports(int field);
    /// [case]: whether terms without derivatives hold the component.
    [[nodiscard]] static at::Tensor held(const Anchors& anchors, const Batch& batch);
    void check_rotations(const Supports& supports, const Batch& batch) const;

    Discretisation discretisation_;
    std::vector<Anchors> anchors_;
    std::vector<Supports> supports_;
    std::vector<Balance> balances_;
    bool judged_ = true; ///< whether positivity can be seen from the terms
    /// For each form, the measure of where its terms are not positive.
    std::vector<std::pair<Region, Integrals>> negative_;
    mutable bool warned_ = false;
};

} // namespace iganet
