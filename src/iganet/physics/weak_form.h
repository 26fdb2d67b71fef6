#pragma once

#include <string>
#include <vector>

#include "iganet/formula/scope.h"

namespace iganet {

/// An unknown of the PDE.
struct Field {
    std::string name;
    int components = 1;
    bool is_vector = false;
    bool is_displacement = false; ///< whether a rigid turn costs nothing
};

/// Makes the fields known in `scope` as symbols of kind `field`.
void bind_fields(Scope& scope, const std::vector<Field>& fields);

/// `coefficient` times a derivative of a test function; `test` is a symbol of kind `field`.
struct Term {
    Symbol test;
    Expr coefficient;
};

/// A sum of terms, to be integrated over a patch or over a side.
using Form = std::vector<Term>;

/// The weak form of `equation`, tested with field number `field`. A top-level div(F) or lap(w)
/// that holds a derivative of a field is integrated by parts, which leaves the flux to the sides.
/// So are other second derivatives, one by one. Throws an InputError for what then needs more than
/// first derivatives.
Form weak_form(std::string_view equation, int field, const std::vector<Field>& fields,
               const Scope& scope);

/// `coefficient` times derivatives of a test and a trial function.
struct Coupling {
    Symbol test;
    Symbol trial;
    Expr coefficient;
};

/// The derivative of a form with respect to the fields, without its zeros.
std::vector<Coupling> linearise(const Form& form);

bool is_linear(const Form& form);

/// Throws an InputError unless each component's equation has a term of even order in that component
/// itself, which the preconditioner is built from.
void require_own_terms(const Form& form, int field, const std::vector<Field>& fields);

/// Whether exchanging test and trial functions changes nothing, by structure alone.
bool is_symmetric(const std::vector<Coupling>& couplings);

} // namespace iganet
