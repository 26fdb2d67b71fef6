#include "iganet/backend/simd/pipeline_runner.h"

#include <algorithm>

#include <hwy/aligned_allocator.h>

#include "iganet/backend/simd/block_code.h"
#include "iganet/base/axes.h"

namespace iganet {

struct PipelineRunner::Code {
    cpu::Kernels<double> kernels = cpu::kernels<double>();
    cpu::LayerKernels layers = cpu::layer_kernels();
    std::ptrdiff_t block = std::ptrdiff_t{cpu::unroll} * kernels.lanes;
    int inputs = 0;
    int first_output = 0;
    /// The slots, and then what each layer needs: constants, registers or a stack.
    std::vector<double> initial_memory;
    std::vector<std::function<void(double* memory, int cases)>> steps;

    std::ptrdiff_t allocate(std::ptrdiff_t size) {
        const std::ptrdiff_t offset = std::ssize(initial_memory);
        initial_memory.resize(offset + round_up(size, block));
        return offset;
    }

    void add_formulas(const std::vector<Expr>& roots, int first) {
        const BlockCode code(roots, static_cast<int>(block), static_cast<int>(block));
        const std::ptrdiff_t base = allocate(code.size);
        for (std::ptrdiff_t i = 0; const double constant : code.uniforms.run(nullptr)) {
            std::fill_n(initial_memory.begin() + base + block * i++, block, constant);
        }
        steps.emplace_back([this, code, base, first](double* memory, int cases) {
            const int size = round_up(cases, kernels.lanes);
            for (const auto& [symbol, offset] : code.inputs) {
                std::copy_n(memory + symbol.index * block, size, memory + base + offset);
            }
            kernels.run(code.instructions, memory + base, cases);
            for (std::ptrdiff_t slot = first; const int offset : code.outputs) {
                std::copy_n(memory + base + offset, size, memory + block * slot++);
            }
        });
    }

    /// `kernel` gets the call and the memory.
    void add_sums(const Pipeline::Layer& layer, const Pipeline::Numbers& weights,
                  const auto& kernel) {
        steps.emplace_back([=, this, in = layer.in, out = layer.out](double* memory, int cases) {
            kernel(cpu::LayerCall{memory + in.first * block, in.size, memory + out.first * block,
                                  out.size, weights->data(), count(*weights) / out.size, block,
                                  cases},
                   memory);
        });
    }

    void add(const Pipeline::Layer& layer) {
        if (const std::vector<Expr> roots = layer.formulas(); !roots.empty()) {
            add_formulas(roots, layer.out.first);
        } else if (const auto* dense = std::get_if<Pipeline::Dense>(&layer.rule)) {
            add_sums(layer, dense->weights,
                     [this](const cpu::LayerCall& call, double*) { layers.dense(call); });
        } else if (const auto* radial = std::get_if<Pipeline::Radial>(&layer.rule)) {
            add_sums(layer, radial->weights,
                     [this, centres = radial->centres](const cpu::LayerCall& call, double*) {
                         layers.radial(call, centres->data());
                     });
        } else {
            const auto& products = std::get<Pipeline::Products>(layer.rule);
            std::vector<cpu::ProductOffsets> offsets;
            for (const auto& [depth, input] : *products.terms) {
                offsets.push_back({depth * kernels.lanes, input * static_cast<int>(block)});
            }
            add_sums(layer, products.weights,
                     [this, offsets, stack = allocate((products.depth() + 1L) * kernels.lanes)](
                         const cpu::LayerCall& call, double* memory) {
                         layers.products(call, offsets.data(), memory + stack);
                     });
        }
    }
};

struct PipelineRunner::Memory {
    explicit Memory(const std::vector<double>& initial) : numbers(initial.begin(), initial.end()) {}
    hwy::AlignedVector<double> numbers;
};

PipelineRunner::PipelineRunner(const Pipeline& pipeline) {
    const auto code = std::make_shared<Code>();
    code->inputs = pipeline.input_count();
    code->first_output = pipeline.layers().back().out.first;
    code->allocate(pipeline.slot_count() * code->block);
    for (const Pipeline::Layer& layer : pipeline.layers()) {
        code->add(layer);
    }
    code_ = code;
    memory_ = std::make_unique<Memory>(code->initial_memory);
}

PipelineRunner::PipelineRunner(const PipelineRunner& other)
    : code_(other.code_), memory_(std::make_unique<Memory>(code_->initial_memory)) {}

PipelineRunner::~PipelineRunner() = default;

int PipelineRunner::block() const { return static_cast<int>(code_->block); }

void PipelineRunner::run(const double* inputs, int cases) {
    double* const memory = memory_->numbers.data();
    const std::ptrdiff_t width = code_->inputs;
    const int size = round_up(cases, code_->kernels.lanes);
    for (std::ptrdiff_t input = 0; input < width; ++input) {
        for (int lane = 0; lane < size; ++lane) {
            // Spare lanes repeat a case, so they are never slower than the real ones.
            memory[input * code_->block + lane] = inputs[std::min(lane, cases - 1) * width + input];
        }
    }
    for (const auto& step : code_->steps) {
        step(memory, cases);
    }
}

const double* PipelineRunner::output(int index) const {
    return memory_->numbers.data() + (code_->first_output + index) * code_->block;
}

} // namespace iganet
