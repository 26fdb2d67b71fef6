#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "iganet/formula/pipeline.h"

namespace iganet {

/// Writes pipelines as source, with the tables and loops that they share written once. It needs the
/// type `real`, divide(a, b) and the functions of math.h, and holds no text of the user's.
class PipelineSource {
public:
    enum class Dialect : std::uint8_t { c99, gpu };

    PipelineSource(Dialect dialect, bool single_precision)
        : dialect_(dialect), single_(single_precision) {}

    /// Adds `void NAME(const real* in, real* out)`.
    void add(const std::string& name, const Pipeline& pipeline);
    [[nodiscard]] const std::string& text() const { return text_; }

private:
    /// Each of these adds something to the text unless it is there, and returns its name.
    std::string define(const std::string& type, const char* kind, const std::string& rest);
    std::string table(const char* type, const std::vector<std::string>& entries);
    std::string table(const Pipeline::Numbers& numbers);
    /// A function that sums `count` terms times their weights. `term` defines `t` for term `i`.
    std::string sums(const Pipeline::Numbers& weights, int count, int outputs,
                     const std::string& start, const std::string& term);
    std::string function_of(const Pipeline::Layer& layer);

    std::string call_of(const Pipeline::Chebyshev& basis, int first_input);

    [[nodiscard]] std::string formulas(const std::vector<Expr>& roots, const std::string& source,
                                       const std::string& target) const;
    [[nodiscard]] const char* qualifier() const {
        return dialect_ == Dialect::gpu ? "static __device__" : "static";
    }

    Dialect dialect_;
    bool single_;
    std::string text_;

    std::map<std::string, std::string> names_; ///< of what has been added, by the rest of its text
};

} // namespace iganet
