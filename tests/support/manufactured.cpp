#include "support/manufactured.h"

#include "iganet/base/text.h"

namespace iganet::test {

std::string on_bent_box(int dimension, const std::string& rest) {
    const char* geometry =
        dimension == 2
            ? R"("box": [[0, 1], [0, 1]], "map": ["x + 0.2*y^2", "y + 0.1*x*y"])"
            : R"("box": [[0, 1], [0, 1], [0, 1]], "map": ["x + 0.2*y^2", "y", "z + 0.1*x*z"])";
    return fmt::format(R"({{"geometry": {{{}}}, "space": {{"degree": 2, "elements": "N"}}, {}}})",
                       geometry, rest);
}

std::string manufactured(const std::string& left, const std::string& solution) {
    return fmt::format(
        R"("define": {{"w": "{1}"}}, "pde": {{"fields": {{"u": "scalar"}}, "equations": ["{0} = {2}"]}},
        "boundary": [{{"sides": "all", "dirichlet": "w"}}], "exact": {{"u": "w"}})",
        replace_all(left, "#", "u"), solution, replace_all(left, "#", "w"));
}

std::string with_elements(const std::string& json, int elements) {
    return replace_all(json, "\"N\"", std::to_string(elements));
}

double order_of_convergence(const std::string& json, int elements) {
    const auto error = [&](int count) {
        return number_in(solve_config(with_elements(json, count)), "true_error");
    };
    return std::log2(error(elements) / error(2 * elements));
}

} // namespace iganet::test
