#pragma once

#include <deque>

#include "iganet/base/points.h"
#include "iganet/geometry/chart.h"
#include "iganet/geometry/probe.h"

namespace iganet {

/// Points coincide within the lesser of these shares: of the domain's size, and of the patch's
/// least dimension at the side.
inline constexpr double coincidence_of_domain = 2e-5;
inline constexpr double coincidence_of_patch = 1e-3;

/// A lattice of points on one patch in one case. It is the same from either end of an axis, and
/// along all axes, so that two sides can be compared in any orientation.
class PatchSamples {
public:
    /// `position` is that of the patch's Chart, and must outlive this.
    PatchSamples(const Geometry& geometry, int patch, const Program& position,
                 const std::vector<double>& parameters);
    PatchSamples(const PatchSamples&) = delete;
    PatchSamples& operator=(const PatchSamples&) = delete;
    ~PatchSamples() = default;

    [[nodiscard]] const std::vector<int>& shape() const { return shape_; }
    [[nodiscard]] const Point& operator[](std::int64_t entry) const { return points_[entry]; }
    [[nodiscard]] const TensorBasis& basis() const { return family_.basis; }
    [[nodiscard]] Point image(const Point& at) const;

    [[nodiscard]] std::vector<Point> images(const Grid& grid) const {
        return probe_.points(*position_, grid);
    }

    /// The entries on a side that lie on no other.
    [[nodiscard]] std::vector<std::int64_t> inside(const Side& side) const;
    [[nodiscard]] Point centre(const Side& side) const;
    /// Of the line along an axis through an entry.
    [[nodiscard]] double length_through(std::int64_t entry, int axis) const;
    /// The mean of those lengths.
    [[nodiscard]] double extent(int axis) const { return extents_[axis]; }
    /// The least mean length of the lines on a side; for a point, the patch's length.
    [[nodiscard]] double width(const Side& side) const;
    /// The inward unit normal at an entry of a side.
    [[nodiscard]] Point inward(const Side& side, std::int64_t entry) const;

private:
    [[nodiscard]] double mean_length(const Side& lines_from, int axis) const;

    Probe::Family family_;
    Probe probe_;
    const Program* position_;
    Grid grid_;
    std::vector<int> shape_;
    std::vector<Point> points_;
    Point extents_{};
};

/// The sample points of all patches.
class GeometrySamples {
public:
    GeometrySamples(const Geometry& geometry, const std::vector<double>& parameters);

    [[nodiscard]] const PatchSamples& operator[](int patch) const { return patches_[patch]; }
    [[nodiscard]] const PatchSamples& operator[](const Side& side) const {
        return patches_[side.patch];
    }
    [[nodiscard]] std::vector<Point> centres(const std::vector<Side>& sides) const;

    /// How far apart matching points of an interface may be, given the rounding in a file.
    [[nodiscard]] double tolerance(const Side& side) const;
    /// The largest distance from a point of the first side, moved by `shift`, to its match.
    [[nodiscard]] double mismatch(const Interface& interface, const Point& shift = {}) const;
    /// The orientation of two sides with the least mismatch.
    [[nodiscard]] Interface best_fit(const Side& first, const Side& second,
                                     const Point& shift = {}) const;
    /// Of the angle between the two patches: -1 where one continues the other smoothly.
    [[nodiscard]] double cosine(const Interface& interface) const;
    /// "(1, 0.5)".
    [[nodiscard]] std::string format(const Point& point) const;

private:
    using Pairs = std::vector<std::pair<std::int64_t, std::int64_t>>;

    /// The matching_entries(), which are the same for all patches.
    [[nodiscard]] const Pairs& pairs_of(const Interface& interface) const;

    ByChart<Program> positions_;
    std::deque<PatchSamples> patches_;
    mutable std::map<std::tuple<int, bool, int, bool, std::array<int, 3>, std::array<bool, 3>>,
                     Pairs>
        pairs_;
    int dimension_;
    double size_ = 0;
};

} // namespace iganet
