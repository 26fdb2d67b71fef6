#pragma once

#include <cmath>
#include <filesystem>
#include <string>

#include "iganet/base/ranks.h"

namespace iganet {

struct ResourceLimits {
    double cores = HUGE_VAL;
    double bytes = HUGE_VAL;
};

/// What the control groups of this process allow, by the /proc and /sys under `root`.
ResourceLimits control_group_limits(const std::filesystem::path& root = "/");

/// From now on, this process counts on no more than its share of what `ranks` have in common.
void share_node(const Ranks& ranks);

/// The cores that this process may use: its affinity mask, cut down by its control group's quota,
/// SLURM_CPUS_PER_TASK and OMP_NUM_THREADS.
int usable_cores();

/// Bytes of main memory that this process may use within the limits of its job and its shell,
/// beyond what the program itself takes.
double usable_memory();

std::string processor_name();
bool processor_multiplies_bf16();

/// "1.5 GB".
std::string format_bytes(double bytes);

} // namespace iganet
