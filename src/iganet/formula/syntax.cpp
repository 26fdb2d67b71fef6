#include "iganet/formula/syntax.h"

#include <algorithm>
#include <initializer_list>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/limits.h"
#include "iganet/base/text.h"
#include "iganet/formula/budget.h"
#include "iganet/formula/tokens.h"

namespace iganet {
namespace {

using Signs = std::initializer_list<std::string_view>;

/// Recursive descent; each rule binds tighter than the one above it.
class Parser {
public:
    explicit Parser(std::string_view text) : text_(text), tokens_(tokenise(text)) {
        FormulaMeter::spend(tokens_.size() + text.size() / 64);
    }

    Syntax formula() { return finish(disjunction()); }

    Syntax equation() {
        Syntax left = disjunction();
        if (!at({"="})) {
            unexpected("an equation needs a \"=\"");
        }
        return finish(binary(std::move(left), &Parser::disjunction));
    }

private:
    using Rule = Syntax (Parser::*)();

    Syntax disjunction() { return chain({"||"}, &Parser::conjunction); }
    Syntax conjunction() { return chain({"&&"}, &Parser::negation); }
    Syntax negation() { return at({"!"}) ? prefix(&Parser::negation) : comparison(); }

    Syntax comparison() {
        const Signs signs = {"<", "<=", ">", ">=", "==", "!="};
        Syntax result = sum();
        if (at(signs)) {
            result = binary(std::move(result), &Parser::sum);
        }
        if (at(signs)) {
            fail(peek(), "comparisons do not chain; write a < b && b < c");
        }
        return result;
    }

    Syntax sum() { return chain({"+", "-"}, &Parser::product); }
    Syntax product() { return chain({"*", "/"}, &Parser::signed_power); }
    Syntax signed_power() { return at({"-", "+"}) ? prefix(&Parser::signed_power) : power(); }

    Syntax power() {
        Syntax base = atom();
        while (at({"["})) {
            Token bracket = next();
            std::vector<Syntax> children = items(bracket, "]");
            if (children.size() != 1) {
                fail(bracket, "brackets take one index; write a[0][1] for a matrix");
            }
            children.insert(children.begin(), std::move(base));
            bracket.text = "[]";
            base = node(Syntax::Kind::operation, bracket, std::move(children));
        }
        if (at({"^"})) {
            return binary(std::move(base), &Parser::signed_power);
        }
        return base;
    }

    Syntax atom() {
        const Token token = next();
        if (token.kind == Token::Kind::number) {
            return node(Syntax::Kind::number, token, {});
        }
        if (token.kind == Token::Kind::name) {
            return at({"("}) ? node(Syntax::Kind::call, token, items(next(), ")"))
                             : node(Syntax::Kind::name, token, {});
        }
        if (token.text == "(") {
            Syntax inner = nested(&Parser::disjunction);
            close(token, ")");
            return inner;
        }
        if (token.text == "[") {
            return node(Syntax::Kind::list, token, items(token, "]"));
        }
        if (token.kind == Token::Kind::end) {
            fail(token, tokens_.size() == 1 ? "the formula is empty" : "the formula ends too soon");
        }
        fail(token, fmt::format("expected a number, a name or \"(\", not \"{}\"", token.text));
    }

    std::vector<Syntax> items(const Token& opening, std::string_view closing) {
        std::vector<Syntax> result;
        result.push_back(nested(&Parser::disjunction));
        while (at({","})) {
            next();
            result.push_back(nested(&Parser::disjunction));
        }
        close(opening, closing);
        return result;
    }

    void close(const Token& opening, std::string_view closing) {
        if (peek().kind == Token::Kind::end) {
            fail(opening, fmt::format("this \"{}\" is never closed", opening.text));
        }
        if (!at({closing})) {
            unexpected(fmt::format("expected \"{}\"", closing));
        }
        next();
    }

    Syntax chain(Signs signs, Rule operand) {
        Syntax result = (this->*operand)();
        while (at(signs)) {
            result = binary(std::move(result), operand);
        }
        return result;
    }

    Syntax binary(Syntax left, Rule right) {
        const Token sign = next();
        std::vector<Syntax> children;
        children.push_back(std::move(left));
        children.push_back(nested(right));
        return node(Syntax::Kind::operation, sign, std::move(children));
    }

    Syntax prefix(Rule operand) {
        const Token sign = next();
        std::vector<Syntax> children;
        children.push_back(nested(operand));
        return node(Syntax::Kind::operation, sign, std::move(children));
    }

    Syntax nested(Rule rule) {
        if (++nesting_ > limits::nesting) {
            fail(peek(), fmt::format("the formula nests deeper than {} levels", limits::nesting));
        }
        Syntax result = (this->*rule)();
        --nesting_;
        return result;
    }

    [[nodiscard]] Syntax node(Syntax::Kind kind, const Token& token,
                              std::vector<Syntax> children) const {
        int depth = 0;
        for (const Syntax& child : children) {
            depth = std::max(depth, child.depth + 1);
        }
        if (depth > limits::formula_depth) {
            fail(token,
                 fmt::format("the formula chains more than {} operations", limits::formula_depth));
        }
        return {kind, token.text, token.number, std::move(children), token.begin, token.end, depth};
    }

    [[nodiscard]] Syntax finish(Syntax result) const {
        if (peek().kind != Token::Kind::end) {
            unexpected(fmt::format("unexpected \"{}\"", peek().text));
        }
        return result;
    }

    /// Fails at a token that follows a complete operand, with the likeliest fix.
    [[noreturn]] void unexpected(const std::string& otherwise) const {
        const Token& token = peek();
        if (token.kind == Token::Kind::number || token.kind == Token::Kind::name || at({"("})) {
            fail(token, "an operator is missing here; a product needs \"*\"");
        }
        if (at({"="})) {
            const std::string_view all = text_;
            fail(token, std::ranges::count(all, '(') > std::ranges::count(all, ')')
                            ? "a \")\" is missing before this"
                            : "unexpected \"=\"; a comparison is written \"==\"");
        }
        fail(token, at({","}) ? "unexpected \",\"; decimals are written with a point" : otherwise);
    }

    [[noreturn]] void fail(const Token& token, const std::string& message) const {
        throw InputError(message + underline(text_, token.begin, token.end));
    }

    [[nodiscard]] const Token& peek() const { return tokens_[position_]; }

    [[nodiscard]] bool at(Signs signs) const {
        return peek().kind == Token::Kind::sign &&
               std::ranges::find(signs, peek().text) != signs.end();
    }

    const Token& next() { return peek().kind == Token::Kind::end ? peek() : tokens_[position_++]; }

    std::string_view text_;
    std::vector<Token> tokens_;
    std::size_t position_ = 0;
    int nesting_ = 0;
};

} // namespace

Syntax parse_formula(std::string_view text) { return Parser(text).formula(); }

Syntax parse_equation(std::string_view text) { return Parser(text).equation(); }

bool is_name(std::string_view text) {
    try {
        const Token first = tokenise(text).front();
        return first.kind == Token::Kind::name && first.text == text;
    } catch (const InputError&) {
        return false;
    }
}

} // namespace iganet
