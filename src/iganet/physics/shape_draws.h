#pragma once

#include <memory>

#include "iganet/base/random.h"
#include "iganet/geometry/shapes.h"

namespace iganet {

/// How cases get their shapes from a family of files.
class ShapeDraws {
public:
    /// Holds every tenth shape out of training, whatever the seed.
    explicit ShapeDraws(std::shared_ptr<const Shapes> shapes);

    [[nodiscard]] const Shapes& shapes() const { return *shapes_; }
    [[nodiscard]] const std::vector<int>& held_out() const { return held_out_; }
    [[nodiscard]] int trained_on() const { return count(trained_on_); }
    /// The axis permutations and flips that training uses, the identity included.
    [[nodiscard]] int symmetries() const { return 1 + count(relabellings_); }
    [[nodiscard]] bool stretches() const { return stretch_ > 0; }

    /// Lets training take control point `sources[i]` for point i.
    void add_relabelling(std::vector<std::int64_t> sources) {
        relabellings_.push_back(std::move(sources));
    }
    /// Lets training stretch and bend shapes, about as much as they differ.
    void allow_stretching();

    /// Writes the points of case `row`, and returns its shape. Validation takes those held out in
    /// turn, a sample any, and all else one of the others.
    int draw(const Draws& draws, std::uint64_t row, std::span<double> points) const;

private:
    void stretch(const Draws& draws, std::uint64_t row, std::span<double> points) const;

    std::shared_ptr<const Shapes> shapes_;
    std::vector<int> trained_on_;
    std::vector<int> held_out_;
    std::vector<std::vector<std::int64_t>> relabellings_;
    double stretch_ = 0;
};

} // namespace iganet
