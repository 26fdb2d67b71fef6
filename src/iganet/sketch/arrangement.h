#pragma once

#include "iganet/formula/program.h"
#include "iganet/sketch/trace.h"

namespace iganet {

/// A curve between two vertices, which nothing touches in between.
struct Segment {
    /// One of the curves that it is a part of.
    struct Owner {
        int loop = 0;
        const Curve* curve = nullptr;
        bool is_forward = true;
    };

    Path<Expr> path;
    std::array<int, 2> ends{-1, -1}; ///< none for a whole conic that nothing touches
    std::vector<Owner> owners;
};

/// The vertices and segments in one case.
struct Figure {
    std::vector<Vec> vertices;
    std::vector<Trace> traces;
    std::set<int> periodic; ///< segments, as in Curve

    [[nodiscard]] const Path<double>& path(int segment) const { return traces[segment].path(); }
};

/// The loops of a sketch as a planar graph: cut where they meet in one case, with what they share
/// entered once. Checkpoints know vertices and segments by their numbers here.
class Arrangement {
public:
    /// `sketch` must outlive it. Throws an InputError if a dimension is unsound in that case.
    Arrangement(const Sketch& sketch, std::vector<double> parameters);

    [[nodiscard]] const std::vector<VecFormula>& vertices() const { return vertices_; }
    [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
    /// The outline, the holes and then the regions.
    [[nodiscard]] const std::vector<const Loop*>& loops() const { return loops_; }
    [[nodiscard]] bool is_hole(int loop) const { return loop > 0 && !is_region(loop); }
    [[nodiscard]] bool is_region(int loop) const { return loop >= first_region_; }
    /// Those of the sketch, and that what meets in one case meets in all.
    [[nodiscard]] const std::vector<Geometry::Condition>& conditions() const { return conditions_; }

    /// Rounded, so that the same case gives the same layout however its formulas were folded.
    [[nodiscard]] Figure figure(const std::vector<double>& parameters) const;
    /// Why the loops make no part in a case, if so.
    [[nodiscard]] std::optional<std::string> fault(const std::vector<double>& parameters) const;
    /// [loop]: roughly; negative for one that runs clockwise.
    [[nodiscard]] std::vector<double> areas(const Figure& figure) const;

private:
    /// A smooth part of a curve, before it is cut.
    struct Stroke {
        Segment whole;
        Trace trace;
    };
    struct Contact {
        std::array<int, 2> segments;
        Trace::Range at;
    };

    [[nodiscard]] std::vector<Stroke> strokes();
    void add_vertices(std::vector<Stroke>& strokes);
    void cut(const Stroke& stroke);
    void add_segment(Segment segment, const std::string& place);
    [[nodiscard]] bool add_crossings();
    void require_together(const VecFormula& a, const VecFormula& b, const std::string& what);
    void compile();

    [[nodiscard]] Vec value_of(const VecFormula& point) const;
    [[nodiscard]] std::vector<Contact> contacts(const Figure& figure) const;
    [[nodiscard]] std::optional<std::string> shared_boundary(const Figure& figure) const;
    [[nodiscard]] std::optional<std::string> misplaced_loop(const Figure& figure) const;

    std::vector<double> parameters_;
    std::vector<const Loop*> loops_;
    int first_region_;
    double tolerance_ = 0;
    std::vector<VecFormula> vertices_;
    std::vector<Vec> places_;        ///< [vertex], in the first case
    std::vector<bool> is_of_region_; ///< [vertex]
    std::vector<Segment> segments_;
    std::vector<Geometry::Condition> conditions_;
    Program entries_;
    Program margins_;
};

/// "(1, 0.5)".
std::string format_point(const Vec& point);

} // namespace iganet
