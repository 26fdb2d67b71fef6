#pragma once

#include "iganet/physics/problem.h"

namespace iganet {

/// A formula of the coordinates and the parameters that a problem integrates or interpolates.
struct DataTerm {
    enum class Role : std::uint8_t {
        source,      ///< or any other factor outside a flux
        coefficient, ///< in a flux
        boundary_value,
        initial_value
    };

    Expr formula;
    std::vector<Region> regions;
    std::string place; ///< in the config
    Role role = Role::source;
    /// Whether it multiplies no field.
    bool is_load = false;
    /// How many continuous derivatives the solution has across a jump of it in space.
    int continuity = 0;

    [[nodiscard]] bool is_integrated() const { return role <= Role::coefficient; }
};

/// The largest parts of some formulas that hold coordinates and nothing else but parameters.
std::vector<Expr> parts_in_coordinates(std::vector<Expr> formulas);

/// Those of the forms and the constraints.
std::vector<DataTerm> data_terms(const Problem& problem);
/// Those of an integrand.
std::vector<DataTerm> data_terms(const Problem& problem, const Quantity& integral);

} // namespace iganet
