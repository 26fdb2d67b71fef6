#pragma once

#include <span>

#include "iganet/cad/dxf/records.h"
#include "iganet/cad/dxf/segment.h"

namespace iganet::dxf {

/// The point whose x has this group code.
Xy point_of(const Record& record, int code);

/// From the entity's own coordinates to those around it: a mirror if it is seen from below. Throws
/// an InputError if it is tilted.
Affine plane_of(const Record& entity);

/// Whether segments_of() knows it.
bool is_curve(const Record& entity);

/// Of the first record; the vertices of a POLYLINE follow it.
std::vector<Segment> segments_of(std::span<const Record> records);

} // namespace iganet::dxf
