#pragma once

#include "iganet/results/post_processor.h"

namespace iganet {

/// What a picture shows.
struct View {
    std::string field; ///< such as "u" or "u[0]"; empty for the first
    std::optional<double> time;
    std::string title;
    bool shows_differences = false; ///< from a reference, in place of a field
};

/// What the writers know before the first answer comes.
struct OutputContext {
    Discretisation discretisation;
    Contents contents; ///< as the user has asked
    View view;
    std::int64_t cases = 0;
    CaseTable first;
    CaseTable extremes;              ///< what these have alike, all cases have
    const State* findings = nullptr; ///< read after the last answer
    bool from_model = false;         ///< and not from the solver, which has no bounds

    [[nodiscard]] const Problem& problem() const { return discretisation.problem(); }
};

/// Appends the rows of all cases, in chunks.
using Produce = std::function<void(const PostProcessor::Append&)>;

/// Throws an InputError or a RunError unless all these files can be written.
void check_output_files(const std::vector<std::filesystem::path>& paths, const Problem& problem,
                        Keep keep, const View& view);

/// What the rows must hold to serve these files, which may be more or less than the user has
/// `asked` for.
Contents contents_for(const std::vector<std::filesystem::path>& paths, const Problem& problem,
                      Contents asked);

/// Writes all files in one pass over the answers, each in the format of its extension.
void write_outputs(std::span<const std::filesystem::path> paths, const OutputContext& context,
                   const Produce& produce);

} // namespace iganet
