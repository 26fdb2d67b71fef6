#pragma once

#include <filesystem>
#include <fstream>
#include <map>

#include "iganet/base/stopwatch.h"
#include "iganet/model/state.h"
#include "iganet/query/cases.h"

namespace iganet {

/// Keeps the chunks of a sweep that took long, so that a stopped one can go on. It is a file that
/// only grows, and whose records each have a checksum, so a kill loses at most the last.
class Journal {
public:
    /// `identity` is all that the answers depend on, but for the `cases`. Records with another
    /// are an InputError if the sweep is to `resume`, and are else dropped.
    Journal(std::filesystem::path path, std::string_view identity, const Cases& cases, bool resume);

    /// The size of the chunks of the stopped sweep; 0 if nothing is left of one.
    [[nodiscard]] std::int64_t chunk() const { return chunk_; }
    /// By the chunk's first case.
    [[nodiscard]] bool holds(std::int64_t first) const { return places_.contains(first); }
    [[nodiscard]] State read(std::int64_t first) const;
    /// Keeps the rows if they took much longer than that does.
    void note(std::int64_t first, std::int64_t chunk, const at::Tensor& parameters,
              const State& rows, double seconds);
    /// Once the outputs are whole.
    void remove();

private:
    std::filesystem::path path_;
    std::uint64_t identity_;
    std::int64_t chunk_ = 0;
    std::map<std::int64_t, std::streamoff> places_;
    std::ofstream stream_;
    Stopwatch since_start_;
    bool is_broken_ = false;
};

/// The same for the same numbers, in any run.
std::uint64_t hash_of(const at::Tensor& tensor);

} // namespace iganet
