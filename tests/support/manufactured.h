#pragma once

#include "support/support.h"

/// Configs whose solution is known, and how fast they converge to it.
namespace iganet::test {

/// On a bent square or cube, where `rest` gives the PDE, its sides and its solution. It has "N"
/// elements of degree 2.
std::string on_bent_box(int dimension, const std::string& rest);

/// `left`, with u for each #, and the right side that makes `solution` solve it.
std::string manufactured(const std::string& left, const std::string& solution);

/// Puts a number for each "N", quotes included.
std::string with_elements(const std::string& json, int elements);

/// Of the true error, from so many elements to twice as many.
double order_of_convergence(const std::string& json, int elements);

} // namespace iganet::test
