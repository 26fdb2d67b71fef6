#include "iganet/base/resources.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <thread>
#include <vector>

#include <fmt/format.h>

#include "iganet/base/launcher.h"
#include "iganet/base/random.h"
#include "iganet/base/text.h"

namespace iganet {
namespace {

std::optional<std::string> first_line(const std::filesystem::path& path) {
    std::ifstream file(path);
    std::string line;
    return std::getline(file, line) ? std::optional(line) : std::nullopt;
}

double number_in(const std::filesystem::path& path) {
    return parse_number(first_line(path).value_or("")).value_or(HUGE_VAL);
}

/// The folders of this process's control groups of both versions, and of the groups around them.
std::vector<std::filesystem::path> control_groups(const std::filesystem::path& root) {
    std::vector<std::filesystem::path> folders;
    std::ifstream membership(root / "proc/self/cgroup");
    for (std::string line; std::getline(membership, line);) {
        // The number of a hierarchy, its controllers in version 1, and the group.
        const auto fields = split(line, ':');
        if (fields.size() < 3) {
            continue;
        }
        std::filesystem::path group = line.substr(fields[0].size() + fields[1].size() + 2);
        for (bool more = true; more; group = group.parent_path()) {
            folders.push_back(root / "sys/fs/cgroup" / fields[1] / group.relative_path());
            more = group.has_relative_path();
        }
    }
    return folders;
}

/// What the process has mapped, and the part of that which no file backs and which is resident.
/// They are rounded up, so that one run of a program finds what the next does.
std::pair<double, double> memory_in_use() {
    std::array<double, 3> pages{};
    std::ifstream("/proc/self/statm") >> pages[0] >> pages[1] >> pages[2];
    const auto bytes = [](double number) {
        constexpr double unit = 1 << 27;
        return unit * std::ceil(number * static_cast<double>(sysconf(_SC_PAGESIZE)) / unit);
    };
    return {bytes(pages[0]), bytes(pages[1] - pages[2])};
}

/// The ranks that share this node, and those that share this process's cores.
int ranks_on_node = 1;
int ranks_on_cores = 1;

cpu_set_t affinity() {
    cpu_set_t mask{};
    sched_getaffinity(0, sizeof mask, &mask);
    return mask;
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

ResourceLimits control_group_limits(const std::filesystem::path& root) {
    ResourceLimits least;
    for (const std::filesystem::path& group : control_groups(root)) {
        least.bytes = std::min({least.bytes, number_in(group / "memory.max"),
                                number_in(group / "memory.limit_in_bytes")});
        double quota = number_in(group / "cpu.cfs_quota_us");
        double period = number_in(group / "cpu.cfs_period_us");
        const std::string both = first_line(group / "cpu.max").value_or("");
        if (const auto fields = words(both); fields.size() == 2) {
            quota = parse_number(fields[0]).value_or(HUGE_VAL);
            period = parse_number(fields[1]).value_or(HUGE_VAL);
        }
        if (quota / period > 0) {
            least.cores = std::min(least.cores, std::ceil(quota / period));
        }
    }
    return least;
}

void share_node(const Ranks& ranks) {
    const cpu_set_t mask = affinity();
    std::uint64_t key = 0;
    for (int core = 0; core < CPU_SETSIZE; ++core) {
        key = CPU_ISSET(core, &mask) ? scramble(key + core) : key;
    }
    ranks_on_cores = ranks.alike_on_node(key);
    ranks_on_node = ranks.alike_on_node(0);
}

int usable_cores() {
    const cpu_set_t mask = affinity();
    double cores = CPU_COUNT(&mask) > 0 ? CPU_COUNT(&mask) : std::thread::hardware_concurrency();
    cores = std::min(cores / ranks_on_cores, control_group_limits().cores / ranks_on_node);
    for (const char* name : {"SLURM_CPUS_PER_TASK", "OMP_NUM_THREADS"}) {
        cores = std::min(cores, environment_number(name).value_or(cores));
    }
    return static_cast<int>(std::max(1.0, cores));
}

double usable_memory() {
    static const std::pair at_start = memory_in_use();
    const auto [mapped, resident] = at_start;
    static const double of_node = [] {
        // Slurm may hold a job to its memory without a control group. 0 is all of the node's.
        const double granted = environment_number("SLURM_MEM_PER_NODE")
                                   .value_or(environment_number("SLURM_MEM_PER_CPU").value_or(0) *
                                             environment_number("SLURM_CPUS_ON_NODE").value_or(0));
        return std::min({static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
                             static_cast<double>(sysconf(_SC_PAGESIZE)),
                         control_group_limits().bytes,
                         granted > 0 ? granted * (1 << 20) : HUGE_VAL});
    }();
    double bytes = of_node / ranks_on_node - resident;
    for (const auto& [resource, used] :
         {std::pair(RLIMIT_AS, mapped), std::pair(RLIMIT_DATA, resident)}) {
        if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
            bytes = std::min(bytes, static_cast<double>(limit.rlim_cur) - used);
        }
    }
    return std::max(bytes, 1e7);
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
