// Compiles a kernel's source as the library does at run time, which needs no device.

#include <fstream>
#include <iostream>
#include <sstream>

#include "gpu/module.h"

int main(int argc, char** argv) try {
    if (argc != 3) {
        std::cerr << "usage: compile-kernel ARCHITECTURE FILE\n";
        return 2;
    }
    std::ostringstream source;
    if (!(source << std::ifstream(argv[2]).rdbuf())) {
        throw std::runtime_error("cannot be read");
    }
    iganet::gpu::compile(source.str(), argv[1]);
    return 0;
} catch (const std::exception& error) {
    std::cerr << argv[2] << ": " << error.what() << '\n';
    return 1;
}
