#include "iganet/backend/simd/block_code.h"

#include <algorithm>
#include <map>
#include <utility>

namespace iganet {
namespace {

using Fused = cpu::Instruction::Fused;

/// What is known of one node of the graph.
struct Slot {
    bool uniform = false;
    bool absorbed = false; ///< a product that is fused into its only user
    int uses = 0;
    int offset = -1;
};

using Slots = std::map<Expr::Id, Slot>;

struct Step {
    Expr node;
    Fused fused = Fused::none;
    std::vector<Expr> operands;
};

Slots classify(const std::vector<Expr>& nodes, const std::vector<Expr>& roots) {
    Slots slots;
    for (const Expr& node : nodes) {
        bool uniform = node.op() != Op::symbol || node.symbol().kind == Symbol::Kind::parameter;
        for (const Expr& operand : node.operands()) {
            uniform = uniform && slots[operand.id()].uniform;
            ++slots[operand.id()].uses;
        }
        slots[node.id()].uniform = uniform;
    }
    for (const Expr& root : roots) {
        ++slots[root.id()].uses;
    }
    return slots;
}

Step fuse(const Expr& node, Slots& slots) {
    for (int i = 0; i < 2 && (node.op() == Op::add || node.op() == Op::subtract); ++i) {
        const Expr& product = node.operands()[i];
        Slot& slot = slots[product.id()];
        if (product.op() == Op::multiply && slot.uses == 1 && !slot.uniform) {
            slot.absorbed = true;
            const Fused difference = i == 0 ? Fused::product_minus : Fused::minus_product;
            return {node,
                    node.op() == Op::add ? Fused::product_plus : difference,
                    {product.operands()[0], product.operands()[1], node.operands()[1 - i]}};
        }
    }
    return {node, Fused::none, node.operands()};
}

std::vector<Step> schedule(const std::vector<Expr>& nodes, Slots& slots) {
    std::vector<Step> steps;
    for (const Expr& node : nodes) {
        if (!slots[node.id()].uniform && node.op() != Op::symbol) {
            steps.push_back(fuse(node, slots));
        }
    }
    std::erase_if(steps, [&](const Step& step) { return slots[step.node.id()].absorbed; });
    return steps;
}

} // namespace

BlockCode::BlockCode(const std::vector<Expr>& roots, int block, int uniform_size) {
    const std::vector<Expr> nodes = postorder(roots);
    Slots slots = classify(nodes, roots);
    const std::vector<Step> steps = schedule(nodes, slots);

    std::vector<Expr> needed = roots;
    for (const Step& step : steps) {
        needed.insert(needed.end(), step.operands.begin(), step.operands.end());
    }
    std::vector<Expr> hoisted;
    for (const Expr& node : needed) {
        if (Slot& slot = slots[node.id()]; slot.uniform && slot.offset < 0) {
            slot.offset = count(hoisted) * uniform_size;
            hoisted.push_back(node);
        }
    }
    uniforms = Program(hoisted);
    size = count(hoisted) * uniform_size;

    // The register freed last is reused first, since it is the likeliest to be in cache.
    std::vector<int> free;
    const auto allocate = [&] {
        if (free.empty()) {
            return std::exchange(size, size + block);
        }
        const int offset = free.back();
        free.pop_back();
        return offset;
    };
    for (const Expr& node : nodes) {
        if (Slot& slot = slots[node.id()]; node.op() == Op::symbol && !slot.uniform) {
            slot.offset = allocate();
            inputs.emplace_back(node.symbol(), slot.offset);
        }
    }
    for (const Step& step : steps) {
        std::array<cpu::Instruction::Operand, 3> operands{};
        for (int i = 0; i < count(step.operands); ++i) {
            Slot& slot = slots[step.operands[i].id()];
            operands[i] = {slot.offset, slot.uniform ? 0 : 1};
            if (--slot.uses == 0 && !slot.uniform) {
                free.push_back(slot.offset);
            }
        }
        const int target = slots[step.node.id()].offset = allocate();
        instructions.push_back(
            {step.node.op(), step.fused, target, operands[0], operands[1], operands[2]});
    }
    for (const Expr& root : roots) {
        const Slot& slot = slots[root.id()];
        outputs.push_back(slot.uniform ? allocate() : slot.offset);
        if (slot.uniform) {
            instructions.push_back(
                {.op = Op::symbol, .target = outputs.back(), .a = {slot.offset, 0}});
        }
    }
}

} // namespace iganet
