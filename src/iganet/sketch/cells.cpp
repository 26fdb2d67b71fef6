#include "iganet/sketch/cells.h"

#include "iganet/sketch/distortion.h"

namespace iganet {
namespace {

constexpr double core_share = 0.5;
/// Smoothing leaves about this share of an angle's distance from a right one.
constexpr double kept_shear = 0.75;
/// A node that is flat may be so from both sides, which no smoothing mends.
constexpr double hopeless_angle = 175 * one_degree;

} // namespace

Cell::Cell(const Front& front, std::vector<int> ring, const Vec& centre) : ring_(std::move(ring)) {
    const int size = count(ring_);
    const auto direction = [&](int k) { return Vec::unit(2 * half_turn * k / size); };
    std::array<Vec, 2> axes{};
    for (int k = 0; k < size; ++k) {
        const Front::Node& node = front.nodes[ring_[k]];
        const int next = ring_[(k + 1) % size];
        const Front::Edge* edge = front.find(ring_[k], next);
        points_.push_back({node.at, node.segment < 0 || front.rings().has(node.segment),
                           edge != nullptr && edge->course.is_on_segment,
                           front.deviation(ring_[k], next),
                           front.deviation(ring_[k], ring_[(k + size - 1) % size])});
        axes[0] += (2 * direction(k).x / size) * (node.at - centre);
        axes[1] += (2 * direction(k).y / size) * (node.at - centre);
    }
    // The smaller copy is an affine image of a regular polygon, and so convex.
    for (int k = 0; k < size; ++k) {
        points_.push_back(
            {centre + core_share * (direction(k).x * axes[0] + direction(k).y * axes[1])});
    }
    points_.push_back({centre});
    try_patterns(0, {});
    if (cost_ > size + 1) {
        std::vector<Corners> layer;
        for (int k = 0; k < size; ++k) {
            layer.push_back({k, (k + 1) % size, size + (k + 1) % size, size + k});
        }
        try_patterns(size, layer);
    }
}

void Cell::try_patterns(int first, std::vector<Corners> quads) {
    const int size = count(ring_);
    const auto at = [&](int k) { return first + k % size; };
    const std::size_t given = quads.size();
    double base = 0;
    for (const Corners& quad : quads) {
        base += cost_of(quad);
    }
    const auto weigh = [&] {
        double cost = base;
        for (const Corners& quad : std::span(quads).subspan(given)) {
            cost += cost_of(quad);
        }
        if (cost < cost_) {
            cost_ = cost;
            quads_ = quads;
        }
        quads.resize(given);
    };
    // Itself, or its halves.
    for (int start = 0; start < (size == 4 ? 1 : size == 6 ? 3 : 0); ++start) {
        for (int k = start; k < start + size - 1; k += 3) {
            quads.push_back({at(k), at(k + 1), at(k + 2), at(k + 3)});
        }
        weigh();
    }
    // A star from the centre to every other node.
    for (int start = 0; start < 2 && size > 4; ++start) {
        for (int k = start; k < start + size; k += 2) {
            quads.push_back({at(k), at(k + 1), at(k + 2), 2 * size});
        }
        weigh();
    }
}

double Cell::cost_of(const Corners& quad) const {
    const int size = count(ring_);
    double distortion = 0;
    for (int k = 0; k < 4; ++k) {
        const Corner& own = points_[quad[k]];
        const Corner& next = points_[quad[(k + 1) % 4]];
        const Corner& previous = points_[quad[(k + 3) % 4]];
        const bool leads = quad[k] < size && quad[(k + 1) % 4] == (quad[k] + 1) % size;
        const bool follows = quad[k] < size && quad[(k + 3) % 4] == (quad[k] + size - 1) % size;
        const Vec ratio = (previous.at - own.at) / (next.at - own.at);
        double angle = std::atan2(ratio.y, ratio.x);
        angle += (angle < -half_turn / 2 ? 2 * half_turn : 0) - (leads ? own.ahead : 0) +
                 (follows ? own.behind : 0);
        const bool is_given = leads && follows && own.starts_edge && previous.starts_edge;
        if (is_given && angle < half_turn / 2) {
            angle = std::max(angle, half_turn / 6);
        } else if (!is_given && angle > 0 && angle < hopeless_angle) {
            angle = std::lerp(half_turn / 2, angle,
                              own.is_free || next.is_free || previous.is_free ? kept_shear : 1);
        }
        distortion += shear_of(std::sin(angle), 0.2).first +
                      stretch_weight * std::pow(std::log(ratio.length()), 2);
    }
    return std::isfinite(distortion) ? 1 + distortion_cost * distortion / 4 : 1e6;
}

std::vector<std::array<int, 4>> Cell::fill(Front& front) const {
    std::vector<int> nodes = ring_;
    nodes.resize(points_.size(), -1);
    std::vector<Corners> quads = quads_;
    for (Corners& quad : quads) {
        for (int& corner : quad) {
            if (nodes[corner] < 0) {
                nodes[corner] = count(front.nodes);
                front.nodes.push_back({points_[corner].at});
            }
            corner = nodes[corner];
        }
    }
    return quads;
}

} // namespace iganet
