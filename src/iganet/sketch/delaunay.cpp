#include "iganet/sketch/delaunay.h"

#include <algorithm>

namespace iganet {
namespace {

__extension__ using Wide = __int128;

/// The test for circles has four factors of twice this size, and must fit a Wide.
constexpr std::int64_t grid_reach = std::int64_t{1} << 29;

} // namespace

Delaunay::Delaunay(const std::vector<Vec>& points) {
    double size = 0;
    for (const Vec& point : points) {
        size = std::max({size, std::abs(point.x - points[0].x), std::abs(point.y - points[0].y)});
    }
    for (const Vec& point : points) {
        const Vec scaled = (0.75 * grid_reach / size) * (point - points[0]);
        points_.push_back({std::llround(scaled.x), std::llround(scaled.y)});
    }
    const int first = count(points);
    points_.insert(points_.end(), {{-grid_reach, -grid_reach},
                                   {grid_reach, -grid_reach},
                                   {grid_reach, grid_reach},
                                   {-grid_reach, grid_reach}});
    add(first, first + 1, first + 2);
    add(first, first + 2, first + 3);
}

std::optional<Delaunay> Delaunay::of(const std::vector<Vec>& points,
                                     const std::vector<Edge>& edges) {
    Delaunay result(points);
    for (int point = 0; point < count(points); ++point) {
        if (!result.insert(point, point > 0 ? point - 1 : count(points))) {
            return std::nullopt;
        }
    }
    for (const auto& [from, to] : edges) {
        if (!result.constrain(from, to)) {
            return std::nullopt;
        }
    }
    // Of two that cross, the later has removed the earlier.
    const bool has_all =
        std::ranges::all_of(edges, [&](const Edge& edge) { return result.apexes_.contains(edge); });
    return has_all ? std::optional(std::move(result)) : std::nullopt;
}

std::int64_t Delaunay::orientation(int a, int b, int c) const {
    return cross(points_[b] - points_[a], points_[c] - points_[a]);
}

bool Delaunay::in_circle(int a, int b, int c, int point) const {
    const auto term = [&](int lifted, int first, int second) {
        const auto offset = points_[lifted] - points_[point];
        return static_cast<Wide>(dot(offset, offset)) * orientation(point, first, second);
    };
    return term(a, b, c) + term(b, c, a) + term(c, a, b) > 0;
}

void Delaunay::add(int a, int b, int c) {
    apexes_[{a, b}] = c;
    apexes_[{b, c}] = a;
    apexes_[{c, a}] = b;
}

void Delaunay::remove(int a, int b, int c) {
    apexes_.erase({a, b});
    apexes_.erase({b, c});
    apexes_.erase({c, a});
}

// Bowyer and Watson: walk to the point's triangle, and replace all whose circles hold it.
bool Delaunay::insert(int point, int near) {
    auto [a, b] = apexes_.lower_bound({near, 0})->first;
    for (;;) {
        const int c = apexes_.at({a, b});
        if (orientation(a, b, point) < 0) {
            std::swap(a, b);
        } else if (orientation(b, c, point) < 0) {
            a = c;
        } else if (orientation(c, a, point) < 0) {
            b = c;
        } else {
            if (!in_circle(a, b, c, point)) {
                return false;
            }
            remove(a, b, c);
            dig(point, a, b);
            dig(point, b, c);
            dig(point, c, a);
            return true;
        }
    }
}

void Delaunay::dig(int point, int a, int b) {
    const auto beyond = apexes_.find({b, a});
    if (beyond == apexes_.end() || !in_circle(b, a, beyond->second, point)) {
        add(point, a, b);
        return;
    }
    const int apex = beyond->second;
    remove(b, a, apex);
    dig(point, a, apex);
    dig(point, apex, b);
}

bool Delaunay::constrain(int from, int to) {
    if (apexes_.contains({from, to})) {
        return true;
    }
    const auto last = apexes_.lower_bound({from + 1, 0});
    const auto first = std::find_if(apexes_.lower_bound({from, 0}), last, [&](const auto& entry) {
        return orientation(from, to, entry.first.second) < 0 &&
               orientation(from, to, entry.second) > 0;
    });
    if (first == last) {
        return false;
    }
    std::vector right{first->first.second};
    std::vector left{first->second};
    remove(from, right.back(), left.back());
    for (;;) {
        const int apex = apexes_.at({left.back(), right.back()});
        remove(left.back(), right.back(), apex);
        if (apex == to) {
            break;
        }
        if (orientation(from, to, apex) == 0) {
            return false;
        }
        (orientation(from, to, apex) > 0 ? left : right).push_back(apex);
    }
    std::ranges::reverse(right);
    fill(from, to, left);
    fill(to, from, right);
    return true;
}

void Delaunay::fill(int a, int b, std::span<const int> chain) {
    if (chain.empty()) {
        return;
    }
    int best = 0;
    for (int i = 1; i < count(chain); ++i) {
        best = in_circle(a, b, chain[best], chain[i]) ? i : best;
    }
    add(a, b, chain[best]);
    fill(a, chain[best], chain.first(best));
    fill(chain[best], b, chain.subspan(best + 1));
}

} // namespace iganet
