#pragma once

#include <map>
#include <set>

#include "iganet/cad/dxf/dxf.h"
#include "iganet/cad/dxf/segment.h"

namespace iganet::dxf {

/// The curves that show in model space, with all blocks put in place.
struct Sheet {
    std::vector<Segment> segments;
    std::vector<int> layer_of; ///< each segment
    std::vector<std::string> layers;
    std::set<int> region_layers;
    std::vector<Xy> texts;              ///< where they stand
    std::map<std::string, int> skipped; ///< how many entities, by type or by reason
    int units = 0;                      ///< $INSUNITS

    /// "skipped 2 TEXT, 1 in paper space", or nothing.
    [[nodiscard]] std::string describe_skipped() const;
};

Sheet read_sheet(std::string_view text, const DxfOptions& options);

} // namespace iganet::dxf
