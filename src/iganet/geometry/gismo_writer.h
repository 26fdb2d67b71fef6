#pragma once

#include <ostream>

#include "iganet/geometry/geometry.h"

namespace iganet {

/// A patch of a geometry or of a field, in numbers.
struct SplineData {
    TensorBasis basis;
    std::span<const double> coefficients; ///< [function, component], not multiplied by the weights
    std::span<const double> weights;      ///< none, or all the same, for a B-spline
};

/// Writes a G+Smo XML file as a sequence of multi-patches.
class GismoWriter {
public:
    /// `geometry` says how the patches are joined. Both arguments must outlive the writer.
    GismoWriter(std::ostream& stream, const Geometry& geometry);

    /// The patches of the first have the ids that sides call them by.
    void add(const std::string& label, const std::vector<SplineData>& patches);
    void add_comment(const std::string& text);
    void finish();

private:
    std::ostream* stream_;
    const Geometry* geometry_;
    std::int64_t next_id_ = 0;
};

} // namespace iganet
