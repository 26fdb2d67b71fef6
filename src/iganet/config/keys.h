#pragma once

#include "iganet/config/rule.h"

/// The table of all that a config may hold.
namespace iganet::rules {

/// The sections that describe the problem, which need no LibTorch.
const Rule& problem_sections();
/// The object under that key of the problem, or each object in it.
const Rule& object_in(std::string_view section);

const Rule& model_section();
const Rule& training_section();
const Rule& whole_config();

} // namespace iganet::rules
