#include "iganet/sketch/lay_out.h"

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/geometry/readers.h"
#include "iganet/sketch/coons.h"
#include "iganet/sketch/search.h"

namespace iganet {
namespace {

Layout new_layout(const Arrangement& arrangement, const LayoutCases& cases,
                  std::string& family_fault) {
    std::vector<Figure> figures;
    for (const std::vector<double>& row : cases.rows) {
        if (const auto fault = arrangement.fault(row)) {
            if (figures.empty()) {
                throw InputError(*fault + cases.describe(row));
            }
            family_fault = *fault + cases.describe(row);
            break;
        }
        figures.push_back(arrangement.figure(row));
    }
    if (figures.size() > 1 && family_fault.empty()) {
        const auto [layout, grade] = search_layout(arrangement, figures);
        if (grade.is_valid()) {
            return layout;
        }
        family_fault = fmt::format(
            "no one layout of patches can follow the sketch: it folds near {}{}",
            format_point(grade.worst_place), cases.describe(cases.rows[grade.worst_case]));
    }
    const auto [layout, grade] = search_layout(arrangement, std::span(figures).first(1));
    if (!grade.is_valid()) {
        throw InputError(fmt::format(
            "no patches could be laid out{}{}; look there for a cusp, a sliver or a tiny side",
            layout.quads.empty() ? "" : " near " + format_point(grade.worst_place),
            cases.describe(cases.rows.front())));
    }
    return layout;
}

/// A name stands for the outer sides on its curves. Where there are none, as around an inclusion,
/// it stands for the sides of the patches inside.
class SideNames {
public:
    SideNames(const Arrangement& arrangement, std::vector<double> areas)
        : arrangement_(&arrangement), areas_(std::move(areas)) {}

    void add(const Side& side, const Course& course) {
        if (!course.is_on_segment) {
            return;
        }
        const std::vector<Segment::Owner>& owners = arrangement_->segments()[course.segment].owners;
        const bool is_outer = !arrangement_->is_region(owners.front().loop);
        if (is_outer) {
            outer_.insert(side);
        }
        for (const auto& [loop, curve, is_forward] : owners) {
            const bool is_inside = ((course.from < course.to) == is_forward) == (areas_[loop] > 0);
            if (is_outer || is_inside) {
                for (const std::string& name : curve->names) {
                    names_[name].insert(side);
                }
                for (const std::string& name : curve->aliases) {
                    aliases_[name].insert(side);
                }
            }
        }
    }

    void enter(Geometry& geometry) const {
        geometry.listed_outer = outer_;
        for (const auto& [given, entered] :
             {std::pair(&names_, &geometry.boundaries), std::pair(&aliases_, &geometry.aliases)}) {
            for (const auto& [name, sides] : *given) {
                std::vector<Side>& own = (*entered)[name];
                std::ranges::copy_if(sides, std::back_inserter(own),
                                     [&](const Side& side) { return outer_.contains(side); });
                if (own.empty()) {
                    own.assign(sides.begin(), sides.end());
                }
            }
        }
    }

private:
    const Arrangement* arrangement_;
    std::vector<double> areas_;
    std::set<Side> outer_;
    std::map<std::string, std::set<Side>> names_;
    std::map<std::string, std::set<Side>> aliases_;
};

} // namespace

Geometry lay_out(const Sketch& sketch, const LayoutCases& cases,
                 const std::vector<double>& stored) {
    const std::vector<double>& middle = cases.rows.front();
    const Arrangement arrangement = [&] {
        try {
            return Arrangement(sketch, middle);
        } catch (const InputError& error) {
            throw InputError(error.what() + cases.describe(middle));
        }
    }();
    Geometry geometry{.origin = Geometry::Origin::laid_out};
    const Layout layout = stored.empty() ? new_layout(arrangement, cases, geometry.family_fault)
                                         : Layout::unpacked(stored, arrangement);
    geometry.layout = layout.packed();
    geometry.conditions = arrangement.conditions();
    const std::vector<VecFormula> positions =
        layout.positions(arrangement.vertices(), [&](int segment) -> const Path<Expr>& {
            return arrangement.segments()[segment].path;
        });
    SideNames names(arrangement, arrangement.areas(arrangement.figure(middle)));
    for (const Layout::Quad& quad : layout.quads) {
        for (int k = 0; k < 4; ++k) {
            names.add({count(geometry.patches), 1 - k % 2, k == 1 || k == 2}, quad.sides[k]);
        }
        for (Patch& patch : coons_patches(quad, positions, arrangement)) {
            patch.number = count(geometry.patches);
            geometry.regions[arrangement.loops()[quad.loop]->region].push_back(patch.number);
            add_patch(geometry, std::move(patch));
        }
    }
    geometry.regions.erase("");
    names.enter(geometry);
    for (int loop = 0; loop < count(arrangement.loops()); ++loop) {
        if (arrangement.is_region(loop) &&
            std::ranges::count(layout.quads, loop, &Layout::Quad::loop) == 0) {
            throw InputError(fmt::format("{} has no area of its own within the part{}",
                                         arrangement.loops()[loop]->place, cases.describe(middle)));
        }
    }
    return geometry;
}

std::vector<Expr> formulas_of(const Sketch& sketch) {
    std::vector<Expr> formulas;
    for (const std::span<const Loop> loops :
         {std::span(&sketch.outline, 1), std::span(sketch.holes), std::span(sketch.regions)}) {
        for (const Loop& loop : loops) {
            for (const Curve& curve : loop.curves) {
                formulas.insert(formulas.end(), {curve.start, curve.sweep});
                for (const PlanePoint& point : curve.points) {
                    formulas.insert(formulas.end(), point.begin(), point.end());
                }
            }
        }
    }
    return formulas;
}

} // namespace iganet
