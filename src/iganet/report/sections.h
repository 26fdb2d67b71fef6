#pragma once

#include "iganet/model/model.h"
#include "iganet/operator/discretisation.h"
#include "iganet/report/packer.h"
#include "iganet/report/run_files.h"

/// The parts of a report's data. One that cannot be had is {"missing": the reason, as a sentence}.
namespace iganet {

inline Json missing_section(const std::string& reason) { return {{"missing", reason}}; }

/// Without a "<", so that nothing in it can end the element that holds it.
std::string inert_json(const Json& data);

Json problem_section(const Model& model, const Json& config);
/// Each case's parameters, error and estimate.
Json validation_section(const Parameters& parameters, const ValidationRecord& record);
/// The bases, what can be drawn, and the splines of the typical and the worst case.
Json pictures_section(const Discretisation& discretisation, const ValidationRecord& record);
/// All that leads from parameters to splines in the bases of `pictures`, and on to quantities.
Json sliders_section(const Model& model, const Json& pictures);

} // namespace iganet
