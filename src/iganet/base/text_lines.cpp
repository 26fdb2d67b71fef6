#include "iganet/base/text_lines.h"

#include <array>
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

void append_utf8(std::string& text, std::uint32_t code) {
    if (code < 0x80) {
        text += static_cast<char>(code);
        return;
    }
    constexpr std::array<unsigned, 4> lead = {0, 0xc0, 0xe0, 0xf0};
    const unsigned tail = 1U + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
    text += static_cast<char>(lead[tail] | (code >> (6 * tail)));
    for (unsigned i = tail; i-- > 0;) {
        text += static_cast<char>(0x80U | ((code >> (6 * i)) & 0x3fU));
    }
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
    const auto unit = [&](std::size_t i) {
        const unsigned high = static_cast<unsigned char>(bytes[big_endian ? i : i + 1]);
        return (high << 8U) | static_cast<unsigned char>(bytes[big_endian ? i + 1 : i]);
    };
    std::string text;
    for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
        std::uint32_t code = unit(i);
        if ((code & 0xfc00U) == 0xd800U && i + 3 < bytes.size()) {
            i += 2;
            code = 0x10000U + ((code & 0x3ffU) << 10U) + (unit(i) & 0x3ffU);
        }
        append_utf8(text, code);
    }
    return text;
}

bool is_big_endian(std::string_view start) {
    return start.size() >= 2 && (start.starts_with("\xfe\xff") || start[0] == '\0');
}

bool is_utf16(std::string_view start) {
    return is_big_endian(start) ||
           (start.size() >= 2 && (start.starts_with("\xff\xfe") || start[1] == '\0'));
}

/// `bytes` is in the encoding that the flags give, or else in UTF-8 or Latin-1.
void make_utf8(std::string& bytes, bool utf16, bool big_endian) {
    if (utf16) {
        bytes = from_utf16(bytes, big_endian);
    } else if (!is_utf8(bytes)) {
        for (const unsigned char byte : std::exchange(bytes, {})) {
            append_utf8(bytes, byte);
        }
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

} // namespace

std::string decode_text(std::string bytes) {
    make_utf8(bytes, is_utf16(bytes), is_big_endian(bytes));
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
    unit_bytes_ = is_utf16(start) ? 2 : 1;
    big_endian_ = is_big_endian(start);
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
    make_utf8(line, unit_bytes_ == 2, false);
    return true;
}

} // namespace iganet
