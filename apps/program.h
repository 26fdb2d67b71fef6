#pragma once

#include <functional>
#include <memory>
#include <string>

#include <CLI/App.hpp>

#include "iganet/base/ranks.h"
#include "iganet/config/config.h"
#include "iganet/query/cases.h"
#include "iganet/query/query.h"

namespace iganet {

/// What the programs share: the ranks, the common options, the log, and the exit status of an
/// error. Only the first rank prints.
class CommandLine {
public:
    CommandLine(const std::string& name, const std::string& description);

    CLI::App& options() { return app_; }
    /// The options that choose cases and results. They fill `cases` and `query`.
    void add_query_options(CaseRequest& cases, Query& query, const std::string& tolerance_help);
    /// A repeatable option of a number, or of NAME=VALUE.
    void add_tolerances(const std::string& option, Tolerances& tolerances, const std::string& help);
    void add_estimates(Query& query);
    void add_geometry(std::vector<std::string>& files);
    /// A repeatable --set.
    void add_overrides(std::vector<std::string>& overrides);

    /// Parses the arguments and calls `work`, which returns the exit status.
    int run(int argc, char** argv, const std::function<int()>& work);
    [[nodiscard]] std::shared_ptr<Backend> backend() const {
        return open_backend(device_, backend_, ranks_.rank_on_node());
    }
    [[nodiscard]] const Ranks& ranks() const { return ranks_; }

private:
    Ranks ranks_ = Ranks::launched();
    CLI::App app_;
    std::string device_ = "auto";
    std::string backend_ = "auto";
    int threads_ = 0;
    bool quiet_ = false;
    bool verbose_ = false;
};

/// The files that a faulty case comes from, for its message.
std::string origin_of(const std::filesystem::path& problem, const CaseRequest& cases);

/// answer(), which a signal stops so that it can be resumed, if it is a sweep to files.
void answer_resumably(const Discretisation& discretisation, const Model* model, Query query,
                      const ConfigSource& source, const std::string& origin, const Ranks& ranks);

/// Calls `program`, and turns what it throws into a message and an exit status.
int guarded(int (*program)(int, char**), int argc, char** argv) noexcept;

} // namespace iganet
