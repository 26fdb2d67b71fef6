#pragma once

#include <string>

namespace iganet {

/// The cores that this process may use: its affinity mask, cut down by its control group's quota,
/// SLURM_CPUS_PER_TASK and OMP_NUM_THREADS.
int usable_cores();

/// Bytes of main memory that this process may use, its control group's limit included.
double usable_memory();

std::string processor_name();
bool processor_multiplies_bf16();

/// "1.5 GB".
std::string format_bytes(double bytes);

} // namespace iganet
