#include "iganet/config/sketch.h"

#include <fmt/format.h>

#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "iganet/config/keys.h"
#include "iganet/geometry/conditions.h"
#include "iganet/sketch/loops.h"
#include <utility>

namespace iganet {
namespace {

constexpr int most_spline_points = 1000;

class LoopReader {
public:
    /// `standard` is the loop's name unless it has one of its own, and an alias if it has.
    LoopReader(Node node, std::string standard, const Scope& scope,
               const std::vector<double>& middle, std::vector<Geometry::Condition>& conditions)
        : node_(std::move(node)), standard_(std::move(standard)), scope_(&scope), middle_(&middle),
          maker_(node_.place(), conditions) {}

    Loop read(const rules::Rule& rule) {
        const std::string kind = rules::Section(node_, rule).leader();
        const auto name = node_.find("name");
        loop_.region = name ? name_in(*name) : standard_;
        loop_.place =
            name ? fmt::format("{} (\"{}\")", node_.place(), loop_.region) : node_.place();
        const Node given = node_.at(kind);
        if (kind == "circle") {
            const Expr radius = node_.at("radius").scalar(*scope_);
            add(maker_.ellipse(point(given), {radius, radius}, 0), "");
        } else if (kind == "ellipse") {
            const auto angle = node_.find("angle");
            add(maker_.ellipse(point(given), point(node_.at("radii")),
                               angle ? angle->scalar(*scope_) : 0),
                "");
        } else if (kind == "rectangle") {
            read_rectangle(given);
        } else if (kind == "polygon") {
            add_polygon(points(given, 3), {});
        } else {
            read_path(given, rule.of("path").part(rules::Rule::Kind::object));
        }
        return loop_;
    }

private:
    static std::string name_in(const Node& node) {
        const std::string name(trim(node.text()));
        if (name.empty() || lower_case(name) == "all") {
            node.fail(R"(a name cannot be empty, or "all")");
        }
        return name;
    }

    [[nodiscard]] PlanePoint point(const Node& node) const {
        const std::vector<Expr> entries = node.vector(*scope_, 2);
        return {entries[0], entries[1]};
    }

    [[nodiscard]] std::vector<PlanePoint> points(const Node& node, int least) const {
        std::vector<PlanePoint> result;
        for (const Node& item : node.items()) {
            result.push_back(point(item));
        }
        if (count(result) < least) {
            node.fail(fmt::format("this needs at least {}", counted(least, "point")));
        }
        return result;
    }

    /// In the middle case.
    [[nodiscard]] double chord(const PlanePoint& a, const PlanePoint& b) const {
        return in_case(Program({(as_formula(a) - as_formula(b)).length()}), *middle_)[0];
    }

    [[nodiscard]] bool coincide(const PlanePoint& a, const PlanePoint& b,
                                const PlanePoint& other) const {
        return chord(a, b) <= 1e-12 * chord(a, other);
    }

    Curve& add(Curve curve, const std::string& side) {
        curve.names = {loop_.region};
        curve.aliases = {standard_};
        if (!side.empty()) {
            curve.names.push_back(fmt::format("{}:{}", loop_.region, side));
            curve.aliases.push_back(fmt::format("{}:{}", standard_, side));
        }
        return loop_.curves.emplace_back(std::move(curve));
    }

    void read_rectangle(const Node& node) {
        const std::vector<PlanePoint> ranges = points(node, 0);
        if (ranges.size() != 2) {
            node.fail("a rectangle is [[x0, x1], [y0, y1]]");
        }
        const auto& [x0, x1] = ranges[0];
        const auto& [y0, y1] = ranges[1];
        maker_.require(
            call(Op::min, x1 - x0, y1 - y0),
            "a rectangle is [[x0, x1], [y0, y1]], with x0 < x1 and y0 < y1, but this one is not");
        add_polygon({{x0, y0}, {x1, y0}, {x1, y1}, {x0, y1}}, {"south", "east", "north", "west"});
    }

    void add_polygon(std::vector<PlanePoint> corners, const std::vector<std::string>& sides) {
        if (corners.size() > 3 && coincide(corners.front(), corners.back(), corners[1])) {
            corners.pop_back();
        }
        const int size = count(corners);
        std::vector<Expr> fillets(size);
        if (const auto fillet = node_.find("fillet")) {
            fillets = fillet->is_list() ? fillet->vector(*scope_, size)
                                        : std::vector(size, fillet->scalar(*scope_));
        }
        const std::vector<Curve> curves = maker_.polygon(corners, fillets);
        for (int k = 0; k < size; ++k) {
            Curve& side = add(curves[2 * k], sides.empty() ? std::to_string(k + 1) : sides[k]);
            if (!sides.empty() && standard_ == "outline") {
                side.aliases.push_back(sides[k]);
            }
            if (!curves[2 * k + 1].points.empty()) {
                add(curves[2 * k + 1], fmt::format("corner{}", (k + 1) % size + 1));
            }
        }
    }

    [[nodiscard]] Curve spline_through(std::vector<PlanePoint> through, const Node& node,
                                       bool is_alone) const {
        if (coincide(through[0], through[1], through[count(through) / 2]) && through.size() > 2) {
            through.erase(through.begin() + 1);
        }
        node.blame([&] { limits::require(count(through), most_spline_points, "points"); });
        std::vector<double> parameters = {0};
        for (int k = 1; k < count(through); ++k) {
            parameters.push_back(parameters.back() + chord(through[k - 1], through[k]));
            if (!(parameters[k] > (1 + 1e-9) * parameters[k - 1]) ||
                !std::isfinite(parameters[k])) {
                node.fail("two points in a row are the same, or are not finite");
            }
        }
        return LoopMaker::spline(through, parameters,
                                 is_alone && through.size() > 3 &&
                                     coincide(through.front(), through.back(), through[1]));
    }

    void read_path(const Node& node, const rules::Rule& rule) {
        std::vector<Node> steps = node.items();
        if (steps.empty() || (steps[0].is_object() && !steps[0].find("spline"))) {
            node.fail("a path starts with a point");
        }
        const PlanePoint start =
            steps[0].is_object() ? points(steps[0].at("spline"), 2)[0] : point(steps[0]);
        if (!steps[0].is_object()) {
            steps.erase(steps.begin());
        }
        PlanePoint at = start;
        for (const Node& step : steps) {
            const std::string kind = step.is_object() ? rules::Section(step, rule).leader() : "to";
            const Node given = step.is_object() ? step.at(kind) : step;
            Curve curve;
            if (kind == "spline") {
                std::vector<PlanePoint> through = points(given, 1);
                through.insert(through.begin(), at);
                curve = spline_through(std::move(through), given, steps.size() == 1);
            } else {
                curve = kind == "to" ? Curve::line(at, point(given))
                                     : maker_.arc(at, point(step.at("through")), point(given));
            }
            at = curve.points.back();
            Curve& side = add(std::move(curve), std::to_string(loop_.curves.size() + 1));
            if (const auto name = step.is_object() ? step.find("name") : std::nullopt) {
                side.aliases.push_back(std::exchange(side.names.back(), name_in(*name)));
            }
        }
        add(Curve::line(at, start), std::to_string(loop_.curves.size() + 1));
    }

    Node node_;
    std::string standard_;
    const Scope* scope_;
    const std::vector<double>* middle_;
    LoopMaker maker_;
    Loop loop_;
};

} // namespace

Sketch read_sketch(const Node& node, const Scope& scope, const std::vector<double>& middle) {
    const rules::Rule& rule = rules::object_in("geometry").of("sketch");
    node.allow_keys(rule.names());
    Sketch sketch;
    const auto read = [&](const Node& item, const std::string& name) {
        return LoopReader(item, name, scope, middle, sketch.conditions).read(rule.of("outline"));
    };
    sketch.outline = read(node.at("outline"), "outline");
    for (const auto& [key, stem, loops] : {std::tuple("holes", "hole", &sketch.holes),
                                           std::tuple("regions", "region", &sketch.regions)}) {
        const auto list = node.find(key);
        for (const Node& item : list ? list->one_or_more() : std::vector<Node>()) {
            loops->push_back(read(item, fmt::format("{}{}", stem, loops->size() + 1)));
        }
    }
    for (Loop& hole : sketch.holes) {
        hole.region.clear();
        for (Curve& curve : hole.curves) {
            curve.aliases.emplace_back("holes");
        }
    }
    return sketch;
}

} // namespace iganet
