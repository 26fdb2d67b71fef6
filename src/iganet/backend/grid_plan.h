#pragma once

#include <map>

#include "iganet/backend/grid_spec.h"
#include "iganet/spline/band_matrix.h"

namespace iganet {

/// Sum factorisation for several splines. Level a holds the arrays that have points along the axes
/// up to a and still functions along the rest; derivatives that agree up to axis a share them.
/// Evaluation walks from the roots to the last level, and integration walks back.
struct Forest {
    /// The coefficients of one component.
    struct Root {
        int tensor = 0;          ///< which spline or integral
        std::int64_t offset = 0; ///< within one case
        std::vector<int> shape;
        std::vector<int> tables; ///< [axis]: a table that shows which functions a point meets
    };

    struct Node {
        int root = 0;
        int parent = 0; ///< in the level before, or the root
        int table = 0;

        bool operator==(const Node&) const = default;
    };

    std::vector<Root> roots;
    std::vector<std::vector<Node>> levels; ///< [axis]
    std::vector<BandMatrix> tables;        ///< [point, function]; for integrals, with the weights

    [[nodiscard]] const std::vector<Node>& leaves() const { return levels.back(); }
};

/// A GridSpec, worked out into the steps that every back end takes.
struct GridPlan {
    explicit GridPlan(const GridSpec& spec);

    [[nodiscard]] int axes() const { return count(points); }
    /// The numbers that one case has in the array of a node.
    [[nodiscard]] std::int64_t size(const Forest& forest, int level, int node) const;

    /// [axis]. A grid of one axis gets a second, of one point, so that no back end has that case.
    std::vector<int> points;
    Forest evaluation;
    std::map<Symbol, int> leaf_of; ///< for each spline symbol, its leaf of `evaluation`
    Forest integration;
    /// What is stored, then what each leaf of `integration` starts from.
    std::vector<Expr> outputs;
    int stored = 0;
    std::vector<std::int64_t> integral_sizes;
};

} // namespace iganet
