#pragma once

#include <string>
#include <string_view>

namespace iganet {

/// The files of the folder `page` as one HTML text, around `data`: JSON without a "<".
std::string report_page(std::string_view data);
/// The same for the folder `part`.
std::string part_page(std::string_view data);

} // namespace iganet
