#include "iganet/sketch/smoothing.h"

#include <numeric>

#include "iganet/sketch/coons.h"
#include "iganet/sketch/minimise.h"
#include "iganet/sketch/motion.h"
#include "iganet/sketch/quality.h"

namespace iganet {
namespace {

constexpr int first_cases = 12;
constexpr int smoothing_rounds = 6;
constexpr int smoothing_steps = 100;
/// A case whose patches are all less sheared than this needs no say in the motion.
constexpr double fair_sine = 0.35;
constexpr double hopeless_sine = -0.2;
constexpr int checking_density = 3;
/// Holds the unknowns that no case has a use for.
constexpr double inertia = 1e-3;

/// Of a patch at one point.
struct Tangents {
    Vec u;
    Vec v;

    Tangents(const CoonsStencil& stencil, const std::array<Vec, 4>& corners) {
        for (int k = 1; k < 4; ++k) {
            u += stencil.along_u[k] * (corners[k] - corners[0]);
            v += stencil.along_v[k] * (corners[k] - corners[0]);
        }
    }
};

/// The distortion at a point, and its gradient in the logarithm of the ratio of the tangents.
struct PointDistortion {
    double value = 0;
    Vec gradient;
    double sine = 1;

    PointDistortion(const CoonsStencil& stencil, const Tangents& tangents, double least_sine) {
        const Vec ratio = tangents.v / tangents.u;
        const double size = ratio.length();
        const double stretch = stencil.is_on_hole ? 0 : std::log(size);
        value = Distortion::stretch_weight * stretch * stretch;
        gradient.x = 2 * Distortion::stretch_weight * stretch;
        const bool is_sharp =
            stencil.given * ratio.x > 0 && ratio.y > -1e-6 * size && ratio.y < size / 2;
        if (!is_sharp) {
            sine = std::isfinite(size) && size > 0 ? ratio.y / size : -1;
            const auto [shear, slope] = Distortion::of_shear(sine, least_sine);
            value += shear;
            gradient.y = slope * ratio.x / size;
        }
    }
};

std::array<Vec, 4> corners_of(const Layout::Quad& quad, const std::vector<Vec>& positions) {
    return {positions[quad.nodes[0]], positions[quad.nodes[1]], positions[quad.nodes[2]],
            positions[quad.nodes[3]]};
}

Grade grade_of(const Layout& layout, const Figure& figure) {
    const std::vector<Vec> positions = layout.positions(figure);
    Grade grade{0, 1};
    for (const Layout::Quad& quad : layout.quads) {
        const std::array<Vec, 4> corners = corners_of(quad, positions);
        const std::vector<CoonsStencil> stencils = stencils_of(quad, figure, checking_density);
        grade.cost += std::max(1, count(quad.layers));
        for (const CoonsStencil& stencil : stencils) {
            const PointDistortion own(stencil, {stencil, corners}, 0.1);
            grade.cost += distortion_cost * own.value / count(stencils);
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
        : layout_(&layout), start_(layout), cases_(cases), modes_(choose_drivers(layout, cases)) {
        const std::vector<double> sizes = local_sizes(layout, start_.positions(cases[0]));
        for (int i = 0; i < count(layout.nodes); ++i) {
            const Layout::Node& node = layout.nodes[i];
            if (is_movable(node, cases[0])) {
                const double unit =
                    sizes[i] / (node.segment < 0 ? 1 : cases[0].path(node.segment).along.length());
                movable_.emplace_back(i, unit);
                unknowns_.insert(unknowns_.end(), {0, 0});
                for (const std::vector<Vec>& motion : modes_.motions) {
                    unknowns_.insert(unknowns_.end(), {motion[i].x / unit, motion[i].y / unit});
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
        for (const Layout::Quad& quad : start_.quads) {
            own.stencils.push_back(stencils_of(quad, cases_[row], 1));
        }
    }

    /// Minimises, and writes the result into the layout.
    void run(double least_sine) {
        minimise(
            [&](const std::vector<double>& point, std::vector<double>& gradient) {
                double value = 1;
                for (std::size_t i = 0; i < point.size(); ++i) {
                    value += inertia * std::pow(point[i] - guess_[i], 2);
                    gradient[i] = 2 * inertia * (point[i] - guess_[i]);
                }
                for (const auto& [row, own] : active_) {
                    value += add_case(cases_[row], own, point, least_sine, gradient);
                }
                return value;
            },
            unknowns_, smoothing_steps);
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
        std::vector<std::vector<CoonsStencil>> stencils; ///< [quad]
    };

    /// Returns a case's share of the mean distortion, and adds its gradient.
    double add_case(const Figure& figure, const Active& own, const std::vector<double>& point,
                    double least_sine, std::vector<double>& gradient) const {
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
        for (int i = 0; i < count(start_.quads); ++i) {
            const Layout::Quad& quad = start_.quads[i];
            const std::array<Vec, 4> corners = corners_of(quad, positions);
            const double weight = 1.0 / (count(own.stencils[i]) * count(active_));
            for (const CoonsStencil& stencil : own.stencils[i]) {
                const Tangents tangents(stencil, corners);
                const PointDistortion distortion(stencil, tangents, least_sine);
                value += weight * distortion.value;
                const Vec on_u = (weight * distortion.gradient) / tangents.u.conjugate();
                const Vec on_v = (weight * distortion.gradient) / tangents.v.conjugate();
                for (int k = 0; k < 4; ++k) {
                    forces[quad.nodes[k]] += on_v * stencil.along_v[k].conjugate() -
                                             on_u * stencil.along_u[k].conjugate();
                }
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
    MotionModes modes_;
    std::vector<std::pair<int, double>> movable_; ///< nodes, and their units of `place`
    std::vector<double> unknowns_;
    std::vector<double> guess_;
    std::map<int, Active> active_;
};

} // namespace

Grade smooth(Layout& layout, std::span<const Figure> cases) {
    Smoother smoother(layout, cases);
    // A few cases shape the motion, and those that it serves worst join them.
    std::vector<int> joining(
        std::min(count(cases), std::max(first_cases, 3 * count(layout.drivers) / 2)));
    for (int i = 0; i < count(joining); ++i) {
        joining[i] = i * count(cases) / count(joining);
    }
    Grade grade;
    for (int round = 0; round < smoothing_rounds; ++round) {
        std::ranges::for_each(joining, [&](int row) { smoother.activate(row); });
        smoother.run(round < 2 ? 0.15 : 0.04);
        std::vector<Grade> grades;
        for (int row = 0; row < count(cases); ++row) {
            grades.push_back(grade_of(layout, cases[row]));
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
            if (one.least_sine < std::min(fair_sine, reached - 0.05) &&
                count(joining) < first_cases) {
                joining.push_back(one.worst_case);
            }
        }
        if (reached < hopeless_sine || (joining.empty() && (grade.is_valid() || round >= 2))) {
            break;
        }
    }
    return grade;
}

} // namespace iganet
