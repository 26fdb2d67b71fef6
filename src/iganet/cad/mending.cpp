#include "iganet/cad/mending.h"

#include <set>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/cad/element_jacobian.h"

namespace iganet {
namespace {

/// Inner nodes move to raise Jacobians towards this share of their mean.
constexpr double wanted_jacobian = 0.2;
constexpr int descent_steps = 12;
/// Edges are straightened once moving inner nodes has not helped for so many rounds, by this share
/// a round.
constexpr int gentle_rounds = 4;
constexpr double straightening_share = 0.15;
constexpr int mending_rounds = 75;
/// All rounds together visit no more cells than this.
constexpr int max_mending_visits = 80'000;
/// A cell is flat if its volume is below this share of the cube of its size.
constexpr double flat_volume = 1e-13;
constexpr double flat_slope = 1e-9;

class Mender {
public:
    Mender(ElementMesh& mesh, double least)
        : mesh_(&mesh), jacobians_(mesh), least_(least), original_(mesh.nodes),
          cells_at_(mesh.nodes.size()) {
        for (int cell = 0; cell < count(mesh.cells); ++cell) {
            measure(cell);
            if (!is_sound(cell)) {
                inverted_.insert(cell);
            }
        }
    }

    double mend(double tolerated_shift, MeshNotes& notes) {
        const int inverted = count(inverted_);
        if (inverted == 0) {
            return 0;
        }
        fix_boundaries();
        int visits = 0;
        int fewest = inverted;
        int idle_rounds = 0;
        for (int round = 0; round < mending_rounds && visits < max_mending_visits; ++round) {
            visits += count(inverted_);
            const bool straightens = idle_rounds >= gentle_rounds || round >= mending_rounds / 3;
            improve(straightens);
            idle_rounds = !straightens && count(inverted_) < fewest ? 0 : idle_rounds + 1;
            fewest = std::min(fewest, count(inverted_));
        }
        for (const int cell : inverted_) {
            halve(cell);
        }
        double shift = 0;
        for (int node = 0; node < count(original_); ++node) {
            shift = std::max(shift, is_fixed_[node] && !slides(node)
                                        ? distance(original_[node], mesh_->nodes[node])
                                        : 0);
        }
        (shift > tolerated_shift ? notes.warnings : notes.remarks)
            .push_back(fmt::format(
                "mended {}{}{}", counted(inverted, "inverted element"),
                inverted_.empty() ? ""
                                  : fmt::format(", {} by a split into triangles", inverted_.size()),
                shift > 0 ? fmt::format("; straightening moved the boundary by up to {:.2g}", shift)
                          : "; the boundary is unchanged"));
        return shift;
    }

private:
    void measure(int cell) {
        const MeshElement& element = mesh_->cells[cell];
        Box box;
        for (const int node : element.nodes) {
            cells_at_[node].push_back(cell);
            box.add(mesh_->nodes[node]);
        }
        ups_.push_back(jacobians_.up(element));
        scales_.push_back(std::abs(jacobians_.mean(element, ups_.back())));
        if (!(scales_.back() > flat_volume * std::pow(box.diagonal(), mesh_->dimension()))) {
            refuse(element, mesh_->dimension() == 2 ? "has no area" : "has no volume");
        }
    }

    [[noreturn]] void refuse(const MeshElement& cell, std::string_view fault) const {
        const ElementShape& shape = cell.type->shape();
        throw InputError(fmt::format(
            "element {}, a {} at {}, {}; mesh that place more finely", cell.number, shape.singular,
            mesh_->format(mesh_->blend(cell, shape.corner_weights(shape.centre()))), fault));
    }

    [[nodiscard]] bool is_sound(const MeshElement& element, int like) const {
        return std::ranges::all_of(
            jacobians_.samples(element, ups_[like]),
            [&](const auto& sample) { return sample.determinant >= least_ * scales_[like]; });
    }
    [[nodiscard]] bool is_sound(int cell) const { return is_sound(mesh_->cells[cell], cell); }

    /// The nodes on the outside, between regions and on named facets, and all on a curved surface.
    /// Those inside a flat face of a solid may still slide on it.
    void fix_boundaries() {
        is_fixed_.assign(mesh_->nodes.size(), mesh_->dimension() == 2 && !mesh_->is_planar());
        planes_.resize(mesh_->nodes.size());
        std::map<FacetKey, std::pair<int, std::vector<int>>> names;
        for (const MeshElement& facet : mesh_->facets) {
            names[key_of_facet(std::span(facet.nodes).first(facet.type->corners()))] = {
                facet.entity, facet.groups};
        }
        std::map<int, FacetKey> first_facets;
        for (const auto& [key, around] : mesh_->facet_cells()) {
            const MeshElement& cell = mesh_->cells[around.front().cell];
            const MeshElement& other = mesh_->cells[around.back().cell];
            if (around.size() == 2 && cell.entity == other.entity && cell.groups == other.groups &&
                !names.contains(key)) {
                continue;
            }
            std::vector<int> nodes;
            for (int node = 0; node < cell.type->nodes(); ++node) {
                if (cell.type->shape().lies_on(around.front().facet, cell.type->position(node))) {
                    nodes.push_back(cell.nodes[node]);
                }
            }
            const Point normal = normal_if_flat(nodes);
            for (const int node : nodes) {
                const FacetKey& first = first_facets.try_emplace(node, key).first->second;
                if (!is_fixed_[node]) {
                    planes_[node] = normal;
                } else if (!slides_along(node, normal) || names[first] != names[key]) {
                    planes_[node] = {};
                }
                is_fixed_[node] = true;
            }
        }
    }

    /// Of the nodes of a facet, corners first. Zero unless it is a flat face.
    [[nodiscard]] Point normal_if_flat(const std::vector<int>& nodes) const {
        if (mesh_->dimension() < 3) {
            return {};
        }
        const auto to = [&](int node) {
            return moved(mesh_->nodes[node], -1, mesh_->nodes[nodes[0]]);
        };
        const Point across = cross_product(to(nodes[1]), to(nodes[2]));
        const Point normal = moved({}, 1 / length(across), across);
        const bool is_flat = std::ranges::all_of(nodes, [&](int node) {
            return std::abs(dot(normal, to(node))) <= flat_slope * length(to(node));
        });
        return is_flat ? normal : Point{};
    }

    [[nodiscard]] bool slides(int node) const { return length(planes_[node]) > 0; }
    [[nodiscard]] bool slides_along(int node, const Point& normal) const {
        return length(normal) > 0 && length(cross_product(planes_[node], normal)) <= flat_slope;
    }

    void improve(bool straightens) {
        std::set<int> nodes;
        for (const int cell : inverted_) {
            if (straightens) {
                straighten(mesh_->cells[cell]);
            }
            nodes.insert(mesh_->cells[cell].nodes.begin(), mesh_->cells[cell].nodes.end());
        }
        for (const int node : nodes) {
            if (!is_fixed_[node] || slides(node)) {
                relax(node);
            }
            inverted_.insert(cells_at_[node].begin(), cells_at_[node].end());
        }
        std::erase_if(inverted_, [&](int cell) { return is_sound(cell); });
    }

    void straighten(const MeshElement& cell) {
        const ElementType& type = *cell.type;
        for (int node = type.corners(); node < type.nodes(); ++node) {
            const Point straight =
                mesh_->blend(cell, type.shape().corner_weights(type.position(node)));
            Point& point = mesh_->nodes[cell.nodes[node]];
            point = moved(point, straightening_share, moved(straight, -1, point));
        }
    }

    /// Steepest descent on the squared shortfalls of the Jacobians around a node, which are convex
    /// in its position.
    void relax(int node) {
        std::vector<ElementJacobians::Sample> samples;
        for (const int cell : cells_at_[node]) {
            for (const auto& [determinant, gradient] :
                 jacobians_.samples(mesh_->cells[cell], ups_[cell], node)) {
                const Point along = moved(gradient, -dot(gradient, planes_[node]), planes_[node]);
                samples.push_back(
                    {determinant / scales_[cell], moved({}, 1 / scales_[cell], along)});
            }
        }
        const auto shortfall = [](const ElementJacobians::Sample& sample, const Point& shift) {
            return std::max(0.0,
                            wanted_jacobian - sample.determinant - dot(sample.gradient, shift));
        };
        const auto penalty = [&](const Point& shift) {
            double sum = 0;
            for (const auto& sample : samples) {
                sum += shortfall(sample, shift) * shortfall(sample, shift);
            }
            return sum;
        };
        Point shift{};
        for (int step = 0; step < descent_steps; ++step) {
            Point direction{};
            for (const auto& sample : samples) {
                direction = moved(direction, shortfall(sample, shift), sample.gradient);
            }
            double curvature = 0;
            for (const auto& sample : samples) {
                const double slope =
                    shortfall(sample, shift) > 0 ? dot(sample.gradient, direction) : 0;
                curvature += slope * slope;
            }
            if (!(curvature > 0)) {
                break;
            }
            const double before = penalty(shift);
            double stride = dot(direction, direction) / curvature;
            for (int halving = 0; halving < descent_steps; ++halving, stride /= 2) {
                if (penalty(moved(shift, stride, direction)) < before) {
                    shift = moved(shift, stride, direction);
                    break;
                }
            }
        }
        mesh_->nodes[node] = moved(mesh_->nodes[node], 1, shift);
    }

    /// A quadrilateral that is not convex is two sound triangles.
    void halve(int cell) {
        const MeshElement whole = mesh_->cells[cell];
        const bool is_quadratic = whole.type->order() == 2;
        for (int start = 0; mesh_->dimension() == 2 && whole.type->corners() == 4 && start < 2;
             ++start) {
            const Point from = mesh_->nodes[whole.nodes[start]];
            mesh_->nodes.push_back(
                moved(from, 0.5, moved(mesh_->nodes[whole.nodes[start + 2]], -1, from)));
            const auto half_from = [&](int first) {
                MeshElement half = whole;
                half.type = &ElementType::numbered(is_quadratic ? 9 : 2);
                const auto at = [&](int offset, int step) {
                    return whole.nodes[offset + (first + step) % 4];
                };
                half.nodes = {at(0, 0), at(0, 1), at(0, 2)};
                if (is_quadratic) {
                    half.nodes.insert(half.nodes.end(),
                                      {at(4, 0), at(4, 1), count(mesh_->nodes) - 1});
                }
                return half;
            };
            if (is_sound(half_from(start), cell) && is_sound(half_from(start + 2), cell)) {
                mesh_->cells[cell] = half_from(start);
                mesh_->cells.push_back(half_from(start + 2));
                return;
            }
        }
        refuse(whole, "is inverted and cannot be mended");
    }

    ElementMesh* mesh_;
    ElementJacobians jacobians_;
    double least_;
    std::vector<Point> original_;
    std::vector<std::vector<int>> cells_at_;
    std::vector<bool> is_fixed_;
    /// The normal of the face on which a fixed node may slide, or zero.
    std::vector<Point> planes_;
    /// For each cell, as it was at first.
    std::vector<Point> ups_;
    std::vector<double> scales_;
    std::set<int> inverted_;
};

} // namespace

double mend_cells(ElementMesh& mesh, double least, MeshNotes& notes, double tolerated_shift) {
    // Which way the normal of a whole surface points is nobody's fault.
    if (const int turned = orient_cells(mesh);
        turned > 0 && (mesh.dimension() == 3 || turned < count(mesh.cells))) {
        notes.remarks.push_back(fmt::format("re-oriented {}", counted(turned, "inverted element")));
    }
    return Mender(mesh, least).mend(tolerated_shift, notes);
}

} // namespace iganet
