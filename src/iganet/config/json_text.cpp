#include "iganet/config/json_text.h"

#include <map>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

/// What word processors and web pages put in the place of quotes, blanks and signs.
std::string plain_punctuation(std::string text) {
    for (const auto& [fancy, plain] :
         {std::pair("\u201c", "\""), std::pair("\u201d", "\""), std::pair("\u201e", "\""),
          std::pair("\u00a0", " "), std::pair("\u202f", " "), std::pair("\u200b", ""),
          std::pair("\u2212", "-")}) {
        text = replace_all(std::move(text), fancy, plain);
    }
    return text;
}

std::string cure_for(std::string_view rest) {
    if (rest.starts_with('\'') || rest.starts_with("\u2018")) {
        return "; JSON strings take double quotes";
    }
    if (rest.starts_with('#')) {
        return "; a comment starts with //";
    }
    if (rest.starts_with('.')) {
        return "; write a digit before the point, as in 0.5";
    }
    if (rest.empty()) {
        return "; a closing bracket or quote is missing";
    }
    return "; look for a missing comma, colon or quote here or just before";
}

[[noreturn]] void report(const Json::exception& error, std::string_view text, std::size_t end) {
    // The library's message starts with its own code and position, and may end with raw input.
    std::string_view cause = error.what();
    const std::size_t dash = cause.find(" - ");
    cause = dash == std::string_view::npos ? cause.substr(cause.find("] ") + 2)
                                           : cause.substr(dash + 3);
    cause = cause.substr(0, cause.find("; last read"));
    const std::size_t at = std::min(end - 1, text.size());
    const std::size_t shown = at < text.size() ? at : text.find_last_not_of(" \t\n") + 1;
    throw InputError(fmt::format("line {}: {}{}{}", line_number(text, shown), cause,
                                 cure_for(text.substr(at)), underline(text, shown, shown + 1)));
}

/// Reads a text without keeping it, and throws at the first fault, limit or repeated key.
class JsonValidator final : public nlohmann::json_sax<Json> {
public:
    explicit JsonValidator(const std::string& text) : text_(text), stream_(text) {}

    void run() { Json::sax_parse(stream_, this, Json::input_format_t::json, true, true); }

    bool null() override { return add_value(); }
    bool boolean(bool /*value*/) override { return add_value(); }
    bool number_integer(number_integer_t /*value*/) override { return add_value(); }
    bool number_unsigned(number_unsigned_t /*value*/) override { return add_value(); }
    bool number_float(number_float_t /*value*/, const string_t& /*digits*/) override {
        return add_value();
    }
    bool string(string_t& /*value*/) override { return add_value(); }
    bool binary(binary_t& /*value*/) override { return add_value(); }
    bool start_object(std::size_t /*size*/) override { return open(); }
    bool start_array(std::size_t /*size*/) override { return open(); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    bool key(string_t& name) override {
        require(name.size(), limits::key_bytes, "bytes in a key");
        const auto [first, is_new] = open_.back().try_emplace(name, position());
        if (!is_new) {
            throw InputError(
                fmt::format("the key \"{}\" is given twice, on line {} and on line {}; keep one",
                            name, line_number(text_, first->second), line()));
        }
        require(open_.back().size(), limits::json_keys, "keys in this object so far");
        return true;
    }

    bool parse_error(std::size_t end, const std::string& /*token*/,
                     const Json::exception& error) override {
        report(error, text_, end);
    }

private:
    std::size_t position() { return stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in); }
    int line() { return line_number(text_, position()); }

    void require(std::size_t figure, int limit, std::string_view what) {
        if (std::cmp_greater(figure, limit)) {
            at_place(fmt::format("line {}", line()),
                     [&] { limits::require(static_cast<double>(figure), limit, what); });
        }
    }

    bool add_value() {
        require(++values_, limits::json_values, "values so far");
        return true;
    }

    bool open() {
        open_.emplace_back();
        require(open_.size(), limits::file_nesting, "levels of brackets");
        return add_value();
    }

    bool close() {
        open_.pop_back();
        return true;
    }

    std::string_view text_;
    std::istringstream stream_;
    std::vector<std::map<std::string, std::size_t>> open_; ///< for each bracket, where its keys are
    std::size_t values_ = 0;
};

Json parse_strictly(const std::string& text) {
    JsonValidator(text).run();
    return Json::parse(text, nullptr, true, true);
}

/// Blanks each comma that only white space and comments part from a closing bracket.
std::string without_trailing_commas(std::string text) {
    std::size_t comma = std::string::npos;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const std::string_view rest = std::string_view(text).substr(i);
        if (rest.starts_with("//") || rest.starts_with("/*")) {
            const bool line = rest[1] == '/';
            i = std::min(text.find(line ? "\n" : "*/", i + 2), text.size()) + (line ? 0 : 1);
        } else if (rest[0] != ' ' && rest[0] != '\t' && rest[0] != '\n') {
            if ((rest[0] == ']' || rest[0] == '}') && comma != std::string::npos) {
                text[comma] = ' ';
            }
            comma = rest[0] == ',' ? i : std::string::npos;
            if (rest[0] == '"') {
                for (++i; i < text.size() && text[i] != '"'; ++i) {
                    i += text[i] == '\\' ? 1 : 0;
                }
            }
        }
    }
    return text;
}

} // namespace

Json parse_json(std::string_view text) {
    if (trim(text).empty()) {
        throw InputError("the file is empty");
    }
    // Curly quotes inside a proper string are text, so they are straightened only if need be.
    const std::string given = without_trailing_commas(std::string(text));
    return parse_strictly(
        Json::accept(given, true) ? given : without_trailing_commas(plain_punctuation(given)));
}

} // namespace iganet
