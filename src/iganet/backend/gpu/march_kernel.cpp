#include "iganet/backend/gpu/march_kernel.h"

#include <deque>

#include "gpu/gather.h"
#include "gpu/sources.h"
#include "iganet/backend/gpu/march_source.h"

namespace iganet {
namespace {

constexpr int gather_threads = 256;
/// A chunk starts by filling its windows and ends by emptying its sums, an overhead for short ones.
constexpr int fewest_rows = 24;
/// With this many, the last wave of blocks leaves little of the device idle.
constexpr int blocks_per_processor = 48;

class MarchKernel {
public:
    MarchKernel(const GridSpec& spec, const at::TensorOptions& options, const Launcher& launcher)
        : plan_(spec), options_(options), processors_(launcher.limits().processors),
          layout_(plan_, static_cast<int>(options.dtype().itemsize()), launcher.limits()),
          bounds_(to_tensor(layout_.bounds, {std::ssize(layout_.bounds)}, options.dtype(at::kInt))),
          values_(to_tensor(layout_.values, {std::ssize(layout_.values)}, options)) {
        const bool single = options.dtype() == at::kFloat;
        march_ = launcher.load(march_source(plan_, layout_, single), layout_.threads,
                               layout_.shared_bytes);
        if (!layout_.integrals.empty()) {
            gather_ = launcher.load(kernel_head(single, gather_threads)
                                        .append(gpu::source_file("gather.h"))
                                        .append(gpu::source_file("gather.cuh")),
                                    gather_threads, 0);
        }
    }

    GridResults operator()(const GridArguments& given) const {
        const std::int64_t cases = given.parameters.size(0);
        std::int64_t blocks = parts_of<std::int64_t>(cases, layout_.lanes);
        for (int axis = 0; axis < count(layout_.tile); ++axis) {
            blocks *= layout_.tiles(axis);
        }
        const int rows = plan_.points.back();
        int chunk_rows = parts_of(rows, static_cast<int>(std::clamp<std::int64_t>(
                                            processors_ * blocks_per_processor / blocks, 1,
                                            parts_of(rows, fewest_rows))));
        const int chunks = parts_of(rows, chunk_rows);

        GridResults results;
        if (plan_.stored > 0) {
            results.stored = at::empty({cases, plan_.stored, product(plan_.points)}, options_);
        }
        // All arguments but one are pointers and offsets, which have the same size.
        std::deque<std::int64_t> words;
        std::vector<void*> arguments;
        const auto add = [&](std::int64_t word) { arguments.push_back(&words.emplace_back(word)); };
        const auto add_pointer = [&](const at::Tensor& tensor) {
            add(tensor.defined() ? reinterpret_cast<std::int64_t>(tensor.data_ptr()) : 0);
        };
        const auto add_cases = [&](const at::Tensor& tensor) {
            add_pointer(tensor);
            add(tensor.defined() ? tensor.stride(0) : 0);
        };
        add(cases);
        arguments.push_back(&chunk_rows);
        std::ranges::for_each(std::array{bounds_, values_, results.stored}, add_pointer);
        add_cases(given.parameters);
        add_cases(given.stored);
        for (const MarchLayout::Group& group : layout_.splines) {
            add_cases(given.splines[group.tensor]);
        }
        std::vector<std::pair<gpu::Gather, at::Tensor>> partials;
        for (const MarchLayout::Group& group : layout_.integrals) {
            gpu::Gather slots;
            std::int64_t size = 1;
            for (int axis = 0; axis < plan_.axes(); ++axis) {
                const MarchLayout::Band& band = group.bands[axis];
                const int length = axis < count(layout_.tile) ? layout_.tile[axis] : chunk_rows;
                slots.axes[axis] = {band.functions, band.width, length,
                                    MarchLayout::slots(band, parts_of(plan_.points[axis], length)),
                                    band.support};
                size *= slots.axes[axis].slots;
            }
            partials.emplace_back(slots, at::empty({cases, count(group.roots), size}, options_));
            add_pointer(partials.back().second);
        }
        march_(static_cast<unsigned>(blocks * chunks), arguments.data());
        for (const auto& [slots, partial] : partials) {
            results.integrals.push_back(
                gather(slots, partial, plan_.integral_sizes[results.integrals.size()]));
        }
        return results;
    }

private:
    [[nodiscard]] at::Tensor gather(const gpu::Gather& slots, const at::Tensor& partial,
                                    std::int64_t size) const {
        // The one function of a plain integral meets every tile: too many for one thread.
        if (size == partial.size(1)) {
            return partial.sum(2);
        }
        at::Tensor sums = at::empty({partial.size(0), size}, options_);
        call(gather_, parts_of<std::int64_t>(sums.numel(), gather_threads), sums.numel(), slots,
             bounds_.data_ptr(), partial.data_ptr(), sums.data_ptr());
        return sums;
    }

    GridPlan plan_;
    at::TensorOptions options_;
    std::int64_t processors_;
    MarchLayout layout_;
    at::Tensor bounds_;
    at::Tensor values_;
    Launcher::Launch march_;
    Launcher::Launch gather_;
};

} // namespace

GridKernel march_kernel(const GridSpec& spec, const at::TensorOptions& options,
                        const Launcher& launcher) {
    return MarchKernel(spec, options, launcher);
}

} // namespace iganet
