// What libFuzzer calls. It ignores --reader=NAME, which picks the target.
#include <cstdint>
#include <span>

#include <spdlog/spdlog.h>

#include "fuzz/readers.h"

namespace {

iganet::fuzz::Reader chosen;

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
    spdlog::set_level(spdlog::level::off);
    for (const auto& [name, reader] : iganet::fuzz::readers()) {
        for (const char* argument : std::span(*arguments, *count)) {
            chosen = argument == "--reader=" + name ? reader : chosen;
        }
    }
    if (!chosen) {
        std::fputs("--reader=NAME is missing or unknown\n", stderr);
        std::exit(2);
    }
    return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    chosen({reinterpret_cast<const char*>(data), size});
    return 0;
}
