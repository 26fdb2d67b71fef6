#pragma once

#include <span>
#include <vector>

#include <Eigen/Core>

#include "iganet/base/axes.h"

/// A search has a handful of unknowns, so a call of LibTorch would cost more than its arithmetic.
namespace iganet::study {

using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;
using Rows = std::vector<Vector>;

inline Vector vector_of(std::span<const double> numbers) {
    return Eigen::Map<const Vector>(numbers.data(), std::ssize(numbers));
}

inline double max_norm(const Vector& a) { return a.lpNorm<Eigen::Infinity>(); }

} // namespace iganet::study
