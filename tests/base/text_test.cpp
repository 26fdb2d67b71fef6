#include "iganet/base/text_lines.h"
#include "support/support.h"

namespace iganet::test::text_test {
namespace {

std::string utf16(std::u16string_view text, bool big_endian) {
    std::string bytes;
    for (const char16_t unit : text) {
        bytes += static_cast<char>(big_endian ? unit / 256 : unit % 256);
        bytes += static_cast<char>(big_endian ? unit % 256 : unit / 256);
    }
    return bytes;
}

std::string by_lines(const std::string& bytes) {
    TextLines lines = TextLines::of_text(bytes);
    std::string text;
    for (std::string line; lines.next(line);) {
        text += line + "\n";
    }
    return text;
}

} // namespace

TEST_CASE("text: each encoding reads as the same UTF-8, whole and by lines") {
    const bool big_endian = GENERATE(false, true);
    const std::u16string wide = u"W\u00e4rme \u20ac\r\n\U0001d6fc\n";
    const std::string narrow = "W\u00e4rme \u20ac\n\U0001d6fc\n";
    const std::vector<std::pair<std::string, std::string>> files = {
        {narrow, narrow},
        {"\ufeff" + narrow, narrow},
        {utf16(wide, big_endian), narrow},
        {utf16(u"\ufeff" + wide, big_endian), narrow},
        {utf16(u"\ufeff" + wide, big_endian) + "\n", narrow}, // as `echo >> file` leaves it
        {"W\xe4rme \xb5m\r\xff\n", "W\u00e4rme \u00b5m\n\u00ff\n"}};
    for (const auto& [bytes, text] : files) {
        CHECK(decode_text(bytes) == text);
        CHECK(by_lines(bytes) == text);
    }
}

TEST_CASE("text: binary data are refused") {
    const std::string bytes = GENERATE(std::string("PK\3\4\0\0", 6), utf16(u"a\xdc00z", false));
    CHECK(input_error_of([&] { decode_text(bytes); }) == "this is not a text file");
}

} // namespace iganet::test::text_test
