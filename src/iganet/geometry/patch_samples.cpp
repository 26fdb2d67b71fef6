#include "iganet/geometry/patch_samples.h"

#include <numbers>

#include <fmt/ranges.h>

namespace iganet {
namespace {

/// The intervals between the samples along each axis of a patch.
constexpr int sample_intervals_3d = 6;
constexpr int sample_intervals = 12;
/// The samples are slightly nonuniform, or a periodic deviation could vanish at all of them.
constexpr double sample_warp = 0.02;
/// The finite-difference step for a tangent, as a share of the parametric axis.
constexpr double tangent_step = 1e-5;
/// A coordinate below this share of the domain's size is printed as 0.
constexpr double min_printed_coordinate = 1e-9;

} // namespace

PatchSamples::PatchSamples(const Geometry& geometry, int patch, const Program& position,
                           const std::vector<double>& parameters)
    : family_(geometry, patch), probe_(family_, parameters), position_(&position) {
    // An even number, so that the centre of a side is a sample.
    const int steps =
        2 * geometry.samples_per_axis(
                (geometry.axes() == 3 ? sample_intervals_3d : sample_intervals) / 2, 2);
    for (const KnotVector& axis : family_.basis) {
        std::vector<double> points(steps + 1, axis.high());
        for (int i = 0; i < steps; ++i) {
            const double share = static_cast<double>(i) / steps;
            points[i] = std::lerp(axis.low(), axis.high(),
                                  share - sample_warp * std::sin(2 * std::numbers::pi * share));
        }
        grid_.push_back(Rule::at(points));
    }
    shape_ = shape_of(grid_);
    points_ = images(grid_);
    for (int axis = 0; axis < geometry.axes(); ++axis) {
        extents_[axis] = mean_length({patch, axis, false}, axis);
    }
}

Point PatchSamples::image(const Point& at) const {
    return to_point(probe_.evaluate(*position_, at));
}

std::vector<std::int64_t> PatchSamples::inside(const Side& side) const {
    std::vector<std::int64_t> entries = entries_on(side, shape_);
    std::erase_if(entries, [&](std::int64_t entry) {
        const auto index = unflatten(entry, shape_);
        return std::count_if(index.begin(), index.begin() + count(shape_),
                             [&](int i) { return i == 0 || i == shape_[0] - 1; }) > 1;
    });
    return entries;
}

Point PatchSamples::centre(const Side& side) const {
    const std::int64_t to_side = shape_[side.axis] / 2 * stride_of(shape_, side.axis);
    return points_[std::ssize(points_) / 2 + (side.high ? to_side : -to_side)];
}

double PatchSamples::length_through(std::int64_t entry, int axis) const {
    const std::int64_t stride = stride_of(shape_, axis);
    entry -= unflatten(entry, shape_)[axis] * stride;
    double sum = 0;
    for (int i = 1; i < shape_[axis]; ++i, entry += stride) {
        sum += distance(points_[entry], points_[entry + stride]);
    }
    return sum;
}

double PatchSamples::mean_length(const Side& lines_from, int axis) const {
    const std::vector<std::int64_t> entries = entries_on(lines_from, shape_);
    double sum = 0;
    for (const std::int64_t entry : entries) {
        sum += length_through(entry, axis);
    }
    return sum / count(entries);
}

double PatchSamples::width(const Side& side) const {
    double least = shape_.size() == 1 ? extents_[0] : HUGE_VAL;
    for (int axis = 0; axis < count(shape_); ++axis) {
        least = axis == side.axis ? least : std::min(least, mean_length(side, axis));
    }
    return least;
}

Point PatchSamples::inward(const Side& side, std::int64_t entry) const {
    // Gram-Schmidt, with the axis across the side last.
    std::vector<Point> units;
    for (int turn = 1; turn <= count(shape_); ++turn) {
        const int axis = (side.axis + turn) % count(shape_);
        Point at = point_of(grid_, entry);
        at[axis] += (axis == side.axis && side.high ? -tangent_step : tangent_step) *
                    (basis()[axis].high() - basis()[axis].low());
        Point step = moved(image(at), -1, points_[entry]);
        for (const Point& unit : units) {
            step = moved(step, -dot(step, unit), unit);
        }
        units.push_back(moved({}, 1 / length(step), step));
    }
    return units.back();
}

GeometrySamples::GeometrySamples(const Geometry& geometry, const std::vector<double>& parameters)
    : positions_(geometry, [](const Chart& chart) { return Program(chart.position()); }),
      dimension_(geometry.dimension()) {
    Box box;
    for (int patch = 0; patch < count(geometry.patches); ++patch) {
        const PatchSamples& patch_samples =
            patches_.emplace_back(geometry, patch, positions_(patch), parameters);
        for (std::int64_t i = 0; i < product(patch_samples.shape()); ++i) {
            box.add(patch_samples[i]);
        }
    }
    size_ = box.diagonal();
}

std::vector<Point> GeometrySamples::centres(const std::vector<Side>& sides) const {
    std::vector<Point> points;
    points.reserve(sides.size());
    for (const Side& side : sides) {
        points.push_back(patches_[side.patch].centre(side));
    }
    return points;
}

double GeometrySamples::tolerance(const Side& side) const {
    const PatchSamples& own = patches_[side.patch];
    return std::min(coincidence_of_domain * size_,
                    coincidence_of_patch * std::min(own.width(side), own.extent(side.axis)));
}

const GeometrySamples::Pairs& GeometrySamples::pairs_of(const Interface& interface) const {
    const auto& [first, second, axes, flipped] = interface;
    Pairs& pairs = pairs_[{first.axis, first.high, second.axis, second.high, axes, flipped}];
    if (pairs.empty()) {
        pairs = matching_entries(interface, patches_.front().shape(), patches_.front().shape());
    }
    return pairs;
}

double GeometrySamples::mismatch(const Interface& interface, const Point& shift) const {
    const PatchSamples& first = patches_[interface.first.patch];
    const PatchSamples& second = patches_[interface.second.patch];
    double most = 0;
    for (const auto& [here, there] : pairs_of(interface)) {
        const double gap = distance(moved(first[here], 1, shift), second[there]);
        most = std::isnan(gap) ? HUGE_VAL : std::max(most, gap);
    }
    return most;
}

Interface GeometrySamples::best_fit(const Side& first, const Side& second,
                                    const Point& shift) const {
    std::optional<Interface> best;
    double least = HUGE_VAL;
    for (const Interface& one : orientations(first, second, count(patches_.front().shape()))) {
        if (const double gap = mismatch(one, shift); !best || gap < least) {
            best = one;
            least = gap;
        }
    }
    return best.value_or(Interface());
}

double GeometrySamples::cosine(const Interface& interface) const {
    const PatchSamples& first = patches_[interface.first.patch];
    const PatchSamples& second = patches_[interface.second.patch];
    // The middle of a side is often a kink.
    const Pairs& pairs = pairs_of(interface);
    const auto [here, there] =
        pairs[std::array{0, 1, first.shape().front() + 1}.at(first.shape().size() - 1)];
    return dot(first.inward(interface.first, here), second.inward(interface.second, there));
}

std::string GeometrySamples::format(const Point& point) const {
    std::vector<double> shown(point.begin(), point.begin() + dimension_);
    for (double& coordinate : shown) {
        coordinate = std::abs(coordinate) < min_printed_coordinate * size_ ? 0 : coordinate;
    }
    return fmt::format("({:.6g})", fmt::join(shown, ", "));
}

} // namespace iganet
