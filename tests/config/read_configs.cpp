// SolveResult each line, a config, with "ok" or the first line of the parser's refusal. Starting a
// program for each of the schema test's mutations would take too long.

#include <iostream>

#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/config/config.h"

int main() try {
    spdlog::set_level(spdlog::level::off);
    for (std::string line; std::getline(std::cin, line);) {
        try {
            iganet::read_config(iganet::parse_config(line), iganet::Constants::folded);
            std::cout << "ok\n";
        } catch (const iganet::InputError& error) {
            std::cout << iganet::split(error.what(), '\n').front() << '\n';
        }
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
