#include "iganet/base/launcher.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "iganet/base/text.h"

namespace iganet {
namespace {

/// Slurm numbers its batch, extern and interactive steps from here.
constexpr double first_special_step = 0xfffffff0;

std::optional<double> tasks_of_srun() {
    const auto step = environment_number("SLURM_STEP_ID");
    if (step.value_or(environment_number("SLURM_STEPID").value_or(first_special_step)) >=
        first_special_step) {
        return std::nullopt;
    }
    const auto tasks = environment_number("SLURM_STEP_NUM_TASKS");
    return tasks ? tasks : environment_number("SLURM_NTASKS");
}

} // namespace

std::optional<double> environment_number(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? parse_number(value) : std::nullopt;
}

bool is_switched_off(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && lower_case(value) == "off";
}

int launched_tasks() {
    if (is_switched_off("IGANET_MPI")) {
        return 1;
    }
    // mpirun comes first: inside a job, it starts its own daemons through srun.
    for (const auto& tasks : {environment_number("OMPI_COMM_WORLD_SIZE"),
                              environment_number("PMI_SIZE"), tasks_of_srun()}) {
        if (tasks) {
            return static_cast<int>(std::clamp(*tasks, 1.0, 1e9));
        }
    }
    return 1;
}

std::optional<double> seconds_left_in_job() {
    const double end = environment_number("SLURM_JOB_END_TIME").value_or(0);
    const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
    return end > 0 ? std::optional(end - now.count()) : std::nullopt;
}

} // namespace iganet
