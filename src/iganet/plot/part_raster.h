#pragma once

#include "iganet/plot/part_model.h"

namespace iganet {

/// A parallel projection that fits a part into a rectangle.
class PartView {
public:
    /// Turned by `yaw` about z, and seen from `pitch` above the xy plane.
    PartView(const PartModel& model, double yaw, double pitch, const Pixel& size, double margin);

    /// The pixel, and then the depth, which grows towards the viewer.
    [[nodiscard]] Position see(const Position& point) const;
    /// Pixels for each unit of the model.
    [[nodiscard]] double zoom() const { return zoom_; }
    [[nodiscard]] const Pixel& size() const { return size_; }

private:
    std::array<Position, 3> frame_{}; ///< the directions right, down and towards the viewer
    Pixel size_;
    Position shift_{};
    double zoom_ = 1;
};

/// The nearest piece at each pixel, by a depth buffer.
class PartRaster {
public:
    /// It has `density` pixels along each of the view's. `model` must outlive it.
    PartRaster(const PartModel& model, const PartView& view, const std::vector<int>& pieces,
               int density = 1);

    [[nodiscard]] int columns() const { return columns_; }
    /// [row, column]; -1 where there is none.
    [[nodiscard]] const std::vector<int>& owners() const { return owners_; }
    /// Of a pixel with an owner of this colour: shaded, and with the edges of patches. There is a
    /// dark line where the owners' `keys` differ, and along silhouettes.
    [[nodiscard]] Colour shade(int pixel, Colour colour, const std::vector<int>& keys) const;

private:
    void put(int column, int row, double depth, double light, int owner);
    void fill_triangle(const Position& a, const Position& b, const Position& c, int owner);
    void fill_tube(const Position& from, const Position& to, double radius, int owner);

    const PartModel* model_;
    int columns_;
    int rows_;
    std::vector<int> owners_;
    std::vector<float> depths_;
    std::vector<float> lights_;
};

} // namespace iganet
