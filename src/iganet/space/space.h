#pragma once

#include "iganet/physics/problem.h"

namespace iganet {

/// The functions [begin, end) of one axis.
struct FunctionRange {
    int begin = 0;
    int end = 0;
};

/// The spline space of a problem, and the numbering of its coefficients. A solution is one vector
/// of size(): field after field, component after component. The coefficients that constraints
/// prescribe are part of it.
class Space {
public:
    /// Throws an InputError if the space would pass a limit.
    explicit Space(const Problem& problem);

    [[nodiscard]] std::int64_t size() const { return size_; }
    /// The coefficients that no constraint prescribes.
    [[nodiscard]] std::int64_t unknowns() const;
    [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
    [[nodiscard]] const TensorBasis& basis(int patch, int field) const {
        return blocks_[patch][field].basis;
    }

    /// [component, function of the patch] -> position in a solution.
    [[nodiscard]] std::vector<std::int64_t> patch_to_global(int patch, int field) const;
    /// The positions of the coefficients on a side, its first axis fastest.
    [[nodiscard]] std::vector<std::int64_t> on_side(const Side& side, int field,
                                                    int component) const;
    /// [axis]: the functions whose products are free of constraints.
    [[nodiscard]] const std::vector<FunctionRange>& free_ranges(int patch, int field,
                                                                int component) const {
        return blocks_[patch][field].free[component];
    }

    /// The Gauss points of the weak form, with `extra` more in each element and direction.
    [[nodiscard]] Grid quadrature(const Region& region, int extra = 0) const;

private:
    /// One field on one patch.
    struct Block {
        TensorBasis basis;
        std::int64_t offset = 0;
        std::vector<std::vector<FunctionRange>> free; ///< [component][axis]
    };

    std::vector<Field> fields_;
    std::vector<int> gauss_points_;
    std::vector<std::vector<Block>> blocks_; ///< [patch][field]
    std::int64_t size_ = 0;
};

} // namespace iganet
