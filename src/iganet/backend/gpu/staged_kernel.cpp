#include "iganet/backend/gpu/staged_kernel.h"

#include <stdexcept>

#include "iganet/backend/gpu/point_source.h"

namespace iganet {
namespace {

template <class T> class StagedKernel {
public:
    StagedKernel(const GridSpec& spec, const at::TensorOptions& options,
                 std::shared_ptr<const Launcher> launcher)
        : plan_(spec), layout_(plan_), options_(options), launcher_(std::move(launcher)),
          evaluation_(layout_.evaluation, options), integration_(layout_.integration, options),
          points_(launcher_->load(point_source(plan_, layout_, sizeof(T) == sizeof(float)),
                                  gpu::block_size, 0)) {}

    GridResults operator()(const GridArguments& arguments) const {
        const std::int64_t cases = arguments.parameters.size(0);
        GridResults results;
        if (plan_.stored > 0) {
            results.stored = at::empty({cases, plan_.stored, product(plan_.points)}, options_);
        }
        for (const std::int64_t size : plan_.integral_sizes) {
            results.integrals.push_back(at::empty({cases, size}, options_));
        }
        const at::Tensor scratch = at::empty({cases, layout_.scratch_size}, options_);
        for (int level = 0; level + 1 < plan_.axes(); ++level) {
            launch(evaluation_jobs(level, arguments, scratch), cases);
        }
        launch_points(arguments, results, scratch);
        for (int level = plan_.axes() - 1; level >= 0; --level) {
            launch(integration_jobs(level, results, scratch), cases);
        }
        return results;
    }

private:
    using Job = gpu::Contraction<T>;

    struct DeviceTables {
        DeviceTables(const ForestLayout& layout, const at::TensorOptions& options)
            : bounds(
                  to_tensor(layout.bounds, {std::ssize(layout.bounds)}, options.dtype(at::kInt))),
              values(to_tensor(layout.values, {std::ssize(layout.values)}, options)) {}

        at::Tensor bounds;
        at::Tensor values;
    };

    /// An array of every case.
    struct Array {
        Array(const at::Tensor& tensor, std::int64_t offset)
            : data(tensor.defined() ? tensor.data_ptr<T>() + offset : nullptr),
              stride(tensor.defined() ? tensor.stride(0) : 0) {}

        T* data;
        std::int64_t stride;
    };

    /// A contraction along axis `level` that has no term yet.
    [[nodiscard]] Job job(bool forward, const Forest::Root& root, int level,
                          const Array& target) const {
        const auto& band =
            (forward ? layout_.evaluation : layout_.integration).tables[root.tables[level]];
        const int* bounds =
            (forward ? evaluation_ : integration_).bounds.template const_data_ptr<int>();
        return {.target = target.data,
                .case_stride = target.stride,
                .outer = static_cast<int>(product(std::span(root.shape).subspan(level + 1))),
                .rows = forward ? plan_.points[level] : root.shape[level],
                .columns = forward ? root.shape[level] : plan_.points[level],
                .inner = static_cast<int>(product(std::span(plan_.points).first(level))),
                .first = bounds + band.first,
                .last = bounds + band.last,
                .width = band.width};
    }

    void add_term(Job& job, bool forward, int table, const Array& source) const {
        if (job.term_count == Job::max_terms) {
            throw std::logic_error("test functions may be differentiated at most twice");
        }
        const T* values =
            (forward ? evaluation_ : integration_).values.template const_data_ptr<T>();
        job.terms[job.term_count++] = {
            source.data, source.stride,
            values + (forward ? layout_.evaluation : layout_.integration).tables[table].values};
    }

    [[nodiscard]] std::vector<Job> evaluation_jobs(int level, const GridArguments& arguments,
                                                   const at::Tensor& scratch) const {
        const auto& offsets = layout_.evaluation.offsets;
        std::vector<Job> jobs;
        for (const Forest::Node& node : plan_.evaluation.levels[level]) {
            const Forest::Root& root = plan_.evaluation.roots[node.root];
            jobs.push_back(job(true, root, level, {scratch, offsets[level][jobs.size()]}));
            add_term(jobs.back(), true, node.table,
                     level == 0 ? Array(arguments.splines[root.tensor], root.offset)
                                : Array(scratch, offsets[level - 1][node.parent]));
        }
        return jobs;
    }

    [[nodiscard]] std::vector<Job> integration_jobs(int level, const GridResults& results,
                                                    const at::Tensor& scratch) const {
        const Forest& forest = plan_.integration;
        const auto& offsets = layout_.integration.offsets;
        std::vector<Job> jobs;
        if (level == 0) {
            for (const Forest::Root& root : forest.roots) {
                jobs.push_back(
                    job(false, root, level, {results.integrals[root.tensor], root.offset}));
            }
        } else {
            for (const Forest::Node& parent : forest.levels[level - 1]) {
                jobs.push_back(job(false, forest.roots[parent.root], level,
                                   {scratch, offsets[level - 1][jobs.size()]}));
            }
        }
        for (int i = 0; i < count(forest.levels[level]); ++i) {
            const Forest::Node& node = forest.levels[level][i];
            add_term(jobs[node.parent], false, node.table,
                     offsets[level][i] >= 0
                         ? Array(scratch, offsets[level][i])
                         : Array(results.stored, layout_.stored_twin[i] * product(plan_.points)));
        }
        return jobs;
    }

    void launch(const std::vector<Job>& jobs, std::int64_t cases) const {
        constexpr int capacity = gpu::Contractions<T>::capacity;
        for (int first = 0; first < count(jobs); first += capacity) {
            gpu::Contractions<T> batch{.count = std::min(capacity, count(jobs) - first)};
            std::copy_n(jobs.begin() + first, batch.count, std::begin(batch.jobs));
            launcher_->contract(batch, static_cast<int>(cases));
        }
    }

    void launch_points(const GridArguments& arguments, const GridResults& results,
                       const at::Tensor& scratch) const {
        std::int64_t cases = arguments.parameters.size(0);
        Array parameters(arguments.parameters, 0);
        Array stored_in(arguments.stored, 0);
        Array stored_out(results.stored, 0);
        void* memory = scratch.data_ptr();
        void* bounds = evaluation_.bounds.data_ptr();
        void* values = evaluation_.values.data_ptr();
        auto pointers =
            std::to_array<void*>({&cases, &parameters.data, &parameters.stride, &stored_in.data,
                                  &stored_in.stride, &stored_out.data, &memory, &bounds, &values});
        const std::int64_t threads = cases * product(plan_.points);
        points_(static_cast<unsigned>((threads + gpu::block_size - 1) / gpu::block_size),
                pointers.data());
    }

    GridPlan plan_;
    GpuLayout layout_;
    at::TensorOptions options_;
    std::shared_ptr<const Launcher> launcher_;
    DeviceTables evaluation_;
    DeviceTables integration_;
    Launcher::Launch points_;
};

} // namespace

GridKernel staged_kernel(const GridSpec& spec, const at::TensorOptions& options,
                         const std::shared_ptr<const Launcher>& launcher) {
    if (options.dtype() == at::kFloat) {
        return StagedKernel<float>(spec, options, launcher);
    }
    return StagedKernel<double>(spec, options, launcher);
}

} // namespace iganet
