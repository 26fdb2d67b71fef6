#pragma once

#include "iganet/report/packer.h"
#include "iganet/report/report.h"

/// The parts of a report's data. One that cannot be had is {"missing": the reason, as a sentence}.
namespace iganet {

inline Json missing_section(const std::string& reason) { return {{"missing", reason}}; }

/// The network's answers to the validation cases.
struct ValidationAnswers {
    at::Tensor predictions;
    std::vector<double> errors;
    std::vector<double> estimates; ///< NaN where none was taken
    std::int64_t estimated = 0;    ///< how many were
    std::int64_t typical = 0;      ///< the case of the median error
    std::int64_t worst = 0;
};

/// Takes as many estimates as fit into a small share of the run's time.
ValidationAnswers answer_validation_cases(const Trainer& trainer, const RunRecord& record);

Json problem_section(const Trainer& trainer, const Json& config);
/// Each case's parameters, error and estimate.
Json validation_section(const Trainer& trainer, const ValidationAnswers& answers);
/// The bases, what can be drawn, and the splines of the typical and the worst case.
Json pictures_section(const Trainer& trainer, const ValidationAnswers& answers);
/// All that leads from parameters to splines in the bases of `pictures`, and on to quantities.
Json sliders_section(const Trainer& trainer, const Json& pictures);

} // namespace iganet
