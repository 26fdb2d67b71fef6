// Trains on a config, and sweeps its first parameter with the network and with the solver.

#include <cstdio>

#include <iganet/iganet.h>

int main(int argc, char** argv) try {
    if (argc < 3) {
        std::fputs("usage: example CONFIG FOLDER [KEY=VALUE]...\n", stderr);
        return 2;
    }
    const auto config = iganet::Config::from_file(argv[1], {argv + 3, argv + argc});
    const iganet::Training run = iganet::train(config, argv[2]);
    std::printf("trained for %.1f s, to a mean error of %.1e\n", run.seconds, run.mean_error);

    const iganet::Model model(argv[2]);
    const iganet::Parameter first = model.parameters().at(0);
    const iganet::Cases cases = {{first.name, {first.low, first.high}}};
    const iganet::Results predicted = model.predict(cases);
    const iganet::Results solved = iganet::Solver(config).solve(cases);

    for (const auto& [name, array] : predicted.datasets) {
        std::printf("%-20s network %12.6g %12.6g   solver %12.6g %12.6g\n", name.c_str(),
                    array.values[0], array.values[1], solved[name].values[0],
                    solved[name].values[1]);
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
