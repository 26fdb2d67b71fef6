#pragma once

#include <optional>

#include "iganet/plot/drawing.h"

namespace iganet {

/// Places labels on a picture, each near what it names and clear of the others.
class LabelLayout {
public:
    static constexpr int background = -2;
    static constexpr int unnamed = -1;

    struct Placement {
        Pixel centre;
        /// A line from the thing to its label, unless that lies on it.
        std::vector<Pixel> leader;
    };

    /// `keys` [row, column] says what each pixel shows. Those that are `wanted` must be among them.
    LabelLayout(std::vector<int> keys, int columns, const std::vector<int>& wanted,
                bool names_curves);

    /// Keeps labels off a rectangle.
    void reserve(const Pixel& centre, const Pixel& size);
    /// None if there is no room.
    std::optional<Placement> place(int key, const Pixel& size);

private:
    enum class Use : std::uint8_t { free, line, label };

    void find_anchors(const std::vector<int>& wanted);
    void claim(const Pixel& centre, const Pixel& size, Use use);
    [[nodiscard]] int pixel_at(const Pixel& at) const;
    /// Infinite where the label cannot lie.
    [[nodiscard]] double cost_of(int key, const Placement& placement, const Pixel& size) const;

    std::vector<int> keys_;
    int columns_;
    int rows_;
    double hiding_cost_;         ///< of a label that lies all on what has a name
    std::vector<Pixel> anchors_; ///< [key]: a point well inside
    std::vector<Use> uses_;
};

} // namespace iganet
