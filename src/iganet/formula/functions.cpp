#include "iganet/formula/functions.h"

#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/formula/calculus.h"

namespace iganet {
namespace {

using Values = std::vector<Value>;
using Table = std::map<std::string, Function>;

Function unary(const std::function<Expr(const Expr&)>& rule) {
    return {1, [rule](const Values& a, int) { return Value::of(rule(a[0].scalar())); }};
}

/// Folds any number of scalars from the left.
Function folding(int arguments, const std::function<Expr(const Expr&, const Expr&)>& rule) {
    return {arguments, [rule](const Values& a, int) {
                Expr result = a[0].scalar();
                for (std::size_t i = 1; i < a.size(); ++i) {
                    result = rule(result, a[i].scalar());
                }
                return Value::of(result);
            }};
}

Function folding(int arguments, Op op) {
    return folding(arguments, [op](const Expr& a, const Expr& b) { return call(op, a, b); });
}

Function algebraic(const std::function<Value(const Value&)>& rule) {
    return {1, [rule](const Values& a, int) { return rule(a[0]); }};
}

Function differential(const std::function<Value(const Value&, int, Impulses)>& rule) {
    return {1, [rule](const Values& a, int dimension) {
                if (dimension == 0) {
                    throw InputError("nothing varies in space here, so there is no derivative");
                }
                return rule(a[0], dimension, Impulses::kept);
            }};
}

Expr sum_of_products(const Value& a, const Value& b) {
    if (a.shape != b.shape) {
        throw InputError(fmt::format("cannot multiply {} and {}", a.describe(), b.describe()));
    }
    return dot(Value::vector(a.entries), Value::vector(b.entries)).scalar();
}

Value outer_product(const Value& a, const Value& b) {
    if (a.rank() != 1 || b.rank() != 1) {
        throw InputError(
            fmt::format("this needs two vectors, not {} and {}", a.describe(), b.describe()));
    }
    return dot({{a.shape[0], 1}, a.entries}, {{1, b.shape[0]}, b.entries});
}

void add_scalar_functions(Table& table) {
    for (auto op = Op::abs; op <= Op::erf; op = static_cast<Op>(static_cast<int>(op) + 1)) {
        table[std::string(function_name(op))] = unary([op](const Expr& a) { return call(op, a); });
    }
    table["ln"] = table["log"];
    table["log2"] = unary([](const Expr& a) { return call(Op::log, a) / std::numbers::ln2; });
    table["log10"] = unary([](const Expr& a) { return call(Op::log, a) / std::numbers::ln10; });
    table["ceil"] = unary([](const Expr& a) { return -call(Op::floor, -a); });
    table["round"] =
        unary([](const Expr& a) { return sign(a) * call(Op::floor, call(Op::abs, a) + 0.5); });
    table["sign"] = unary(sign);
    table["erfc"] = unary([](const Expr& a) { return 1 - call(Op::erf, a); });
    table["cbrt"] =
        unary([](const Expr& a) { return sign(a) * call(Op::pow, call(Op::abs, a), 1.0 / 3); });
    table["pow"] = folding(2, Op::pow);
    table["atan2"] = folding(2, Op::atan2);
    table["min"] = folding(Function::two_or_more, Op::min);
    table["max"] = folding(Function::two_or_more, Op::max);
    table["hypot"] = folding(Function::two_or_more, [](const Expr& a, const Expr& b) {
        return call(Op::sqrt, a * a + b * b);
    });
    table["mod"] =
        folding(2, [](const Expr& a, const Expr& b) { return a - b * call(Op::floor, a / b); });
    table["if"] = {3, [](const Values& a, int) {
                       Value result = Value::stack({a[1], a[2]}).row(0);
                       for (std::size_t i = 0; i < result.entries.size(); ++i) {
                           result.entries[i] =
                               select(a[0].scalar(), a[1].entries[i], a[2].entries[i]);
                       }
                       return result;
                   }};
}

void add_tensor_functions(Table& table) {
    table["dot"] = {2, [](const Values& a, int) { return dot(a[0], a[1]); }};
    table["norm"] =
        algebraic([](const Value& a) { return Value::of(call(Op::sqrt, sum_of_products(a, a))); });
    table["inner"] = {2,
                      [](const Values& a, int) { return Value::of(sum_of_products(a[0], a[1])); }};
    table["outer"] = {2, [](const Values& a, int) { return outer_product(a[0], a[1]); }};
    table["transpose"] = algebraic(transpose);
    table["sym"] = algebraic([](const Value& a) { return Value::of(0.5) * (a + transpose(a)); });
    table["tr"] = algebraic([](const Value& a) { return Value::of(trace(a)); });
    table["det"] = algebraic([](const Value& a) { return Value::of(determinant(a)); });
    table["cof"] = algebraic([](const Value& a) { return transpose(adjugate(a)); });
    table["inv"] =
        algebraic([](const Value& a) { return Value::of(1 / determinant(a)) * adjugate(a); });
    table["grad"] = differential(gradient);
    table["div"] = differential(divergence);
    table["lap"] = differential([](const Value& a, int dimension, Impulses impulses) {
        return divergence(gradient(a, dimension, impulses), dimension, impulses);
    });
    table["dt"] = algebraic([](const Value& a) {
        return a.map([](const Expr& entry) {
            return physical_derivative(entry, physical_time, Impulses::kept);
        });
    });
    for (int axis = 0; axis < 3; ++axis) {
        table[{'d', "xyz"[axis]}] =
            differential([axis](const Value& a, int dimension, Impulses impulses) {
                if (axis >= dimension) {
                    throw InputError(fmt::format("there is no such direction in {}D", dimension));
                }
                return a.map(
                    [&](const Expr& entry) { return physical_derivative(entry, axis, impulses); });
            });
    }
}

Expr is_false(const Expr& a) { return call(Op::equal, a, 0); }

Expr apply_scalar_operator(const std::string& sign, const Expr& a, const Expr& b) {
    if (sign == "^") {
        return call(Op::pow, a, b);
    }
    if (sign == "<" || sign == "<=") {
        return call(sign == "<" ? Op::less : Op::less_equal, a, b);
    }
    if (sign == ">" || sign == ">=") {
        return call(sign == ">" ? Op::less : Op::less_equal, b, a);
    }
    if (sign == "==" || sign == "!=") {
        return sign == "==" ? call(Op::equal, a, b) : is_false(call(Op::equal, a, b));
    }
    if (sign == "&&") {
        return is_false(is_false(a) + is_false(b));
    }
    return sign == "||" ? is_false(is_false(a) * is_false(b)) : is_false(a);
}

} // namespace

const Table& functions() {
    static const Table table = [] {
        Table result;
        add_scalar_functions(result);
        add_tensor_functions(result);
        return result;
    }();
    return table;
}

Value apply_operator(const std::string& sign, const Values& operands) {
    const Value& a = operands.front();
    const Value& b = operands.back();
    if (sign == "+") {
        return operands.size() == 1 ? a : a + b;
    }
    if (sign == "-") {
        return operands.size() == 1 ? -a : a + -b;
    }
    if (sign == "*") {
        return a * b;
    }
    if (sign == "/") {
        return a.map([&](const Expr& entry) { return entry / b.scalar(); });
    }
    if (sign == "[]") {
        const double index = b.scalar().constant().value_or(-1);
        if (index < 0 || index > 1e6 || index != std::floor(index)) {
            throw InputError("an index must be a whole number, from 0");
        }
        return a.row(static_cast<int>(index));
    }
    return Value::of(apply_scalar_operator(sign, a.scalar(), b.scalar()));
}

} // namespace iganet
