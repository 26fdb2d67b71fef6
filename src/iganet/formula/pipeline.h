#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "iganet/formula/expr.h"

namespace iganet {

/// A small network on the numbers of one case, as layers that each append to a row of slots. The
/// inputs come first, and the last layer gives the outputs. One description serves the SIMD and GPU
/// kernels and all exports.
class Pipeline {
public:
    using Numbers = std::shared_ptr<const std::vector<double>>;
    struct Range {
        int first = 0;
        int size = 0;
    };

    /// Expressions in earlier slots.
    struct Formulas {
        std::vector<Expr> roots;
    };
    /// One expression in slot(0), for each input.
    struct Map {
        Expr formula;
    };
    /// The Chebyshev polynomials of each input in turn, from degree 1 on. Those of the input
    /// `moved` have their derivatives added.
    struct Chebyshev {
        std::vector<int> degrees;
        int moved = -1;
    };
    struct Dense {
        Numbers weights; ///< [input and then the bias, output]
    };
    /// Sums of (1 + |input - centre|^2 / 4)^-2.
    struct Radial {
        Numbers centres; ///< [centre, input]
        Numbers weights; ///< [centre, output]
    };
    /// Sums of products of inputs, in depth-first order: each term is an input times the latest
    /// term that has `depth` factors.
    struct Products {
        struct Term {
            int depth;
            int input;
        };
        std::shared_ptr<const std::vector<Term>> terms;
        Numbers weights; ///< [term, output]

        /// The most factors of a term.
        [[nodiscard]] int depth() const;
    };
    using Rule = std::variant<Formulas, Map, Chebyshev, Dense, Radial, Products>;
    struct Layer {
        Range in; ///< empty for Formulas
        Range out;
        Rule rule;

        /// Its outputs as expressions in earlier slots; none for a layer with weights.
        [[nodiscard]] std::vector<Expr> formulas() const;
    };

    explicit Pipeline(int inputs) : inputs_(inputs) {}

    static Expr slot(int index) { return Expr(Symbol{Symbol::Kind::stored, index}); }
    static Numbers numbers(std::vector<double> values) {
        return std::make_shared<const std::vector<double>>(std::move(values));
    }

    [[nodiscard]] std::vector<Expr> inputs() const { return slots_of({0, inputs_}); }
    [[nodiscard]] int input_count() const { return inputs_; }
    [[nodiscard]] int output_count() const { return layers_.back().out.size; }
    [[nodiscard]] int slot_count() const;
    [[nodiscard]] const std::vector<Layer>& layers() const { return layers_; }

    /// Gives some values slots in a row, unless they are that already, and returns those.
    std::vector<Expr> keep(const std::vector<Expr>& values) { return slots_of(range_for(values)); }
    /// Adds a layer other than Formulas, and returns its slots.
    std::vector<Expr> add(Rule rule, const std::vector<Expr>& inputs, int outputs);
    /// Adds the layer of the outputs.
    void finish(const std::vector<Expr>& outputs);

private:
    static std::vector<Expr> slots_of(const Range& range);
    Range range_for(const std::vector<Expr>& values);

    int inputs_;
    std::vector<Layer> layers_;
};

} // namespace iganet
