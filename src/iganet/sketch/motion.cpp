#include "iganet/sketch/motion.h"

#include <numeric>

namespace iganet {
namespace {

constexpr int most_drivers = 100;
/// A fixed node that strays by less than this share of its sides needs no driver.
constexpr double least_shift = 0.02;
constexpr int relaxations = 60;
constexpr double moving_share = 0.25;

/// [node]: others, with weights that add up to 1.
using Neighbours = std::vector<std::map<int, double>>;

/// Floater's, which carry an affine motion along exactly.
Neighbours mean_value_weights(const Layout& layout, const std::vector<Vec>& positions) {
    Neighbours neighbours(positions.size());
    for (const Layout::Quad& quad : layout.quads) {
        for (int k = 0; k < 4; ++k) {
            const int node = quad.nodes[k];
            const std::array others = {quad.nodes[(k + 1) % 4], quad.nodes[(k + 3) % 4]};
            const double angle = std::abs(angle_between(positions[others[0]] - positions[node],
                                                        positions[others[1]] - positions[node]));
            for (const int other : others) {
                neighbours[node][other] += std::tan(std::clamp(angle, 0.01, 3.0) / 2) /
                                           (positions[other] - positions[node]).length();
            }
        }
    }
    for (std::map<int, double>& own : neighbours) {
        const double total =
            std::accumulate(own.begin(), own.end(), 0.0,
                            [](double sum, const auto& entry) { return sum + entry.second; });
        for (auto& entry : own) {
            entry.second /= total;
        }
    }
    return neighbours;
}

/// `given` is [node, coordinate]: how each moves without a motion of its own.
std::vector<Vec> harmonic_motion(const Layout& layout, const Figure& middle,
                                 const Neighbours& neighbours, const std::vector<double>& given) {
    std::vector<Vec> shifts;
    for (std::size_t i = 0; i < given.size(); i += 2) {
        shifts.push_back({given[i], given[i + 1]});
    }
    std::vector<Vec> motion(shifts.size());
    for (int sweep = 0; sweep < relaxations; ++sweep) {
        for (int i = 0; i < count(shifts); ++i) {
            const Layout::Node& node = layout.nodes[i];
            if (!is_movable(node, middle)) {
                continue;
            }
            Vec step = -shifts[i];
            for (const auto& [other, weight] : neighbours[i]) {
                step += weight * shifts[other];
            }
            const Vec along = node.segment < 0 ? Vec{1, 0} : middle.path(node.segment).along;
            step = node.segment < 0 ? step : Vec{(step / along).x, 0};
            motion[i] += step;
            shifts[i] += step * along;
        }
    }
    return motion;
}

std::vector<int> hops_from_moving(const Neighbours& neighbours, const std::vector<double>& given) {
    const double largest =
        std::abs(std::ranges::max(given, {}, [](double x) { return std::abs(x); }));
    std::vector<int> hops(neighbours.size(), count(neighbours));
    std::vector<int> reached;
    for (std::size_t node = 0; node < neighbours.size(); ++node) {
        if (std::hypot(given[2 * node], given[2 * node + 1]) > moving_share * largest) {
            hops[node] = 0;
            reached.push_back(static_cast<int>(node));
        }
    }
    for (std::size_t next = 0; next < reached.size(); ++next) {
        const int node = reached[next];
        for (const auto& [other, weight] : neighbours[node]) {
            if (hops[other] > hops[node] + 1) {
                hops[other] = hops[node] + 1;
                reached.push_back(other);
            }
        }
    }
    return hops;
}

} // namespace

bool is_movable(const Layout::Node& node, const Figure& figure) {
    return node.vertex < 0 && !figure.periodic.contains(node.segment) &&
           (node.segment < 0 || figure.path(node.segment).is_line());
}

std::vector<double> local_sizes(const Layout& layout, const std::vector<Vec>& positions) {
    std::vector<double> sizes(positions.size(), HUGE_VAL);
    for (const Layout::Quad& quad : layout.quads) {
        for (int k = 0; k < 4; ++k) {
            const std::array ends = {quad.nodes[k], quad.nodes[(k + 1) % 4]};
            for (const int node : ends) {
                sizes[node] =
                    std::min(sizes[node], (positions[ends[0]] - positions[ends[1]]).length());
            }
        }
    }
    return sizes;
}

MotionModes choose_drivers(Layout& layout, std::span<const Figure> cases) {
    const std::vector<Vec> middle = layout.positions(cases[0]);
    const std::vector<double> sizes = local_sizes(layout, middle);
    // [node, coordinate][case]: what the modes so far leave of each shift.
    std::vector<std::vector<double>> rests(2 * middle.size());
    for (const Figure& figure : cases) {
        const std::vector<Vec> positions = layout.positions(figure);
        for (int node = 0; node < count(middle); ++node) {
            rests[2 * node].push_back(positions[node].x - middle[node].x);
            rests[2 * node + 1].push_back(positions[node].y - middle[node].y);
        }
    }
    const auto mean_product = [&](const std::vector<double>& a, const std::vector<double>& b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) / count(cases);
    };
    // Gram and Schmidt, with the largest shift for its surroundings first.
    MotionModes modes;
    std::vector<std::vector<double>> shares; // [mode][node, coordinate]
    while (count(shares) < most_drivers) {
        int pivot = -1;
        double largest = least_shift;
        for (int i = 0; i < count(rests); ++i) {
            const double shift = std::sqrt(mean_product(rests[i], rests[i])) / sizes[i / 2];
            if (shift > 1.001 * largest && !is_movable(layout.nodes[i / 2], cases[0])) {
                pivot = i;
                largest = shift;
            }
        }
        if (pivot < 0) {
            break;
        }
        const double norm = largest * sizes[pivot / 2];
        layout.drivers.push_back(
            {pivot / 2, pivot % 2, pivot % 2 == 0 ? middle[pivot / 2].x : middle[pivot / 2].y});
        std::vector<double> weights(layout.drivers.size());
        weights.back() = 1 / norm;
        for (int mode = 0; mode < count(shares); ++mode) {
            for (int driver = 0; driver <= mode; ++driver) {
                weights[driver] -= shares[mode][pivot] * modes.weights[mode][driver] / norm;
            }
        }
        modes.weights.push_back(weights);
        std::vector<double>& values = modes.values.emplace_back(rests[pivot]);
        for (double& value : values) {
            value /= norm;
        }
        std::vector<double>& own = shares.emplace_back();
        for (std::vector<double>& rest : rests) {
            own.push_back(mean_product(rest, values));
            for (int row = 0; row < count(rest); ++row) {
                rest[row] -= own.back() * values[row];
            }
        }
    }
    const Neighbours neighbours = mean_value_weights(layout, middle);
    for (const std::vector<double>& own : shares) {
        modes.motions.push_back(harmonic_motion(layout, cases[0], neighbours, own));
        modes.hops.push_back(hops_from_moving(neighbours, own));
    }
    return modes;
}

} // namespace iganet
