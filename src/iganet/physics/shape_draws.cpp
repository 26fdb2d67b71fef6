#include "iganet/physics/shape_draws.h"

#include "iganet/base/points.h"

namespace iganet {
namespace {

/// Past those that the numbers of any case take.
constexpr std::uint64_t shape_columns = std::uint64_t{1} << 40U;

/// Calls `work` with each control point of a shape, which it may change.
template <class Work>
void for_each_point(const ShapeLayout& layout, std::span<double> numbers, const Work& work) {
    for (const TensorBasis& basis : layout.bases) {
        const std::int64_t size = size_of(basis);
        for (std::int64_t i = 0; i < size; ++i) {
            const double weight = layout.rational ? numbers[layout.dimension * size + i] : 1;
            Point point{};
            for (int k = 0; k < layout.dimension; ++k) {
                point[k] = layout.rational ? numbers[k * size + i] / weight : numbers[k * size + i];
            }
            work(point);
            for (int k = 0; k < layout.dimension; ++k) {
                numbers[k * size + i] = point[k] * weight;
            }
        }
        numbers = numbers.subspan(layout.components() * size);
    }
}

/// Like sin(2 pi x) / (2 pi), at a fraction of the cost; a GPU would wait for the sine.
double wave(double x) {
    const double t =
        2 * (x - static_cast<double>(static_cast<std::int64_t>(x + std::copysign(0.5, x))));
    return 0.5 * t * (1 - t * t) * (1 - t * t);
}

/// The second moments of the control points about their mean, over their trace.
std::vector<double> proportions(const ShapeLayout& layout, std::vector<double> numbers) {
    std::vector<Point> points;
    for_each_point(layout, numbers, [&](const Point& point) { points.push_back(point); });
    Point mean{};
    for (const Point& point : points) {
        mean = moved(mean, 1.0 / count(points), point);
    }
    const int dimension = layout.dimension;
    std::vector<double> moments(dimension * dimension);
    double trace = 0;
    for (const Point& point : points) {
        const Point offset = moved(point, -1, mean);
        trace += dot(offset, offset);
        for (int i = 0; i < count(moments); ++i) {
            moments[i] += offset[i / dimension] * offset[i % dimension];
        }
    }
    for (double& moment : moments) {
        moment /= trace;
    }
    return moments;
}

} // namespace

ShapeDraws::ShapeDraws(std::shared_ptr<const Shapes> shapes) : shapes_(std::move(shapes)) {
    std::vector<int> order(shapes_->size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [](int shape) { return scramble(shape); });
    const int held = std::min({parts_of(count(order), 10), count(order) - 1, 256});
    held_out_.assign(order.begin(), order.begin() + held);
    trained_on_.assign(order.begin() + held, order.end());
    std::ranges::sort(held_out_);
}

void ShapeDraws::allow_stretching() {
    const int dimension = shapes_->layout.dimension;
    std::vector<double> mean(dimension * dimension);
    double square = 0;
    for (const int shape : trained_on_) {
        const std::span<const double> row = shapes_->row(shape);
        const std::vector<double> own = proportions(shapes_->layout, {row.begin(), row.end()});
        for (int i = 0; i < count(own); ++i) {
            mean[i] += own[i] / trained_on();
            square += own[i] * own[i] / trained_on();
        }
    }
    const double variance =
        square - std::inner_product(mean.begin(), mean.end(), mean.begin(), 0.0);
    stretch_ = std::min(std::sqrt(std::fmax(variance, 0)), 0.15);
}

void ShapeDraws::stretch(const Draws& draws, std::uint64_t row, std::span<double> points) const {
    const int dimension = shapes_->layout.dimension;
    std::uint64_t column = shape_columns + 2;
    const auto random_vector = [&](double bound) {
        Point vector{};
        for (int i = 0; i < dimension; ++i) {
            vector[i] = bound * (2 * draws.uniform(row, column++) - 1);
        }
        return vector;
    };
    Box box;
    for_each_point(shapes_->layout, points, [&](const Point& point) {
        for (int i = 0; i < max_axes; ++i) {
            box.low[i] = std::min(box.low[i], point[i]);
            box.high[i] = std::max(box.high[i], point[i]);
        }
    });
    struct Move {
        Point across;
        Point shift;
    };
    std::array<Move, 4> moves{};
    for (Move& move : moves) {
        move = {random_vector(1), random_vector(1.5 * stretch_ / std::sqrt(dimension))};
    }
    const double wavelength = box.diagonal() / 2;
    const std::array phases = {draws.uniform(row, column), draws.uniform(row, column + 1)};
    // One after the other, two shears and two long sinusoids of small slope invert no element.
    for_each_point(shapes_->layout, points, [&](Point& point) {
        for (int i = 0; i < 2; ++i) {
            point = moved(point, dot(moves[i].across, point), moves[i].shift);
        }
        for (int i = 0; i < 2; ++i) {
            const Move& move = moves[2 + i];
            point =
                moved(point, wavelength * wave(dot(move.across, point) / wavelength + phases[i]),
                      move.shift);
        }
    });
}

int ShapeDraws::draw(const Draws& draws, std::uint64_t row, std::span<double> points) const {
    const auto pick = [&](std::uint64_t column, int choices) {
        return static_cast<int>(draws.uniform(row, shape_columns + column) * choices);
    };
    int shape = trained_on_[pick(0, trained_on())];
    if (draws.purpose() == Purpose::sample) {
        shape = pick(0, shapes_->size());
    } else if (draws.purpose() == Purpose::validation && !held_out_.empty()) {
        shape = held_out_[row % held_out_.size()];
    }
    const std::span<const double> own = shapes_->row(shape);
    std::ranges::copy(own, points.begin());
    if (draws.purpose() != Purpose::training && draws.purpose() != Purpose::pilot) {
        return shape;
    }
    if (const int choice = pick(1, symmetries()); choice > 0) {
        const std::vector<std::int64_t>& sources = relabellings_[choice - 1];
        for (std::size_t i = 0; i < own.size(); ++i) {
            points[i] = own[i - i % sources.size() + sources[i % sources.size()]];
        }
    }
    if (stretches()) {
        stretch(draws, row, points);
    }
    return shape;
}

} // namespace iganet
