#include "iganet/model/interface_averaging.h"

#include <map>

#include <torch/csrc/autograd/custom_function.h>

namespace iganet {
namespace {

/// The mean is its own transpose. Autograd's would add with atomics, in no fixed order.
struct Averaging : torch::autograd::Function<Averaging> {
    static at::Tensor averaged(const at::Tensor& x, const at::Tensor& shared,
                               const at::Tensor& copies, const at::Tensor& shares) {
        return x.index_copy(
            1, shared,
            (x.index_select(1, copies).unflatten(1, {shared.size(0), -1}) * shares).sum(2));
    }

    static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x,
                              const at::Tensor& shared, const at::Tensor& copies,
                              const at::Tensor& shares) {
        context->save_for_backward({shared, copies, shares});
        return averaged(x, shared, copies, shares);
    }

    static torch::autograd::variable_list
    backward(torch::autograd::AutogradContext* context,
             const torch::autograd::variable_list& gradients) {
        const auto saved = context->get_saved_variables();
        return {averaged(gradients[0], saved[0], saved[1], saved[2]), {}, {}, {}};
    }
};

} // namespace

InterfaceAveraging::InterfaceAveraging(const std::vector<int>& shape, int patches,
                                       const std::vector<Interface>& interfaces,
                                       const at::TensorOptions& options)
    : patches_(patches) {
    if (interfaces.empty()) {
        return;
    }
    std::map<std::int64_t, std::vector<std::int64_t>> groups;
    std::size_t most = 1;
    for (std::int64_t point = 0;
         const std::int64_t master : master_dofs(std::vector(patches, shape), interfaces)) {
        groups[master].push_back(point++);
        most = std::max(most, groups[master].size());
    }
    std::erase_if(groups, [](const auto& group) { return group.second.size() == 1; });
    std::vector<std::int64_t> shared;
    std::vector<std::int64_t> copies;
    std::vector<double> shares;
    for (const auto& [master, group] : groups) {
        for (const std::int64_t point : group) {
            shared.push_back(point);
            copies.insert(copies.end(), group.begin(), group.end());
            shares.resize(copies.size(), 1.0 / count(group));
            copies.resize(shared.size() * most, point);
            shares.resize(copies.size(), 0);
        }
    }
    shared_ = to_indices(shared, options.device());
    copies_ = to_indices(copies, options.device());
    shares_ = to_tensor(shares, {count(shared), -1, 1}, options);
}

at::Tensor InterfaceAveraging::operator()(const at::Tensor& x) const {
    return shared_.defined() ? Averaging::apply(x.reshape({x.size(0) / patches_, -1, x.size(2)}),
                                                shared_, copies_, shares_)
                                   .reshape(x.sizes())
                             : x;
}

} // namespace iganet
