#include "iganet/backend/simd/recurrence.h"

#include "iganet/backend/simd/block_code.h"
#include "iganet/backend/simd/dynamic_schedule.h"

namespace iganet {
namespace {

constexpr int lane_block_bytes = 1024;

/// Each variable is also a root, so that its register is never reused.
std::vector<Expr> roots_of(const RecurrenceSpec& spec) {
    std::vector<Expr> roots = spec.in_lockstep();
    for (int i = 0; i < count(spec.next); ++i) {
        // A variable that takes another's value needs a copy, since that one changes too.
        if (roots[i].op() == Op::symbol && !roots[i].same_as(RecurrenceSpec::variable(i))) {
            roots[i] = call(Op::max, roots[i], roots[i]);
        }
        roots.push_back(RecurrenceSpec::variable(i));
    }
    return roots;
}

template <class T> class LaneKernel {
public:
    explicit LaneKernel(const RecurrenceSpec& spec)
        : kernels_(cpu::kernels<T>()), uniform_size_(cpu::unroll * kernels_.lanes),
          block_(round_up<int>(lane_block_bytes / sizeof(T), uniform_size_)),
          code_(roots_of(spec), block_, uniform_size_), variables_(count(spec.next)),
          stops_(!spec.continues.is(1)) {
        if (!stops_) {
            std::erase_if(code_.instructions, [&](const cpu::Instruction& instruction) {
                return instruction.op == Op::symbol &&
                       instruction.target == code_.outputs[variables_];
            });
        }
        for (int i = 0; i < variables_; ++i) {
            if (code_.outputs[i] != home(i)) {
                code_.instructions.push_back(
                    {.op = Op::symbol, .target = home(i), .a = {code_.outputs[i], 1}});
            }
        }
        for (int i = 0; i < count(code_.uniforms.outputs); ++i) {
            if (code_.uniforms.instructions[code_.uniforms.outputs[i]].op != Op::constant) {
                changing_.push_back(i);
            }
        }
    }

    void operator()(const at::Tensor& variables, const at::Tensor& table,
                    std::int64_t steps) const {
        const std::vector<T> uniforms = uniform_values(table, steps);
        const std::int64_t cases = variables.size(1);
        T* const all = variables.data_ptr<T>();
        dynamic_parallel_for(
            parts_of<std::int64_t>(cases, block_), 1, [&](std::int64_t first, std::int64_t last) {
                const at::Tensor memory = at::zeros({code_.size}, variables.options());
                T* const registers = memory.data_ptr<T>();
                for (std::int64_t start = first * block_; start < last * block_; start += block_) {
                    const auto size =
                        static_cast<int>(std::min<std::int64_t>(block_, cases - start));
                    for (int i = 0; i < variables_; ++i) {
                        // Spare lanes repeat a case, so they are never slower than the real ones.
                        std::fill_n(registers + home(i), block_, all[i * cases + start]);
                        std::copy_n(all + i * cases + start, size, registers + home(i));
                    }
                    run(registers, size, uniforms, steps);
                    for (int i = 0; i < variables_; ++i) {
                        std::copy_n(registers + home(i), size, all + i * cases + start);
                    }
                }
            });
    }

private:
    [[nodiscard]] int home(int variable) const { return code_.outputs[variables_ + 1 + variable]; }

    /// [step, uniform]; one step stands for all if none changes.
    [[nodiscard]] std::vector<T> uniform_values(const at::Tensor& table, std::int64_t steps) const {
        std::vector<T> values;
        for (std::int64_t step = 0; step < (changing_.empty() ? 1 : steps); ++step) {
            for (const double value : code_.uniforms.run([&](const Symbol& symbol) {
                     return table.const_data_ptr<T>()[step * table.size(1) + symbol.index];
                 })) {
                values.push_back(static_cast<T>(value));
            }
        }
        return values;
    }

    void run(T* registers, int size, const std::vector<T>& uniforms, std::int64_t steps) const {
        const std::int64_t width = count(code_.uniforms.outputs);
        for (std::int64_t i = 0; i < width && steps > 0; ++i) {
            std::fill_n(registers + i * uniform_size_, uniform_size_, uniforms[i]);
        }
        const T* continues = registers + code_.outputs[variables_];
        for (std::int64_t step = 0; step < steps; ++step) {
            for (const std::int64_t i : changing_) {
                std::fill_n(registers + i * uniform_size_, uniform_size_,
                            uniforms[step * width + i]);
            }
            kernels_.run(code_.instructions, registers, size);
            if (stops_ &&
                std::all_of(continues, continues + size, [](T value) { return value == 0; })) {
                return;
            }
        }
    }

    cpu::Kernels<T> kernels_;
    int uniform_size_;
    int block_;
    BlockCode code_;
    int variables_;
    bool stops_;
    std::vector<int> changing_; ///< the uniforms that depend on the table
};

} // namespace

RecurrenceKernel simd_recurrence(const RecurrenceSpec& spec, at::ScalarType type) {
    if (type == at::kFloat) {
        return LaneKernel<float>(spec);
    }
    return LaneKernel<double>(spec);
}

} // namespace iganet
