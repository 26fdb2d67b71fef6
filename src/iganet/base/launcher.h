#pragma once

#include <optional>

/// What mpirun and Slurm tell a process through its environment.
namespace iganet {

std::optional<double> environment_number(const char* name);
/// Whether the variable is "off".
bool is_switched_off(const char* name);

/// The copies of this program that were started together. A batch script is one, however many
/// tasks its job has; so is anything with IGANET_MPI=off.
int launched_tasks();

/// Until the job's time limit, if there is one.
std::optional<double> seconds_left_in_job();

} // namespace iganet
