#include "iganet/cad/mesh_patches.h"

#include <fmt/format.h>

#include "iganet/base/disjoint_sets.h"
#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/geometry/readers.h"

namespace iganet {
namespace {

/// Facets without a CAD face are grouped unless they meet at an angle with a smaller cosine: 40°.
constexpr double crease_cosine = 0.766;

/// The reference points at the corners of a patch, first axis fastest.
using PatchFrame = std::vector<Point>;

PatchFrame whole_frame(int axes) {
    PatchFrame frame;
    for (int bits = 0; bits < 1 << axes; ++bits) {
        frame.push_back({1.0 * (bits & 1), 1.0 * (bits >> 1 & 1), 1.0 * (bits >> 2)});
    }
    return frame;
}

/// From a corner to the centres of the edges and faces around it, and of the element.
PatchFrame corner_frame(const ElementShape& shape, int corner) {
    std::vector<int> ends;
    std::vector<Point> directions(3, {0, 0, 1});
    for (const std::vector<int>& edge : shape.edges) {
        if (edge[0] == corner || edge[1] == corner) {
            ends.push_back(edge[0] + edge[1] - corner);
            directions[ends.size() - 1] =
                moved(shape.corners[ends.back()], -1, shape.corners[corner]);
        }
    }
    if (dot(cross_product(directions[0], directions[1]), directions[2]) < 0) {
        std::swap(ends[0], ends[1]);
    }
    PatchFrame frame;
    for (int bits = 0; bits + 1 < 1 << shape.dimension; ++bits) {
        std::vector<int> spanned = {corner};
        for (int axis = 0; axis < shape.dimension; ++axis) {
            if ((bits >> axis & 1) != 0) {
                spanned.push_back(ends[axis]);
            }
        }
        frame.push_back(shape.centre_of(spanned));
        for (int facet = 0; spanned.size() == 3 && facet < count(shape.facets); ++facet) {
            if (shape.lies_on(facet, frame.back())) {
                frame.back() = shape.centre_of(shape.facets[facet]);
            }
        }
    }
    frame.push_back(shape.centre());
    return frame;
}

Point within_frame(const PatchFrame& frame, const Point& at) {
    Point sum{};
    for (int bits = 0; bits < count(frame); ++bits) {
        double weight = 1;
        for (int axis = 0; 1 << axis < count(frame); ++axis) {
            weight *= (bits >> axis & 1) != 0 ? at[axis] : 1 - at[axis];
        }
        sum = moved(sum, weight, frame[bits]);
    }
    return sum;
}

/// How one patch comes from any element of a type.
struct PatchRecipe {
    /// [control point, node].
    std::vector<std::vector<double>> weights;
    /// The sides that lie on a facet of the element, with that facet.
    std::vector<std::pair<Side, int>> facets;

    PatchRecipe(const ElementType& type, const PatchFrame& frame, int degree) {
        const int axes = type.dimension();
        const std::vector<int> shape(axes, degree + 1);
        for (int point = 0; point < product(shape); ++point) {
            Point at{};
            std::ranges::transform(unflatten(point, shape), at.begin(),
                                   [&](int index) { return 1.0 * index / degree; });
            at = within_frame(frame, at);
            weights.push_back(degree == 1 ? type.shape().corner_weights(at) : type.weights(at));
        }
        // Along an axis of the patch the element is a parabola, which three points give.
        for (int axis = 0; degree == 2 && axis < axes; ++axis) {
            const std::int64_t stride = stride_of(shape, axis);
            for (const std::int64_t first : entries_on({0, axis, false}, shape)) {
                for (int node = 0; node < type.nodes(); ++node) {
                    double& middle = weights[first + stride][node];
                    middle =
                        2 * middle - (weights[first][node] + weights[first + 2 * stride][node]) / 2;
                }
            }
        }
        for (int number = 1; number <= 2 * axes; ++number) {
            const Side side = Side::numbered(number);
            Point centre{0.5, 0.5, 0.5};
            centre[side.axis] = side.high ? 1 : 0;
            for (int facet = 0; facet < count(type.shape().facets); ++facet) {
                if (type.shape().lies_on(facet, within_frame(frame, centre))) {
                    facets.emplace_back(side, facet);
                }
            }
        }
    }
};

/// Splitting a simplex halves its edges, so all its neighbours must be split too.
bool needs_splitting(const ElementMesh& mesh) {
    return !std::ranges::all_of(
        mesh.cells, [](const MeshElement& cell) { return cell.type->shape().is_tensor_product(); });
}

class PatchMaker {
public:
    explicit PatchMaker(const ElementMesh& mesh)
        : mesh_(&mesh), axes_(mesh.dimension()), coordinates_(mesh.is_planar() ? 2 : 3),
          splits_(needs_splitting(mesh)),
          degree_(std::ranges::any_of(mesh.cells,
                                      [&](const MeshElement& cell) { return mesh.is_curved(cell); })
                      ? 2
                      : 1) {}

    Geometry make() {
        const bool has_groups = std::ranges::any_of(
            mesh_->cells, [](const MeshElement& cell) { return !cell.groups.empty(); });
        for (const MeshElement& cell : mesh_->cells) {
            first_patches_.push_back(count(geometry_.patches));
            std::set<std::string> regions;
            for (const int group : cell.groups) {
                regions.insert(mesh_->name_of_group(axes_, group));
            }
            if (!has_groups && cell.entity > 0) {
                regions.insert(entity_name(axes_, cell.entity));
            }
            for (const PatchRecipe& recipe : recipes_of(*cell.type)) {
                for (const std::string& region : regions) {
                    geometry_.regions[region].push_back(count(geometry_.patches));
                }
                add_patch(geometry_, patch_of(cell, recipe));
            }
        }
        name_sides();
        return std::move(geometry_);
    }

private:
    static std::string entity_name(int dimension, int tag) {
        return fmt::format("{}{}", std::array{"curve", "face", "solid"}.at(dimension - 1), tag);
    }

    const std::vector<PatchRecipe>& recipes_of(const ElementType& type) {
        std::vector<PatchRecipe>& recipes = recipes_[&type];
        while (count(recipes) < (splits_ ? type.corners() : 1)) {
            recipes.emplace_back(
                type, splits_ ? corner_frame(type.shape(), count(recipes)) : whole_frame(axes_),
                degree_);
        }
        return recipes;
    }

    [[nodiscard]] Patch patch_of(const MeshElement& cell, const PatchRecipe& recipe) const {
        Patch patch{.basis = TensorBasis(axes_, KnotVector::uniform(degree_, 1)),
                    .dimension = coordinates_,
                    .number = count(geometry_.patches) + 1};
        patch.points.reserve(recipe.weights.size() * coordinates_);
        for (const std::vector<double>& weights : recipe.weights) {
            const Point point = mesh_->blend(cell, weights);
            patch.points.insert(patch.points.end(), point.begin(), point.begin() + coordinates_);
        }
        return patch;
    }

    void add_sides(const CellFacet& facet, std::vector<Side>& sides) {
        int patch = first_patches_[facet.cell];
        for (const PatchRecipe& recipe : recipes_of(*mesh_->cells[facet.cell].type)) {
            for (const auto& [side, own] : recipe.facets) {
                if (own == facet.facet) {
                    sides.push_back({patch, side.axis, side.high});
                }
            }
            ++patch;
        }
    }

    /// A physical group comes before any other name, and hides its CAD faces from lists.
    void name_sides() {
        FacetCells unnamed = mesh_->facet_cells();
        std::map<std::string, std::vector<Side>> listed;
        for (const MeshElement& facet : mesh_->facets) {
            const auto found =
                unnamed.find(key_of_facet(std::span(facet.nodes).first(facet.type->corners())));
            if (found == unnamed.end() || (facet.groups.empty() && facet.entity <= 0)) {
                continue;
            }
            const CellFacet own = found->second.front();
            for (const int group : facet.groups) {
                add_sides(own, geometry_.boundaries[mesh_->name_of_group(axes_ - 1, group)]);
                add_sides(own, geometry_.aliases[std::to_string(group)]);
            }
            if (facet.entity > 0) {
                const std::string name = entity_name(axes_ - 1, facet.entity);
                add_sides(own, geometry_.aliases[name]);
                if (facet.groups.empty() && found->second.size() == 1) {
                    listed[name];
                }
            }
            unnamed.erase(found);
        }
        for (auto& [name, sides] : listed) {
            sides = std::move(geometry_.aliases.extract(name).mapped());
        }
        name_by_creases(unnamed, listed);
        geometry_.boundaries.merge(listed);
        for (auto& [name, sides] : geometry_.boundaries) {
            const std::set distinct(sides.begin(), sides.end());
            sides.assign(distinct.begin(), distinct.end());
        }
    }

    /// The unit normal of a face, or the direction of an edge.
    [[nodiscard]] Point direction_of(const std::vector<int>& corners) const {
        const auto between = [&](int from, int to) {
            return moved(mesh_->nodes[corners[to]], -1, mesh_->nodes[corners[from]]);
        };
        const Point direction = axes_ == 2
                                    ? between(0, 1)
                                    : cross_product(between(0, 2), between(1, count(corners) - 1));
        return moved({}, 1 / length(direction), direction);
    }

    /// Gmsh saves no boundary elements outside physical groups, and other programs often none.
    void name_by_creases(const FacetCells& unnamed,
                         std::map<std::string, std::vector<Side>>& named) {
        std::vector<CellFacet> outer;
        for (const auto& [key, around] : unnamed) {
            if (around.size() == 1) {
                outer.push_back(around.front());
            }
        }
        DisjointSets smooth(count(outer));
        std::map<std::pair<int, int>, std::pair<int, Point>> by_ridge;
        for (int facet = 0; facet < count(outer); ++facet) {
            const std::vector<int> corners = mesh_->corners_of(outer[facet]);
            const Point direction = direction_of(corners);
            for (int i = 0; i < count(corners); ++i) {
                const auto& [other, its_direction] =
                    by_ridge
                        .try_emplace(
                            std::minmax(corners[i], corners[(i + axes_ - 2) % count(corners)]),
                            facet, direction)
                        .first->second;
                if (dot(direction, its_direction) > crease_cosine) {
                    smooth.join(facet, other);
                }
            }
        }
        std::map<std::int64_t, int> numbers;
        for (int facet = 0; facet < count(outer); ++facet) {
            const int number =
                numbers.try_emplace(smooth.master(facet), count(numbers) + 1).first->second;
            add_sides(outer[facet], named[fmt::format("unnamed{}", number)]);
        }
    }

    const ElementMesh* mesh_;
    int axes_;
    int coordinates_;
    bool splits_;
    int degree_;
    std::map<const ElementType*, std::vector<PatchRecipe>> recipes_;
    std::vector<int> first_patches_;
    Geometry geometry_;
};

} // namespace

void require_few_patches(const ElementMesh& mesh) {
    const bool splits = needs_splitting(mesh);
    double patches = 0;
    for (const MeshElement& cell : mesh.cells) {
        patches += splits ? cell.type->corners() : 1;
    }
    limits::require(patches, limits::patches, fmt::format("patches of {}", mesh.count_cells()));
}

Geometry patches_of(const ElementMesh& mesh) {
    require_few_patches(mesh);
    Geometry geometry = PatchMaker(mesh).make();
    geometry.origin = Geometry::Origin::mesh;
    // Mending looks at samples, between which a sliver can stay folded.
    geometry.tolerated_fold = 1e-4;
    return geometry;
}

} // namespace iganet
