#include <spdlog/spdlog.h>

#include "fuzz/readers.h"
#include "iganet/base/files.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "support/support.h"

namespace iganet::test::fuzz_test {
namespace {

constexpr const char* seed_folder = IGANET_SOURCE_DIR "/tests/fuzz/seeds/";

std::vector<std::string> seeds_of(const std::string& reader) {
    std::set<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::directory_iterator(seed_folder + reader)) {
        files.insert(entry.path());
    }
    std::vector<std::string> seeds;
    std::ranges::transform(files, std::back_inserter(seeds), [](const auto& file) {
        return read_bytes(file, limits::text_file_bytes);
    });
    return seeds;
}

/// libFuzzer's dictionary has one quoted word a line.
std::vector<std::string> words_of(const std::string& reader) {
    const std::string text = read_text(seed_folder + reader + ".dict");
    std::vector<std::string> result;
    for (const std::string_view line : words(text)) {
        result.push_back(replace_all(std::string(line.substr(1, line.size() - 2)), "\\\"", "\""));
    }
    return result;
}

std::string mutated(std::string text, const std::vector<std::string>& words, Random& random) {
    for (int edits = random.integer(1, 3); edits > 0 && !text.empty(); --edits) {
        const int at = random.integer(0, count(text) - 1);
        const int length = random.integer(1, 12);
        const std::string& word = words[random.integer(0, count(words) - 1)];
        const std::size_t digit = std::min(text.find_first_of("0123456789", at), text.size());
        switch (random.integer(0, 5)) {
        case 0: text.erase(at, length); break;
        case 1: text.insert(at, text.substr(random.integer(0, count(text) - 1), length)); break;
        case 2: text[at] = static_cast<char>(random.integer(0, 255)); break;
        case 3: text.insert(at, word); break;
        case 4: text.replace(digit, 1, word); break;
        default: text.replace(digit, 1, std::to_string(random.integer(0, 9)));
        }
    }
    return text;
}

} // namespace

TEST_CASE("a reader accepts its seeds, and accepts or refuses each mutation of them") {
    const auto [name, rounds] = GENERATE(table<std::string, int>({{"formula", 4000},
                                                                  {"config", 600},
                                                                  {"geometry", 2000},
                                                                  {"mesh", 1500},
                                                                  {"cad", 1000},
                                                                  {"dxf", 1000},
                                                                  {"table", 4000}}));
    CAPTURE(name);
    const fuzz::Reader& accepts = fuzz::readers().at(name);
    const std::vector<std::string> seeds = seeds_of(name);
    const std::vector<std::string> words = words_of(name);
    for (const std::string& seed : seeds) {
        CAPTURE(seed);
        CHECK(accepts(seed));
    }
    const auto level = spdlog::get_level();
    spdlog::set_level(spdlog::level::off);
    Random random(1);
    int accepted = 0;
    for (int round = 0; round < rounds; ++round) {
        const std::string text = mutated(seeds[round % count(seeds)], words, random);
        CAPTURE(text);
        CHECK_NOTHROW(accepted += accepts(text) ? 1 : 0);
    }
    spdlog::set_level(level);
    // Else the mutations would reach only the first check, or none.
    CHECK(accepted > rounds / 100);
    CHECK(accepted < rounds);
}

} // namespace iganet::test::fuzz_test
