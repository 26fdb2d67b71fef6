#include "iganet/sketch/quadrangulation.h"

#include "iganet/sketch/cells.h"
#include <random>
#include <utility>

namespace iganet {
namespace {

constexpr double first_temperature = 2.5;
constexpr double last_temperature = 0.15;
constexpr int longest_move = 12;
constexpr double hopeless_rise = 20;

/// Each edge is kept, split or removed. A cell is a triangle, or two without their common edge,
/// and can be filled if it has an even number of sides. A move changes edges, one after the other,
/// until that holds again.
class Annealing {
public:
    Annealing(Front& front, const std::vector<Triangle>& triangles, std::uint64_t seed)
        : front_(&front), triangles_(&triangles), edges_of_(triangles.size()),
          known_(triangles.size()), draws_(seed) {
        std::map<Front::Ends, int> numbers;
        for (int i = 0; i < count(triangles); ++i) {
            for (int k = 0; k < 3; ++k) {
                const Front::Ends ends =
                    std::minmax(triangles[i].nodes[k], triangles[i].nodes[(k + 1) % 3]);
                const auto [entry, is_new] = numbers.try_emplace(ends, count(edges_));
                if (is_new) {
                    edges_.push_back(
                        {.middle = front.add_middle(ends),
                         .is_of_front = front.edges().contains(ends),
                         .stays_split = front.edges().contains(ends) && !front.may_split(ends)});
                }
                edges_[entry->second].triangles[is_new ? 0 : 1] = i;
                edges_of_[i][k] = entry->second;
            }
        }
        for (int i = 0; i < count(triangles); ++i) {
            costs_.push_back(cost_of(i));
        }
    }

    void run(int sweeps) {
        for (int sweep = 0; sweep < sweeps; ++sweep) {
            const double temperature =
                first_temperature *
                std::pow(last_temperature / first_temperature, (sweep + 1.0) / sweeps);
            for (int edge = 0; edge < count(edges_); ++edge) {
                move(edge, temperature);
            }
        }
    }

    /// Whether a triangle is the first of its cell.
    [[nodiscard]] bool leads(int triangle) const { return partner_of(triangle) >= triangle; }

    [[nodiscard]] Cell cell(int triangle) const {
        const Sides sides = sides_of(triangle);
        std::vector<int> ring;
        Vec centre;
        for (int k = 0; k < sides.size; ++k) {
            const Edge& edge = edges_[sides.edges[k]];
            ring.push_back(sides.nodes[k]);
            if (edge.state == State::split) {
                ring.push_back(edge.middle);
            }
            // That of a Coons patch, which follows curved sides.
            const Vec chord = between(front_->nodes[sides.nodes[k]].at,
                                      front_->nodes[sides.nodes[(k + 1) % sides.size]].at, 0.5);
            centre += chord / sides.size + 0.5 * (front_->nodes[edge.middle].at - chord);
        }
        return {*front_, ring, centre};
    }

private:
    enum class State : std::uint8_t { kept, split, removed };
    struct Edge {
        std::array<int, 2> triangles{-1, -1};
        int middle = 0;
        bool is_of_front = false;
        bool stays_split = false;
        State state = State::split;
    };
    /// Of a cell, anticlockwise.
    struct Sides {
        int size = 0;
        std::array<int, 4> nodes{};
        std::array<int, 4> edges{};
        unsigned splits = 0; ///< a bit for each
    };

    // The standard fixes an engine's numbers, but not those of a distribution.
    double uniform() { return static_cast<double>(draws_() >> 11U) * 0x1p-53; }
    int below(int end) { return static_cast<int>(end * uniform()); }

    /// Which of its edges is removed; 3 for none.
    [[nodiscard]] int opening_of(int triangle) const {
        int k = 0;
        while (k < 3 && edges_[edges_of_[triangle][k]].state != State::removed) {
            ++k;
        }
        return k;
    }

    /// Itself if it has none.
    [[nodiscard]] int partner_of(int triangle) const {
        const int k = opening_of(triangle);
        if (k == 3) {
            return triangle;
        }
        const auto [first, second] = edges_[edges_of_[triangle][k]].triangles;
        return first + second - triangle;
    }

    /// Each gives its cell one side, where a split one gives two.
    [[nodiscard]] std::ptrdiff_t kept_edges(int triangle) const {
        return std::ranges::count_if(edges_of_[triangle],
                                     [&](int edge) { return edges_[edge].state == State::kept; });
    }

    [[nodiscard]] Sides sides_of(int triangle) const {
        Sides sides;
        const int partner = partner_of(triangle);
        for (int part = 0; part < (partner == triangle ? 1 : 2); ++part) {
            const int own = part == 0 ? triangle : partner;
            const int opening = opening_of(own);
            for (int step = 1; step < (opening == 3 ? 4 : 3); ++step, ++sides.size) {
                const int k = (opening + step) % 3;
                sides.nodes[sides.size] = (*triangles_)[own].nodes[k];
                sides.edges[sides.size] = edges_of_[own][k];
                sides.splits |=
                    edges_[edges_of_[own][k]].state == State::split ? 1U << sides.size : 0;
            }
        }
        return sides;
    }

    /// The triangle's share of its cell's.
    double cost_of(int triangle) {
        const int first = std::min(triangle, partner_of(triangle));
        const Sides sides = sides_of(first);
        double& cost = known_[first][16 * opening_of(first) + sides.splits];
        if (cost == 0) {
            cost = cell(first).cost();
            for (int k = 0; k < sides.size; ++k) {
                const Edge& edge = edges_[sides.edges[k]];
                const int segment = front_->nodes[edge.middle].segment;
                cost += edge.state == State::split && front_->rings().has(segment)
                            ? count(front_->rings().layers(segment))
                            : 0;
            }
        }
        return cost / (sides.size - 2);
    }

    void touch(int triangle) {
        if (triangle >= 0 && std::ranges::count(touched_, triangle) == 0) {
            touched_.push_back(triangle);
        }
    }

    void set(int edge, State state) {
        undo_.emplace_back(edge, std::exchange(edges_[edge].state, state));
        touch(edges_[edge].triangles[0]);
        touch(edges_[edge].triangles[1]);
    }

    void change(int edge) {
        const Edge& own = edges_[edge];
        if (own.stays_split) {
            return;
        }
        const int states = own.is_of_front ? 2 : 3;
        const auto state =
            static_cast<State>((static_cast<int>(own.state) + 1 + below(states - 1)) % states);
        for (const int triangle : own.triangles) {
            if (const int k = state == State::removed ? opening_of(triangle) : 3; k < 3) {
                set(edges_of_[triangle][k], static_cast<State>(below(2)));
            }
        }
        set(edge, state);
    }

    /// False if it finds no end.
    bool mend_parity() {
        for (int step = 0; step < longest_move; ++step) {
            const auto odd = std::ranges::find_if(touched_, [&](int triangle) {
                const int partner = partner_of(triangle);
                return (kept_edges(triangle) + (partner == triangle ? 0 : kept_edges(partner))) %
                           2 ==
                       1;
            });
            if (odd == touched_.end()) {
                return true;
            }
            const Sides sides = sides_of(*odd);
            const int first = below(sides.size);
            const bool goes_back = sides.edges[first] == undo_.back().first;
            change(
                sides.edges[goes_back ? (first + 1 + below(sides.size - 1)) % sides.size : first]);
        }
        return false;
    }

    void move(int edge, double temperature) {
        undo_.clear();
        touched_.clear();
        change(edge);
        if (mend_parity()) {
            for (int i = 0, direct = count(touched_); i < direct; ++i) {
                touch(partner_of(touched_[i]));
            }
            double rise = 0;
            for (const int triangle : touched_) {
                rise += cost_of(triangle) - costs_[triangle];
            }
            if (rise <= 0 ||
                (rise < hopeless_rise * temperature && uniform() < std::exp(-rise / temperature))) {
                for (const int triangle : touched_) {
                    costs_[triangle] = cost_of(triangle);
                }
                return;
            }
        }
        for (; !undo_.empty(); undo_.pop_back()) {
            edges_[undo_.back().first].state = undo_.back().second;
        }
    }

    const Front* front_;
    const std::vector<Triangle>* triangles_;
    std::vector<Edge> edges_;
    std::vector<std::array<int, 3>> edges_of_;
    std::vector<std::array<double, 64>> known_; ///< [triangle][opening, splits]; 0 until needed
    std::vector<double> costs_;
    std::vector<std::pair<int, State>> undo_;
    std::vector<int> touched_;
    std::mt19937_64 draws_;
};

/// Takes the nodes that are used from the front, and puts the rings behind it.
class LayoutWriter {
public:
    explicit LayoutWriter(const Front& front) : front_(&front) {}

    void add(const std::array<int, 4>& corners, int loop) {
        Layout::Quad quad{.loop = loop};
        for (int k = 0; k < 4; ++k) {
            const int from = corners[k];
            const int to = corners[(k + 1) % 4];
            const Front::Edge* edge = front_->find(from, to);
            quad.nodes[k] = node(from, false);
            quad.sides[k] = edge != nullptr ? edge->course : Course();
            if (const Course& outer = quad.sides[k]; front_->rings().has(outer.segment)) {
                layout.quads.push_back(
                    {{node(from, true), node(to, true), node(to, false), node(from, false)},
                     {Course{outer.segment, outer.from, outer.to, 1, true}, Course(),
                      outer.reversed(), Course()},
                     loop,
                     front_->rings().layers(outer.segment)});
            }
        }
        layout.quads.push_back(quad);
    }

    Layout layout;

private:
    int node(int index, bool is_on_hole) {
        const auto [entry, is_new] = numbers_.try_emplace({index, is_on_hole}, count(layout.nodes));
        if (is_new) {
            const Front::Node& own = front_->nodes[index];
            const bool is_free =
                own.segment < 0 || (front_->rings().has(own.segment) && !is_on_hole);
            layout.nodes.push_back(
                is_free ? Layout::Node{.place = own.at}
                        : Layout::Node{own.vertex, own.vertex < 0 ? own.segment : -1, {own.t, 0}});
        }
        return entry->second;
    }

    const Front* front_;
    std::map<std::pair<int, bool>, int> numbers_;
};

} // namespace

Layout quadrangulate(Front front, const std::vector<Triangle>& triangles, int sweeps,
                     std::uint64_t seed) {
    Annealing annealing(front, triangles, seed);
    annealing.run(sweeps);
    LayoutWriter writer(front);
    for (int i = 0; i < count(triangles); ++i) {
        if (annealing.leads(i)) {
            for (const std::array<int, 4>& quad : annealing.cell(i).fill(front)) {
                writer.add(quad, triangles[i].loop);
            }
        }
    }
    return writer.layout;
}

} // namespace iganet
