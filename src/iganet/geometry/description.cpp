#include "iganet/geometry/description.h"

#include <fmt/ranges.h>

#include "iganet/base/text.h"
#include "iganet/geometry/patch_samples.h"

namespace iganet {
namespace {

/// The minimum of the scaled Jacobian.
struct WorstJacobian {
    double value = HUGE_VAL;
    Point place{};
    bool mirrored = false;
};

Grid fine_samples(const Geometry& geometry, int patch) {
    Grid grid;
    for (const KnotVector& axis : geometry.patches[patch].basis) {
        const int samples = geometry.samples_per_axis(geometry.axes() == 3 ? 16 : 64, 2);
        grid.push_back(element_samples(axis, parts_of(samples, axis.elements())));
    }
    return grid;
}

/// `determinants` gives the Jacobian's, and then the scaled one.
WorstJacobian worst_jacobian(const Geometry& geometry, int patch, const Program& determinants,
                             const GeometrySamples& samples,
                             const std::vector<double>& parameters) {
    const Probe::Family family(geometry, patch);
    const Grid grid = fine_samples(geometry, patch);

    // On a collapsed side it has only a limit.
    Grid inner = grid;
    for (int axis = 0; axis < geometry.axes(); ++axis) {
        const KnotVector& knots = family.basis[axis];
        for (double& at : inner[axis].points) {
            at = std::lerp(at, std::midpoint(knots.low(), knots.high()), 1e-6);
        }
    }
    std::vector<std::vector<double>> found =
        Probe(family, parameters).evaluate_on(determinants, inner);
    for (std::vector<double>& values : found) {
        std::ranges::replace_if(values, [](double value) { return !std::isfinite(value); }, 0);
    }
    const bool mirrored = std::accumulate(found[0].begin(), found[0].end(), 0.0) < 0;
    const std::vector<double>& values = found[1];
    const auto worst =
        mirrored ? std::ranges::max_element(values) : std::ranges::min_element(values);
    return {mirrored ? -*worst : *worst,
            samples[patch].image(point_of(grid, worst - values.begin())), mirrored};
}

/// The boundaries that hold each side, in quotes.
using SideNames = std::map<Side, std::vector<std::string>>;

std::string describe_side(const Geometry& geometry, const GeometrySamples& samples,
                          const Side& side, SideNames& names) {
    Box box;
    for (const Point& point : samples[side].images(
             restricted(fine_samples(geometry, side.patch), samples[side].basis(), side))) {
        box.add(point);
    }
    return fmt::format("  {:<8}  {} to {}{}{}\n", geometry.name_of(side), samples.format(box.low),
                       samples.format(box.high), names[side].empty() ? "" : "  in ",
                       join(names[side]));
}

std::string describe_patch(const Patch& patch, const WorstJacobian& jacobian) {
    std::vector<int> degrees;
    for (const KnotVector& axis : patch.basis) {
        degrees.push_back(axis.degree());
    }
    return fmt::format("  {:<8}  {} of degree {}, {} points, worst Jacobian {:.3f}{}\n",
                       patch.number, patch.is_rational() ? "NURBS" : "B-spline",
                       fmt::join(degrees, " x "), fmt::join(shape_of(patch.basis), " x "),
                       jacobian.value, jacobian.mirrored ? ", mirrored" : "");
}

std::string list_patches(const Geometry& geometry, const GeometrySamples& samples,
                         const std::vector<WorstJacobian>& jacobians) {
    SideNames names;
    for (const auto& [name, sides] : geometry.boundaries) {
        for (const Side& side : std::set(sides.begin(), sides.end())) {
            names[side].push_back(fmt::format("\"{}\"", name));
        }
    }
    std::string text = "patches\n";
    for (int patch = 0; patch < count(geometry.patches); ++patch) {
        text += describe_patch(geometry.patches[patch], jacobians[patch]);
    }
    text += geometry.interfaces.empty() ? "" : "interfaces\n";
    for (const Interface& interface : geometry.interfaces) {
        text += fmt::format("  {:<8}  {}\n", geometry.name_of(interface.first),
                            geometry.name_of(interface.second));
    }
    const std::vector<Side> outer = geometry.outer_sides();
    text += outer.empty() ? "" : "outer sides, with their bounding boxes\n";
    for (const Side& side : outer) {
        text += describe_side(geometry, samples, side, names);
    }
    std::string collapsed;
    for (const Side& side : geometry.all_sides()) {
        collapsed +=
            geometry.is_collapsed(side) ? describe_side(geometry, samples, side, names) : "";
    }
    return text + (collapsed.empty() ? "" : "collapsed sides\n" + collapsed);
}

/// Measures sets of patches and of sides, and lists them.
class SizeTable {
public:
    SizeTable(const Geometry& geometry, const GeometrySamples& samples,
              const std::vector<double>& parameters)
        : geometry_(&geometry), samples_(&samples), parameters_(&parameters),
          measures_(geometry, [](const Chart& chart) {
              return Program({chart.at_one_instant().measure()});
          }) {}

    std::string whole() {
        Extent sum;
        for (int patch = 0; patch < count(geometry_->patches); ++patch) {
            sum.add(extent_of(patch));
        }
        return fmt::format("{:<8}  {:.6g}, within {}\n", noun(0), sum.size, place(sum));
    }

    template <class Member>
    std::string list(std::string_view title, const NamedSets<Member>& sets) {
        if (sets.empty()) {
            return "";
        }
        const std::span shown = std::span(sets).first(std::min(sets.size(), most_rows));
        std::size_t width = 8;
        for (const auto& [name, members] : shown) {
            width = std::max(width, std::min<std::size_t>(name.size(), 30));
        }
        std::string text = fmt::format("{}, with their {}s and bounding boxes\n", title,
                                       noun(std::is_same_v<Member, Side> ? 1 : 0));
        for (const auto& [name, members] : shown) {
            Extent sum;
            for (const Member& member : members) {
                sum.add(extent_of(member));
            }
            text += fmt::format("  {:<{}}  {:<11.6g}  {}{}\n", name, width, sum.size, place(sum),
                                sum.is_inside ? "  inside the part" : "");
        }
        return text + (shown.size() == sets.size()
                           ? ""
                           : fmt::format("  and {} more; --output part.html lists all\n",
                                         sets.size() - shown.size()));
    }

private:
    static constexpr std::size_t most_rows = 200;

    struct Extent {
        double size = 0;
        Box box;
        bool is_inside = true; ///< whether it is all interfaces

        void add(const Extent& other) {
            size += other.size;
            box.add(other.box);
            is_inside = is_inside && other.is_inside;
        }
    };

    /// For what has so many axes fewer than a patch.
    [[nodiscard]] const char* noun(int fewer) const {
        return std::array{"count", "length", "area", "volume"}.at(
            geometry_->axes() - fewer + (geometry_->is_axisymmetric ? 1 : 0));
    }

    [[nodiscard]] std::string place(const Extent& extent) const {
        return samples_->format(extent.box.low) + " to " + samples_->format(extent.box.high);
    }

    const Extent& extent_of(const Side& side) { return extent_of(side.patch, side); }

    const Extent& extent_of(int patch, const std::optional<Side>& side = {}) {
        const auto [entry, is_new] = known_.try_emplace({patch, side});
        Extent& extent = entry->second;
        if (!is_new) {
            return extent;
        }
        const Probe::Family family(*geometry_, patch);
        Grid rule;
        for (const KnotVector& axis : family.basis) {
            const int more = geometry_->origin == Geometry::Origin::mesh ? 1 : 6;
            rule.push_back(gauss_rule(axis, axis.degree() + more));
        }
        Grid grid = fine_samples(*geometry_, patch);
        if (side) {
            rule = restricted(rule, family.basis, *side);
            grid = restricted(grid, family.basis, *side);
        }
        const std::vector<double> values =
            Probe(family, *parameters_).evaluate_on(measures_(patch, side), rule).front();
        const std::vector<int> shape = shape_of(rule);
        for (int point = 0; point < count(values); ++point) {
            const auto index = unflatten(point, shape);
            double term = values[point];
            for (int axis = 0; axis < count(rule); ++axis) {
                term *= rule[axis].weights[index[axis]];
            }
            extent.size += term;
        }
        for (const Point& point : (*samples_)[patch].images(grid)) {
            extent.box.add(point);
        }
        extent.is_inside = side && geometry_->neighbour(*side);
        return extent;
    }

    const Geometry* geometry_;
    const GeometrySamples* samples_;
    const std::vector<double>* parameters_;
    ByChart<Program> measures_;
    std::map<std::pair<int, std::optional<Side>>, Extent> known_;
};

/// With each number at one width, so that names sort by their values.
std::string sorting_key(std::string_view name) {
    constexpr std::string_view digits = "0123456789";
    std::string key;
    while (!name.empty()) {
        const std::size_t number = std::min(name.find_first_not_of(digits), name.size());
        key += number == 0 ? lower_case(name.substr(0, 1))
                           : fmt::format("{:0>12}", name.substr(0, number));
        name.remove_prefix(std::max<std::size_t>(number, 1));
    }
    return key;
}

template <class Member>
NamedSets<Member> in_listed_order(const std::map<std::string, std::vector<Member>>& named) {
    std::multimap<std::string, const std::string*> order;
    for (const auto& [name, members] : named) {
        if (!members.empty()) {
            order.emplace(sorting_key(name), &name);
        }
    }
    NamedSets<Member> sets;
    for (const auto& [key, name] : order) {
        sets.emplace_back(*name, std::set(named.at(*name).begin(), named.at(*name).end()));
    }
    return sets;
}

} // namespace

NamedSets<Side> listed_sides(const Geometry& geometry) {
    std::map<std::string, std::vector<Side>> named = geometry.boundaries;
    std::set<Side> covered;
    for (auto& [name, sides] : named) {
        std::erase_if(sides, [&](const Side& side) {
            return geometry.is_collapsed(side) || geometry.on_axis.contains(side);
        });
        covered.insert(sides.begin(), sides.end());
    }
    NamedSets<Side> sets = in_listed_order(named);
    for (const Side& side : geometry.outer_sides()) {
        if (!covered.contains(side)) {
            sets.emplace_back(geometry.name_of(side), std::set<Side>{side});
        }
    }
    return sets;
}

NamedSets<int> listed_regions(const Geometry& geometry) {
    return in_listed_order(geometry.regions);
}

std::string describe(const Geometry& geometry, const std::vector<double>& parameters) {
    const GeometrySamples samples(geometry, parameters);
    const int patches = count(geometry.patches);
    std::string text = fmt::format(
        "geometry  {} {}{} in {}D{}, {}, {}\n", patches, patches == 1 ? "patch" : "patches",
        geometry.is_embedded() ? (geometry.axes() == 1 ? " of a curve" : " of a surface") : "",
        geometry.dimension(), geometry.is_axisymmetric ? ", axisymmetric" : "",
        counted(count(geometry.interfaces), "interface"),
        counted(count(geometry.outer_sides()), "outer side"));
    ByChart<Program> determinants(geometry, [](const Chart& chart) {
        return Program({chart.determinant(), chart.scaled_determinant()});
    });
    std::vector<WorstJacobian> jacobians;
    for (int patch = 0; patch < patches; ++patch) {
        jacobians.push_back(
            worst_jacobian(geometry, patch, determinants(patch), samples, parameters));
    }
    SizeTable sizes(geometry, samples, parameters);
    if (geometry.origin == Geometry::Origin::given) {
        text += list_patches(geometry, samples, jacobians);
    } else {
        text += sizes.whole();
        text += sizes.list("sides", listed_sides(geometry));
    }
    text += sizes.list("regions", listed_regions(geometry));
    const auto worst = std::ranges::min_element(jacobians, {}, &WorstJacobian::value);
    return text + fmt::format("worst Jacobian  {:.3f} in {} at {}; 1 is a right angle, 0 singular, "
                              "and below 0 folded",
                              worst->value,
                              geometry.name_of(static_cast<int>(worst - jacobians.begin())),
                              samples.format(worst->place));
}

} // namespace iganet
