#include "iganet/base/text_lines.h"

#include <fstream>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/inputs.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

/// `bytes` is in UTF-16 if `utf16` names its byte order, and else in UTF-8 or Latin-1.
void make_utf8(std::string& bytes, const char* utf16) {
    if (utf16 != nullptr || !is_utf8(bytes)) {
        bytes =
            to_utf8(bytes, utf16 != nullptr ? utf16 : "ISO-8859-1").value_or(std::string(1, '\0'));
    }
    std::size_t marks = 0;
    while (std::string_view(bytes).substr(marks).starts_with("\ufeff")) {
        marks += 3;
    }
    bytes.erase(0, marks);
    if (bytes.find('\0') != std::string::npos) {
        throw InputError("this is not a text file");
    }
}

/// The byte order of UTF-16, by a byte-order mark or the zero of an ASCII character; else none.
const char* utf16_of(std::string_view start) {
    if (start.size() < 2) {
        return nullptr;
    }
    if (start.starts_with("\xfe\xff") || start[0] == '\0') {
        return "UTF-16BE";
    }
    return start.starts_with("\xff\xfe") || start[1] == '\0' ? "UTF-16LE" : nullptr;
}

} // namespace

std::string decode_text(std::string bytes) {
    make_utf8(bytes, utf16_of(bytes));
    return replace_all(replace_all(std::move(bytes), "\r\n", "\n"), "\r", "\n");
}

TextLines TextLines::of_file(const std::filesystem::path& path) {
    require_readable(path);
    note_input(path);
    return is_regular_file(path)
               ? TextLines(std::make_unique<std::ifstream>(path, std::ios::binary))
               : of_text(read_text(path));
}

TextLines TextLines::of_text(std::string_view text) {
    return TextLines(std::make_unique<std::istringstream>(std::string(text)));
}

TextLines::TextLines(std::unique_ptr<std::istream> stream) : stream_(std::move(stream)) {
    std::string start(2, ' ');
    stream_->read(start.data(), 2);
    const char* utf16 = utf16_of(start);
    unit_bytes_ = utf16 != nullptr ? 2 : 1;
    big_endian_ = utf16 != nullptr && std::string_view(utf16).ends_with("BE");
    go_to({});
}

void TextLines::go_to(const Position& position) {
    stream_->rdbuf()->pubseekpos(position.byte, std::ios::in);
    position_ = position;
}

int TextLines::take_unit() {
    const int first = stream_->rdbuf()->sbumpc();
    const int second = unit_bytes_ == 2 ? stream_->rdbuf()->sbumpc() : 0;
    if (first < 0 || second < 0) {
        return -1;
    }
    position_.byte += unit_bytes_;
    return big_endian_ ? 256 * first + second : first + 256 * second;
}

bool TextLines::next(std::string& line) {
    line.clear();
    int unit = take_unit();
    if (position_.after_return && unit == '\n') {
        unit = take_unit();
    }
    if (unit < 0) {
        return false;
    }
    ++position_.lines;
    for (; unit >= 0 && unit != '\n' && unit != '\r'; unit = take_unit()) {
        line += static_cast<char>(unit % 256);
        if (unit_bytes_ == 2) {
            line += static_cast<char>(unit / 256);
        }
        if (std::ssize(line) > limits::line_bytes) {
            throw InputError(unit == 0 ? "this is not a text file"
                                       : fmt::format("line {}: a line may have at most {} bytes",
                                                     position_.lines, limits::line_bytes));
        }
    }
    position_.after_return = unit == '\r';
    make_utf8(line, unit_bytes_ == 2 ? "UTF-16LE" : nullptr);
    return true;
}

} // namespace iganet
