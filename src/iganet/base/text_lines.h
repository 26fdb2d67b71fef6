#pragma once

#include <cstdint>
#include <filesystem>
#include <istream>
#include <memory>
#include <string>

/// Text as people save it: UTF-8, UTF-16 or Latin-1, with a byte-order mark and any line ending.
namespace iganet {

/// UTF-8 with "\n" line ends. Throws an InputError if the bytes are no text.
std::string decode_text(std::string bytes);

/// Reads text of any length line by line, and can go back to a line.
class TextLines {
public:
    /// What cannot be read twice, such as a pipe, is kept in memory.
    static TextLines of_file(const std::filesystem::path& path);
    static TextLines of_text(std::string_view text);

    struct Position {
        std::int64_t byte = 0;
        std::int64_t lines = 0; ///< before it
        bool after_return = false;
    };

    /// Gives UTF-8 without the line's end, or returns false at the end of the text.
    bool next(std::string& line);
    [[nodiscard]] const Position& position() const { return position_; }
    void go_to(const Position& position);

private:
    explicit TextLines(std::unique_ptr<std::istream> stream);

    /// A byte, or two of UTF-16; negative at the end.
    int take_unit();

    std::unique_ptr<std::istream> stream_;
    Position position_;
    int unit_bytes_ = 1;
    bool big_endian_ = false;
};

} // namespace iganet
