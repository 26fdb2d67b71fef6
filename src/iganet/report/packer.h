#pragma once

#include <map>

#include "iganet/backend/tensor.h"
#include "iganet/config/json_text.h"
#include "iganet/formula/expr.h"
#include "iganet/spline/quadrature.h"

namespace iganet {

/// Turns the arrays, bases and formulas of one section of a report into JSON, as page/unpack.js
/// reads it, and counts their size in the page.
class Packer {
public:
    /// In float64, float32 or int32.
    Json array(const at::Tensor& values, at::ScalarType type = at::kDouble);
    Json array(const std::vector<double>& values);
    Json positions(const std::vector<std::int64_t>& values);
    Json grid(const Grid& grid);
    /// These two give positions in the tables of the section, where equal ones stand once.
    Json basis(const TensorBasis& basis);
    int program(const std::vector<Expr>& formulas);

    [[nodiscard]] std::int64_t bytes() const { return bytes_; }
    /// `section` with the tables "axes" and "programs".
    [[nodiscard]] Json finish(Json section);

private:
    std::map<std::pair<int, std::vector<double>>, int> known_axes_;
    std::map<std::vector<Expr::Id>, int> known_programs_;
    Json axes_ = Json::array();
    Json programs_ = Json::array();
    std::int64_t bytes_ = 0;
};

} // namespace iganet
