#include "iganet/operator/patch_kernel.h"

#include <numeric>

#include "iganet/geometry/chart.h"

namespace iganet {

PatchKernel::PatchKernel(GroupPtr group, const GridSpec& spec,
                         const std::function<at::Tensor(int)>& fixed, const Backend& backend,
                         at::ScalarType type)
    : group_(std::move(group)), kernel_(backend.compile(spec, type)),
      all_slots_(count(spec.splines)) {
    std::vector<Expr> roots = spec.stored;
    for (const Integral& integral : spec.integrals) {
        std::ranges::transform(integral.terms, std::back_inserter(roots),
                               &Integral::Term::coefficient);
    }
    for (const Expr& node : postorder(roots)) {
        if (node.op() == Op::symbol && node.symbol().kind == Symbol::Kind::spline) {
            slots_.insert(node.symbol().index);
        } else if (node.op() == Op::symbol && node.symbol().kind == Symbol::Kind::parameter) {
            parameters_ = std::max(parameters_, node.symbol().index + 1);
        }
    }
    for (const int slot : slots_) {
        if (slot == clock_slot || slot == field_slot(count(group_->fields))) {
            fixed_[slot] = fixed(slot);
        }
    }
}

GridResults PatchKernel::operator()(const Batch& batch, const at::Tensor& coefficients,
                                    const at::Tensor& stored) const {
    const std::int64_t patches = group_->size();
    const std::int64_t rows = batch.size() * patches;
    GridArguments arguments{patches == 1 ? batch.parameters
                                         : batch.parameters.narrow(1, 0, parameters_)
                                               .unsqueeze(1)
                                               .expand({-1, patches, -1})
                                               .reshape({rows, parameters_}),
                            std::vector<at::Tensor>(all_slots_), stored};
    for (const int slot : slots_) {
        if (const auto found = fixed_.find(slot); found != fixed_.end()) {
            arguments.splines[slot] = found->second.expand({rows, -1});
            continue;
        }
        const at::Tensor all = slot == geometry_slot ? group_->points.take(batch.points)
                               : slot == function_slot
                                   ? group_->functions.take(batch.parameters)
                                   : group_->take(slot - field_slot(0), coefficients);
        arguments.splines[slot] = patches == 1 ? all : all.reshape({rows, -1});
    }
    return kernel_(arguments);
}

void PatchKernel::add_fields(const GridResults& results, std::int64_t columns,
                             at::Tensor& sum) const {
    for (int field = 0; const Selection& block : group_->fields) {
        block.add(sum, columns, results.integrals[field++].view({-1, block.size()}));
    }
}

RegionValues::RegionValues(std::vector<std::pair<PatchKernel, std::int64_t>> kernels,
                           const at::Device& device)
    : kernels_(std::move(kernels)) {
    std::vector<Selection::Run> runs;
    std::int64_t first = 0;
    for (const auto& [kernel, size] : kernels_) {
        for (const int member : kernel.group().members) {
            runs.resize(std::max(count(runs), member + 1));
            runs[member] = {std::exchange(first, first + size), size};
        }
    }
    order_ = Selection::of_runs(runs, device);
}

at::Tensor RegionValues::operator()(const Batch& batch, const at::Tensor& coefficients) const {
    std::vector<at::Tensor> parts;
    for (const auto& [kernel, size] : kernels_) {
        const GridResults results = kernel(batch, coefficients);
        parts.push_back((results.stored.defined() ? results.stored : results.integrals[0])
                            .view({batch.size(), kernel.group().size(), -1, size})
                            .transpose(1, 2)
                            .flatten(2));
    }
    const at::Tensor all = parts.size() == 1 ? parts.front() : at::cat(parts, 2);
    return order_.take(all.flatten(0, 1)).unflatten(0, {batch.size(), -1});
}

} // namespace iganet
