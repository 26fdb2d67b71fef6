#include "iganet/sketch/smoothing.h"

#include <numeric>

#include "iganet/sketch/coons.h"
#include "iganet/sketch/distortion.h"
#include "iganet/sketch/minimise.h"
#include "iganet/sketch/motion.h"
#include <memory>

namespace iganet {
namespace {

constexpr int least_batch = 12;
constexpr int cases_per_driver = 3;
constexpr int smoothing_rounds = 6;
constexpr int smoothing_steps = 100;
/// A case whose patches are all less sheared than this needs no say in the motion.
constexpr double fair_sine = 0.35;
constexpr int untangling_steps = 40;
constexpr double first_softening = 0.3;
constexpr double softening_ratio = 0.4;
constexpr double last_softening = 0.002;
constexpr int checking_density = 4;
/// Holds the unknowns that no case has a use for. It grows with each side between a node and what
/// a mode moves, or a few cases would tie nodes to far holes by chance.
constexpr std::array inertias = {1e-3, 1e-3, 1e-3, 0.03, 0.3};

/// The stencils of a layout's quadrilaterals. Most are the same in all cases, and are made once.
class Stencils {
public:
    using Shared = std::shared_ptr<const std::vector<CoonsStencil>>;

    Stencils(const Layout& layout, const Figure& middle, int density)
        : layout_(&layout), middle_(&middle), density_(density) {
        for (const Layout::Quad& quad : layout.quads) {
            usual_.push_back(
                std::make_shared<std::vector<CoonsStencil>>(stencils_of(quad, middle, density)));
        }
    }

    [[nodiscard]] Shared of(int quad, const Figure& figure) const {
        const auto keeps_shape = [&](const Course& side) {
            if (side.bulge == 0 || figure.path(side.segment).is_line()) {
                return true;
            }
            const Path<double>& path = figure.path(side.segment);
            return path.kind == Path<double>::Kind::circle &&
                   path.sweep == middle_->path(side.segment).sweep;
        };
        const Layout::Quad& own = layout_->quads[quad];
        return &figure == middle_ || std::ranges::all_of(own.sides, keeps_shape)
                   ? usual_[quad]
                   : std::make_shared<std::vector<CoonsStencil>>(
                         stencils_of(own, figure, density_));
    }

private:
    const Layout* layout_;
    const Figure* middle_;
    int density_;
    std::vector<Shared> usual_;
};

std::array<Vec, 4> corners_of(const Layout::Quad& quad, const std::vector<Vec>& positions) {
    return {positions[quad.nodes[0]], positions[quad.nodes[1]], positions[quad.nodes[2]],
            positions[quad.nodes[3]]};
}

Grade grade_of(const Layout& layout, const Figure& figure, const Stencils& all) {
    const std::vector<Vec> positions = layout.positions(figure);
    Grade grade{0, 1};
    for (int i = 0; i < count(layout.quads); ++i) {
        const std::array<Vec, 4> corners = corners_of(layout.quads[i], positions);
        const Stencils::Shared stencils = all.of(i, figure);
        grade.cost += std::max(1, count(layout.quads[i].layers));
        for (const CoonsStencil& stencil : *stencils) {
            const Tangents tangents = Tangents::at(stencil, corners);
            const Distortion own = Distortion::of_shape(stencil, tangents, tangents, 0.1);
            grade.cost += distortion_cost * own.value / count(*stencils);
            if (own.sine < grade.least_sine) {
                grade.least_sine = own.sine;
                grade.worst_place = 0.25 * (corners[0] + corners[1] + corners[2] + corners[3]);
            }
        }
    }
    return grade;
}

/// Its unknowns are [movable node, mode, coordinate], in units of the node's sides. Mode 0 is the
/// same in every case.
class Smoother {
public:
    Smoother(Layout& layout, std::span<const Figure> cases)
        : layout_(&layout), start_(layout), cases_(cases),
          stencils_(start_, cases[0], cases.size() > 1 ? 2 : 1),
          modes_(choose_drivers(layout, cases)) {
        const std::vector<Vec> middle = start_.positions(cases[0]);
        for (int i = 0; i < count(layout.quads); ++i) {
            for (const CoonsStencil& stencil : *stencils_.of(i, cases[0])) {
                wanted_.push_back(Tangents::at(stencil, corners_of(layout.quads[i], middle)));
            }
        }
        const std::vector<double> sizes = local_sizes(layout, middle);
        for (int i = 0; i < count(layout.nodes); ++i) {
            const Layout::Node& node = layout.nodes[i];
            if (is_movable(node, cases[0])) {
                const double unit =
                    sizes[i] / (node.segment < 0 ? 1 : cases[0].path(node.segment).along.length());
                movable_.emplace_back(i, unit);
                unknowns_.insert(unknowns_.end(), {0, 0});
                inertias_.insert(inertias_.end(), 2, inertias[0]);
                for (int mode = 0; mode < count(modes_.motions); ++mode) {
                    const Vec motion = modes_.motions[mode][i] / unit;
                    unknowns_.insert(unknowns_.end(), {motion.x, motion.y});
                    inertias_.insert(inertias_.end(), 2,
                                     inertias[std::min(modes_.hops[mode][i], count(inertias) - 1)]);
                }
            }
        }
        guess_ = unknowns_;
    }

    [[nodiscard]] bool is_active(int row) const { return active_.contains(row); }

    void activate(int row) {
        Active& own = active_[row] = {start_.positions(cases_[row]), {1}};
        for (const std::vector<double>& values : modes_.values) {
            own.modes.push_back(values[row]);
        }
        for (int quad = 0; quad < count(start_.quads); ++quad) {
            own.stencils.push_back(stencils_.of(quad, cases_[row]));
        }
    }

    /// Whether it leaves no fold in the active cases.
    bool untangle() {
        for (double softening = first_softening;; softening *= softening_ratio) {
            const auto measure = [&](const CoonsStencil& stencil, const Tangents& tangents,
                                     int point) {
                return Distortion::of_strain(stencil, tangents, wanted_[point], softening);
            };
            const double least = improve(measure, 0);
            if (least > 0 || softening < last_softening) {
                return least > 0;
            }
            improve(measure, untangling_steps);
        }
    }

    void polish() {
        improve(
            [&](const CoonsStencil& stencil, const Tangents& tangents, int point) {
                return Distortion::of_shape(stencil, tangents, wanted_[point], 0.03);
            },
            smoothing_steps);
    }

    void write_layout() const {
        auto next = unknowns_.begin();
        const auto take = [&](double unit) { return unit * Vec{*next++, *next++}; };
        for (const auto& [index, unit] : movable_) {
            Layout::Node& node = layout_->nodes[index];
            node.place = start_.nodes[index].place + take(unit);
            node.motion.assign(modes_.weights.size(), {});
            for (const std::vector<double>& weights : modes_.weights) {
                const Vec motion = take(unit);
                for (int driver = 0; driver < count(weights); ++driver) {
                    node.motion[driver] += weights[driver] * motion;
                }
            }
        }
    }

private:
    struct Active {
        std::vector<Vec> positions; ///< without any motion
        std::vector<double> modes;
        std::vector<Stencils::Shared> stencils; ///< [quad]
    };

    /// Minimises the mean of a measure of distortion, and returns the least sine that it met last.
    template <class Measure> double improve(const Measure& measure, int steps) {
        double least = 1;
        minimise(
            [&](const std::vector<double>& point, std::vector<double>& gradient) {
                double value = 1;
                for (std::size_t i = 0; i < point.size(); ++i) {
                    value += inertias_[i] * std::pow(point[i] - guess_[i], 2);
                    gradient[i] = 2 * inertias_[i] * (point[i] - guess_[i]);
                }
                least = 1;
                for (const auto& [row, own] : active_) {
                    value += add_case(cases_[row], own, point, measure, gradient, least);
                }
                return value;
            },
            unknowns_, steps);
        return least;
    }

    /// Returns a case's share of the mean distortion, and adds its gradient.
    template <class Measure>
    double add_case(const Figure& figure, const Active& own, const std::vector<double>& point,
                    const Measure& measure, std::vector<double>& gradient,
                    double& least_sine) const {
        const auto axis_of = [&](int node) {
            const int segment = start_.nodes[node].segment;
            return segment < 0 ? Vec{1, 0} : figure.path(segment).along;
        };
        std::vector<Vec> positions = own.positions;
        auto next = point.begin();
        for (const auto& [node, unit] : movable_) {
            Vec shift;
            for (const double mode : own.modes) {
                shift += mode * Vec{*next++, *next++};
            }
            positions[node] += unit * (shift * axis_of(node));
        }
        double value = 0;
        std::vector<Vec> forces(positions.size());
        for (int i = 0, place = 0; i < count(start_.quads); ++i) {
            const Layout::Quad& quad = start_.quads[i];
            const std::array<Vec, 4> corners = corners_of(quad, positions);
            const double weight = 1.0 / (count(*own.stencils[i]) * count(active_));
            std::array<Vec, 4> pulls{};
            for (const CoonsStencil& stencil : *own.stencils[i]) {
                const Distortion distortion =
                    measure(stencil, Tangents::at(stencil, corners), place++);
                value += weight * distortion.value;
                least_sine = std::min(least_sine, distortion.sine);
                for (int k = 1; k < 4; ++k) {
                    pulls[k] += distortion.gradient.u * stencil.along_u[k].conjugate() +
                                distortion.gradient.v * stencil.along_v[k].conjugate();
                }
            }
            pulls[0] = -(pulls[1] + pulls[2] + pulls[3]);
            for (int k = 0; k < 4; ++k) {
                forces[quad.nodes[k]] += weight * pulls[k];
            }
        }
        auto entry = gradient.begin();
        for (const auto& [node, unit] : movable_) {
            const Vec force = unit * (forces[node] * axis_of(node).conjugate());
            for (const double mode : own.modes) {
                *entry++ += mode * force.x;
                *entry++ += start_.nodes[node].segment < 0 ? mode * force.y : 0;
            }
        }
        return value;
    }

    Layout* layout_;
    Layout start_;
    std::span<const Figure> cases_;
    Stencils stencils_;
    std::vector<Tangents> wanted_; ///< [quad, stencil], in the middle case
    MotionModes modes_;
    std::vector<std::pair<int, double>> movable_; ///< nodes, and their units of `place`
    std::vector<double> unknowns_;
    std::vector<double> guess_;
    std::vector<double> inertias_;
    std::map<int, Active> active_;
};

} // namespace

Grade smooth(Layout& layout, std::span<const Figure> cases) {
    Smoother smoother(layout, cases);
    // A few cases shape the motion, and those that it serves worst join them.
    const int batch = std::max(least_batch, cases_per_driver * count(layout.drivers));
    std::vector<int> joining(std::min(count(cases), batch));
    for (int i = 0; i < count(joining); ++i) {
        joining[i] = i * count(cases) / count(joining);
    }
    const Stencils checked(layout, cases[0], checking_density);
    Grade grade;
    for (int round = 0; round < smoothing_rounds; ++round) {
        std::ranges::for_each(joining, [&](int row) { smoother.activate(row); });
        const bool is_untangled = smoother.untangle();
        if (is_untangled) {
            smoother.polish();
        }
        smoother.write_layout();
        std::vector<Grade> grades;
        for (int row = 0; row < count(cases); ++row) {
            grades.push_back(grade_of(layout, cases[row], checked));
            grades.back().worst_case = row;
        }
        std::ranges::stable_sort(grades, {}, &Grade::least_sine);
        grade = grades.front();
        grade.cost = std::accumulate(grades.begin(), grades.end(), 0.0,
                                     [](double sum, const Grade& one) { return sum + one.cost; }) /
                     count(grades);
        joining.clear();
        const double reached = std::ranges::find_if(grades, [&](const Grade& one) {
                                   return smoother.is_active(one.worst_case);
                               })->least_sine;
        for (const Grade& one : grades) {
            if (one.least_sine < std::min(fair_sine, reached - 0.05) && count(joining) < batch) {
                joining.push_back(one.worst_case);
            }
        }
        if (!is_untangled || joining.empty()) {
            break;
        }
    }
    return grade;
}

} // namespace iganet
