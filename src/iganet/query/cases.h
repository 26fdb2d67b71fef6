#pragma once

#include <filesystem>
#include <functional>
#include <set>

#include "iganet/physics/functions_of_space.h"

namespace iganet {

/// Which cases a user asks for.
struct CaseRequest {
    std::vector<std::string> assignments; ///< NAME=VALUE
    std::filesystem::path table;
    /// In place of a table, by the position of their parameter: a value for each case, or one for
    /// all. They must outlive the cases.
    std::map<int, std::span<const double>> columns;
    std::string columns_origin; ///< for messages
    /// The functions among the columns whose coefficients the caller puts in.
    std::set<int> coefficients;
    std::int64_t sample = 0;
    std::uint64_t seed = 0;
    std::vector<std::string> geometry; ///< files, each of which gets all the cases
};

/// Cases that are drawn or read when they are needed, so that there may be any number.
class Cases {
public:
    using Source = std::function<CaseTable(std::int64_t first, std::int64_t size)>;

    Cases() = default;
    Cases(std::int64_t size, Source source) : size_(size), source_(std::move(source)) {}
    explicit Cases(const CaseTable& table);

    [[nodiscard]] std::int64_t size() const { return size_; }
    [[nodiscard]] CaseTable slice(std::int64_t first, std::int64_t most) const {
        return source_(first, std::min(most, size_ - first));
    }
    /// Evenly spaced from the first on.
    [[nodiscard]] CaseTable spread(std::int64_t most) const;

private:
    std::int64_t size_ = 0;
    Source source_;
};

/// Logs which parameters take the middle of their range, and warns of those outside it.
/// `formulas` receives those of the functions. The problem already has the shapes of the request,
/// and must outlive the cases.
Cases gather_cases(const Problem& problem, const CaseRequest& request,
                   FunctionFormulas* formulas = nullptr);

} // namespace iganet
