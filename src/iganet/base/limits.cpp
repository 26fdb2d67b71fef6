#include "iganet/base/limits.h"

#include <fmt/format.h>

#include "iganet/base/error.h"

namespace iganet::limits {

void require(double figure, std::int64_t limit, std::string_view what) {
    if (figure > static_cast<double>(limit)) {
        throw InputError(fmt::format("{:.{}g} {}; the limit is {}", figure, figure < 1e10 ? 10 : 3,
                                     what, limit));
    }
}

} // namespace iganet::limits
