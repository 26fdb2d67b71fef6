#include "iganet/solve/norm.h"

namespace iganet {
namespace {

std::vector<Expr> squares_of(const std::vector<Field>& fields) {
    std::vector<Expr> sums(fields.size());
    for (int field = 0; field < count(fields); ++field) {
        for (int component = 0; component < fields[field].components; ++component) {
            const Expr value(Symbol{Symbol::Kind::field, field, component});
            sums[field] = sums[field] + value * value;
        }
    }
    return sums;
}

} // namespace

Norm::Norm(const Discretisation& discretisation, std::optional<FieldScales> scales)
    : squares_(discretisation, discretisation.problem().interior(),
               squares_of(discretisation.problem().fields)),
      scales_(std::move(scales)) {}

} // namespace iganet
