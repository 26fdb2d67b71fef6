#pragma once

#include "iganet/physics/problem.h"

/// What the equations make of each field: a pressure, a rate, something that evolves.
namespace iganet {

/// Fills in what Field says of the equations. Returns `form` with the terms between a pressure and
/// its velocity integrated by parts, so that the flux is a traction, or for Darcy's law a velocity.
Form assign_roles(const Form& form, std::vector<Field>& fields, int dimension);

/// Throws an InputError unless the equation of each component has a term in that component itself,
/// which the preconditioner is built from. That of a pressure needs none.
void require_own_terms(const Form& form, int field, const std::vector<Field>& fields);

/// Whether the equation of a field has been integrated by parts.
bool has_flux(const Form& form, int field);

/// The field v of an equation like dt(u) = v, if the flux of u stands in the equation of v.
std::optional<int> rate_of(const Form& form, int field, const std::vector<Field>& fields);

/// For each pressure, the couplings of a Laplacian with the factors of its gradient and of the
/// divergence. Over the velocity's own terms, that is near the Schur complement.
std::vector<Coupling> pressure_laplacians(const Form& form, const std::vector<Field>& fields,
                                          int dimension);

/// Adds what follows from the sides that the user has given: the rate of a prescribed value, and
/// whether a pressure floats.
void complete_boundary(Problem& problem);

} // namespace iganet
