#include "iganet/base/resources.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include <fmt/format.h>

#include "iganet/base/text.h"

namespace iganet {
namespace {

/// The first line of file `name` in this process's control group and in each group around it.
std::vector<std::string> control_group_values(const std::string& name) {
    std::filesystem::path group = "/";
    std::ifstream membership("/proc/self/cgroup");
    for (std::string line; std::getline(membership, line);) {
        if (line.starts_with("0::/")) {
            group = line.substr(3);
        }
    }
    std::vector<std::string> values;
    for (;; group = group.parent_path()) {
        std::ifstream file("/sys/fs/cgroup" / group.relative_path() / name);
        if (std::string line; std::getline(file, line)) {
            values.push_back(line);
        }
        if (!group.has_relative_path()) {
            return values;
        }
    }
}

std::optional<std::string> processor_entry(std::initializer_list<std::string_view> keys) {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);) {
        if (std::ranges::any_of(keys, [&](auto key) { return line.starts_with(key); })) {
            return std::string(trim(split(line, ':').back()));
        }
    }
    return std::nullopt;
}

} // namespace

int usable_cores() {
    double cores = std::thread::hardware_concurrency();
#ifdef __linux__
    if (cpu_set_t mask; sched_getaffinity(0, sizeof mask, &mask) == 0) {
        cores = CPU_COUNT(&mask);
    }
#endif
    for (const std::string& line : control_group_values("cpu.max")) {
        const auto fields = words(line);
        if (const auto quota = fields.size() == 2 ? parse_number(fields[0]) : std::nullopt) {
            cores = std::min(cores, std::ceil(*quota / parse_number(fields[1]).value_or(1)));
        }
    }
    for (const char* name : {"SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS"}) {
        if (const char* value = std::getenv(name)) {
            cores = std::min(cores, parse_number(value).value_or(cores));
        }
    }
    return std::max(1, static_cast<int>(cores));
}

double usable_memory() {
    double bytes =
        static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    for (const std::string& line : control_group_values("memory.max")) {
        bytes = std::min(bytes, parse_number(line).value_or(bytes));
    }
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
    }
    return bytes;
}

std::string processor_name() { return processor_entry({"model name"}).value_or("CPU"); }

bool processor_multiplies_bf16() {
    // amx_bf16 or avx512_bf16 on x86, and bf16 on Arm.
    return processor_entry({"flags", "Features"}).value_or("").find("bf16") != std::string::npos;
}

std::string format_bytes(double bytes) {
    for (const char* unit : {"kB", "MB", "GB"}) {
        bytes /= 1000;
        if (bytes < 999.5) {
            return fmt::format("{:.3g} {}", bytes, unit);
        }
    }
    return fmt::format("{:.3g} TB", bytes / 1000);
}

} // namespace iganet
