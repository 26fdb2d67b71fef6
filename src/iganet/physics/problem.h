#pragma once

#include <optional>

#include "iganet/geometry/geometry.h"
#include "iganet/physics/parameters.h"
#include "iganet/physics/weak_form.h"

namespace iganet {

/// The inside of a patch, or one of its sides.
struct Region {
    int patch = 0;
    std::optional<Side> side;

    static Region of(const Side& side) { return {side.patch, side}; }
    auto operator<=>(const Region&) const = default;
};

/// A prescribed value of one component of a field on a side.
struct Constraint {
    Side side;
    int field = 0;
    int component = 0;
    Expr value;
    std::string place; ///< in the config
};

/// A formula of the user's that must be finite throughout a region.
struct Datum {
    Region region;
    std::vector<Expr> entries;
    std::string place;
    Expr condition = 1; ///< which must hold there too
    std::string rule;   ///< the condition in words, after "this must"
};

/// A formula in the fields that results show beside them.
struct Derived {
    std::string name;
    Value value;
};

/// A number to report for each case.
struct Quantity {
    enum class Kind : std::uint8_t { integral, max, min, value };

    std::string name;
    Kind kind{};
    Expr formula;
    std::vector<Region> regions;
    std::vector<Expr> at; ///< the physical point of a `value`
};

/// How fine the spline space is.
struct Resolution {
    std::vector<int> degree;     ///< [axis]
    std::vector<int> elements;   ///< [axis], at least
    std::vector<int> quadrature; ///< [axis], Gauss points an element
};

/// A family of boundary value problems, as expressions in its parameters.
struct Problem {
    Parameters parameters;
    Geometry geometry;
    Resolution resolution;
    std::vector<Field> fields;
    std::vector<Derived> derived;
    /// The residual is the sum of these integrals.
    std::vector<std::pair<Region, Form>> forms;
    /// Where two meet, the later holds.
    std::vector<Constraint> constraints;
    std::vector<Datum> data;
    /// [field][component]; empty if not known.
    std::vector<std::vector<Expr>> exact;
    std::vector<Quantity> quantities;

    /// The inside of every patch.
    [[nodiscard]] std::vector<Region> interior() const;

    [[nodiscard]] bool is_linear() const;
    /// Whether any side prescribes this component.
    [[nodiscard]] bool is_constrained(int field, int component) const;
    /// The same constraints, with each component as smooth as they allow.
    [[nodiscard]] Problem harmonic_extension() const;

    /// Those that vary, but change neither the solution nor a quantity.
    [[nodiscard]] std::vector<std::string> unused_parameters() const;

    /// Sets flux + alpha * field = value on a side; `value` has one entry a component.
    void add_flux_condition(const Side& side, int field, const Expr& alpha,
                            const std::vector<Expr>& value);

    /// The outer sides on all of which `condition` holds. Throws an InputError if that depends on
    /// the parameters.
    [[nodiscard]] std::vector<Side> sides_where(const Expr& condition) const;
};

} // namespace iganet
