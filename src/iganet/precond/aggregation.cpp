#include "iganet/precond/aggregation.h"

#include <cmath>

#include "iganet/base/axes.h"

namespace iganet {
namespace {

/// A coupling is strong from this share of its row's largest.
constexpr double strong_share = 0.2;

/// Of the Jacobi step that smooths the aggregates, for the eigenvalues of a Laplacian.
constexpr double jacobi_damping = 2.0 / 3;

/// The matrix without its weak couplings, which go to the diagonal.
SparseMatrix strong_part(const SparseMatrix& matrix) {
    std::vector<SparseMatrix::Entry> entries;
    const SparseMatrix::View rows = matrix.view();
    for (int row = 0; row < matrix.rows(); ++row) {
        double largest = 0;
        rows.for_row(row, [&](int column, double value) {
            largest = std::max(largest, column == row ? 0 : -value);
        });
        double diagonal = 0;
        rows.for_row(row, [&](int column, double value) {
            if (column != row && -value > strong_share * largest) {
                entries.push_back({row, column, value});
            } else {
                diagonal += value;
            }
        });
        entries.push_back({row, row, diagonal});
    }
    return {matrix.rows(), entries};
}

/// [function]: first each with all its strong neighbours, where those are still free; the rest then
/// join a neighbour.
std::vector<int> aggregates_of(const SparseMatrix& strong) {
    const SparseMatrix::View rows = strong.view();
    std::vector<int> seeded(strong.rows(), -1);
    int aggregates = 0;
    for (int row = 0; row < count(seeded); ++row) {
        bool is_free = true;
        rows.for_row(row, [&](int column, double) { is_free = is_free && seeded[column] < 0; });
        if (is_free) {
            rows.for_row(row, [&](int column, double) { seeded[column] = aggregates; });
            ++aggregates;
        }
    }
    std::vector<int> all = seeded;
    for (int row = 0; row < count(all); ++row) {
        rows.for_row(
            row, [&](int column, double) { all[row] = all[row] < 0 ? seeded[column] : all[row]; });
    }
    return all;
}

SparseMatrix smoothed_prolongation(const SparseMatrix& matrix) {
    const SparseMatrix strong = strong_part(matrix);
    const std::vector<int> aggregates = aggregates_of(strong);
    std::vector<SparseMatrix::Entry> smoother;
    std::vector<SparseMatrix::Entry> members;
    const SparseMatrix::View rows = strong.view();
    for (int row = 0; row < count(aggregates); ++row) {
        double size = 0;
        rows.for_row(row, [&](int, double value) { size += std::abs(value) / 2; });
        rows.for_row(row, [&](int column, double value) {
            smoother.push_back(
                {row, column,
                 (column == row ? 1 : 0) - (size > 0 ? jacobi_damping * value / size : 0)});
        });
        members.push_back({row, aggregates[row], 1});
    }
    return SparseMatrix(matrix.rows(), smoother)
        .times({matrix.rows(), members}, std::ranges::max(aggregates) + 1);
}

} // namespace

std::int64_t width_of(const SparseMatrix& matrix) { return matrix.columns.max().item<int>() + 1; }

std::vector<SparseMatrix> smoothed_aggregation(SparseMatrix matrix) {
    std::vector<SparseMatrix> prolongations;
    while (matrix.rows() > 1) {
        const SparseMatrix prolongation = smoothed_prolongation(matrix);
        const std::int64_t size = width_of(prolongation);

        // Functions that hardly couple need no coarser ones.
        if (10 * size > 9 * matrix.rows()) {
            break;
        }
        matrix = prolongation.transposed(size).times(matrix.times(prolongation, size), size);
        prolongations.push_back(prolongation);
    }
    return prolongations;
}

} // namespace iganet
