#include "iganet/backend/grid_plan.h"

#include <algorithm>
#include <tuple>

namespace iganet {
namespace {

class ForestBuilder {
public:
    ForestBuilder(Forest& forest, const Grid& grid, bool weighted)
        : forest_(&forest), grid_(&grid), weighted_(weighted) {
        forest.levels.resize(grid.size());
    }

    int root(int tensor, int component, const TensorBasis& given, const Upwinding& upwinding = {},
             const TensorBasis& trial = {}) {
        upwinding_[tensor] = upwinding;
        trials_[tensor] = trial;
        const auto [entry, added] = roots_.try_emplace({tensor, component}, count(forest_->roots));
        if (added) {
            TensorBasis& basis = bases_[tensor] = given;
            basis.resize(grid_->size(), KnotVector::uniform(0, 1));
            Forest::Root root{tensor};
            for (int axis = 0; axis < count(basis); ++axis) {
                root.tables.push_back(table(tensor, axis, 0, 0));
                root.shape.push_back(forest_->tables[root.tables.back()].columns);
            }
            root.offset = component * product(root.shape);
            forest_->roots.push_back(std::move(root));
        }
        return entry->second;
    }

    int leaf(int root, const Orders& orders, const Orders& trial_orders = {}) {
        int position = root;
        for (int axis = 0; axis < count(*grid_); ++axis) {
            const Forest::Node node{
                root, position,
                table(forest_->roots[root].tensor, axis, orders[axis], trial_orders[axis])};
            auto& level = forest_->levels[axis];
            position = static_cast<int>(std::ranges::find(level, node) - level.begin());
            if (position == count(level)) {
                level.push_back(node);
            }
        }
        return position;
    }

private:
    int table(int tensor, int axis, int order, int trial_order) {
        const auto [entry, added] =
            tables_.try_emplace({tensor, axis, order, trial_order}, count(forest_->tables));
        if (added) {
            const Rule& rule = (*grid_)[axis];
            BandMatrix matrix = test_matrix(bases_[tensor][axis], rule.points, order,
                                            upwinding_[tensor].along(axis));
            if (axis < count(trials_[tensor])) {
                const BandMatrix trials =
                    collocation_matrix(trials_[tensor][axis], rule.points, trial_order);
                matrix = FunctionPairs(matrix, trials).products(matrix, trials);
            }
            forest_->tables.push_back(weighted_ ? matrix.scaled(rule.weights) : matrix);
        }
        return entry->second;
    }

    Forest* forest_;
    const Grid* grid_;
    bool weighted_;
    std::map<int, TensorBasis> bases_;
    std::map<int, TensorBasis> trials_;
    std::map<int, Upwinding> upwinding_;
    std::map<std::pair<int, int>, int> roots_;
    std::map<std::tuple<int, int, int, int>, int> tables_;
};

} // namespace

GridPlan::GridPlan(const GridSpec& spec) : outputs(spec.stored), stored(count(spec.stored)) {
    Grid grid = spec.grid;
    grid.resize(std::max(2, count(grid)), Rule::at({0.5}));
    points = shape_of(grid);

    ForestBuilder tests(integration, grid, true);
    for (int index = 0; index < count(spec.integrals); ++index) {
        const Integral& integral = spec.integrals[index];
        std::vector<int> roots(integral.components);
        for (int component = 0; component < integral.components; ++component) {
            roots[component] =
                tests.root(index, component, integral.basis, integral.upwinding, integral.trial);
        }
        integral_sizes.push_back(
            roots.empty() ? 0 : count(roots) * product(integration.roots[roots.front()].shape));
        for (const auto& [component, orders, coefficient, trial_orders] : integral.terms) {
            if (!coefficient.is(0)) {
                const int output = stored + tests.leaf(roots[component], orders, trial_orders);
                outputs.resize(std::max(count(outputs), output + 1));
                outputs[output] = outputs[output] + coefficient;
            }
        }
    }

    ForestBuilder splines(evaluation, grid, false);
    for (const Expr& node : postorder(outputs)) {
        if (const Symbol& symbol = node.symbol();
            node.op() == Op::symbol && symbol.kind == Symbol::Kind::spline) {
            const int root =
                splines.root(symbol.index, symbol.component, spec.splines.at(symbol.index));
            leaf_of[symbol] = splines.leaf(root, symbol.orders);
        }
    }
}

std::int64_t GridPlan::size(const Forest& forest, int level, int node) const {
    const std::vector<int>& shape = forest.roots[forest.levels[level][node].root].shape;
    return product(std::span(points).first(level + 1)) *
           product(std::span(shape).subspan(level + 1));
}

} // namespace iganet
