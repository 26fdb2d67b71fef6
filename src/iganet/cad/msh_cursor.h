#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace iganet {

/// Takes the words and numbers of a Gmsh file in turn. What is missing or malformed throws an
/// InputError.
class MshCursor {
public:
    explicit MshCursor(std::string_view bytes) : bytes_(bytes) {}

    /// Reads the mark of the byte order. From here on, the numbers that can be binary are.
    void begin_binary(int size_bytes);
    [[nodiscard]] bool is_binary() const { return size_bytes_ > 0; }

    /// "line 12", or in a binary file "byte 345".
    [[nodiscard]] std::string place() const;
    /// Skips white space.
    bool at_end();
    std::string_view word();
    /// The rest of the line, without its end.
    std::string_view line();
    /// Goes to the end of the next `mark`.
    void skip_past(std::string_view mark);

    /// A whole number that is text in any file.
    std::int64_t written_integer();
    int integer();
    std::int64_t size();
    double coordinate();
    /// Whatever they are: Gmsh gives empty entities infinite boxes.
    void skip_reals(int reals);

private:
    template <class Number> Number binary();

    std::string_view bytes_;
    std::size_t next_ = 0;
    int size_bytes_ = 0;
    bool is_swapped_ = false;
};

} // namespace iganet
