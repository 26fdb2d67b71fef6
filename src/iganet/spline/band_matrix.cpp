#include "iganet/spline/band_matrix.h"

#include <algorithm>
#include <utility>

namespace iganet {

BandMatrix BandMatrix::transposed() const {
    BandMatrix result{.columns = rows()};
    for (int column = 0; column < columns; ++column) {
        const auto begin = std::ranges::upper_bound(last, column) - last.begin();
        const auto end = std::ranges::upper_bound(first, column) - first.begin();
        result.first.push_back(static_cast<int>(begin));
        result.last.push_back(static_cast<int>(std::max(begin, end)));
        result.width = std::max(result.width, static_cast<int>(end - begin));
    }
    result.values.resize(static_cast<std::size_t>(columns) * result.width);
    for (int i = 0; i < rows(); ++i) {
        for (int j = first[i]; j < last[i]; ++j) {
            result.values[result.position(j, i)] = at(i, j);
        }
    }
    return result;
}

BandMatrix BandMatrix::scaled(const std::vector<double>& factors) const {
    BandMatrix result = *this;
    for (std::size_t i = 0; i < values.size(); ++i) {
        result.values[i] *= factors[i / width];
    }
    return result;
}

std::vector<double> BandMatrix::times(std::span<const double> data, std::int64_t inner) const {
    const std::int64_t slices = std::ssize(data) / (columns * inner);
    std::vector<double> result(slices * rows() * inner);
    double* target = result.data();
    for (std::int64_t slice = 0; slice < slices; ++slice) {
        for (int row = 0; row < rows(); ++row, target += inner) {
            for (int column = first[row]; column < last[row]; ++column) {
                const double factor = values[position(row, column)];
                const double* source = &data[(slice * columns + column) * inner];
                for (std::int64_t i = 0; i < inner; ++i) {
                    target[i] += factor * source[i];
                }
            }
        }
    }
    return result;
}

std::vector<double> BandMatrix::dense() const {
    std::vector<double> result(static_cast<std::size_t>(rows()) * columns);
    for (int row = 0; row < rows(); ++row) {
        for (int column = first[row]; column < last[row]; ++column) {
            result[static_cast<std::size_t>(row) * columns + column] = at(row, column);
        }
    }
    return result;
}

BandMatrix collocation_matrix(const KnotVector& axis, const std::vector<double>& points,
                              int order) {
    BandMatrix matrix{.columns = axis.size(), .width = axis.degree() + 1};
    matrix.values.resize(points.size() * matrix.width);
    for (std::size_t row = 0; row < points.size(); ++row) {
        const int first =
            axis.evaluate(points[row], order, std::span(matrix.values).subspan(row * matrix.width));
        matrix.first.push_back(first);
        matrix.last.push_back(first + matrix.width);
    }
    return matrix;
}

BandMatrix test_matrix(const KnotVector& axis, const std::vector<double>& points, int order,
                       const Upwinding& upwinding) {
    BandMatrix matrix = collocation_matrix(axis, points, order);
    if (upwinding.share == 0) {
        return matrix;
    }
    const BandMatrix slopes = collocation_matrix(axis, points, order + 1);
    for (int row = 0; row < matrix.rows(); ++row) {
        const int span = matrix.first[row] + axis.degree();
        const double tau = upwinding.share * (axis.knots()[span + 1] - axis.knots()[span]);
        for (int column = matrix.first[row]; column < matrix.last[row]; ++column) {
            matrix.values[matrix.position(row, column)] += tau * slopes.at(row, column);
        }
        if (upwinding.conserves && matrix.first[row] == 0) {
            matrix.values[matrix.position(row, 1)] +=
                std::exchange(matrix.values[matrix.position(row, 0)], 0);
        }
    }
    return matrix;
}

FunctionPairs::FunctionPairs(const BandMatrix& tests, const BandMatrix& trials) : starts{0} {
    const BandMatrix points = tests.transposed();
    for (int i = 0; i < points.rows(); ++i) {
        const bool is_met = points.first[i] < points.last[i];
        first.push_back(is_met ? trials.first[points.first[i]] : 0);
        starts.push_back(starts.back() + (is_met ? trials.last[points.last[i] - 1] - first[i] : 0));
    }
}

BandMatrix FunctionPairs::products(const BandMatrix& tests, const BandMatrix& trials) const {
    const auto pair = [&](int i, int j) { return starts[i] + j - first[i]; };
    BandMatrix result{.columns = starts.back()};
    for (int point = 0; point < tests.rows(); ++point) {
        result.first.push_back(pair(tests.first[point], trials.first[point]));
        result.last.push_back(pair(tests.last[point] - 1, trials.last[point]));
        result.width = std::max(result.width, result.last.back() - result.first.back());
    }
    result.values.resize(static_cast<std::size_t>(tests.rows()) * result.width);
    for (int point = 0; point < tests.rows(); ++point) {
        for (int i = tests.first[point]; i < tests.last[point]; ++i) {
            for (int j = trials.first[point]; j < trials.last[point]; ++j) {
                result.values[result.position(point, pair(i, j))] =
                    tests.at(point, i) * trials.at(point, j);
            }
        }
    }
    return result;
}

void interpolate(const KnotVector& axis, std::span<double> data, std::int64_t inner) {
    interpolate(axis, axis.greville_points(), data, inner);
}

void interpolate(const KnotVector& axis, const std::vector<double>& points, std::span<double> data,
                 std::int64_t inner) {
    // The matrix is totally positive, so elimination needs no pivoting and stays inside the band.
    BandMatrix lu = collocation_matrix(axis, points, 0);
    const int n = axis.size();
    for (int row = 0; row < n; ++row) {
        for (int pivot = lu.first[row]; pivot < row; ++pivot) {
            const double factor = lu.values[lu.position(row, pivot)] /= lu.at(pivot, pivot);
            for (int column = pivot + 1; column < lu.last[pivot]; ++column) {
                lu.values[lu.position(row, column)] -= factor * lu.at(pivot, column);
            }
        }
    }
    for (std::int64_t line = 0; line < std::ssize(data) / n; ++line) {
        const auto x = [&](int i) -> double& {
            return data[((line / inner) * n + i) * inner + line % inner];
        };
        for (int row = 0; row < n; ++row) {
            for (int column = lu.first[row]; column < row; ++column) {
                x(row) -= lu.at(row, column) * x(column);
            }
        }
        for (int row = n - 1; row >= 0; --row) {
            for (int column = row + 1; column < lu.last[row]; ++column) {
                x(row) -= lu.at(row, column) * x(column);
            }
            x(row) /= lu.at(row, row);
        }
    }
}

} // namespace iganet
