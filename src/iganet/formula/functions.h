#pragma once

#include <map>
#include <string>

#include "iganet/formula/value.h"

namespace iganet {

/// A function or operator that formulas can use.
struct Function {
    static constexpr int two_or_more = -1;

    int arguments = 1;
    /// `dimension` is that of physical space, or 0 where nothing varies in space.
    std::function<Value(const std::vector<Value>& arguments, int dimension)> apply;
};

const std::map<std::string, Function>& functions();

/// Applies an operator of Syntax::Kind::operation.
Value apply_operator(const std::string& sign, const std::vector<Value>& operands);

} // namespace iganet
