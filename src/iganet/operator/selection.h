#pragma once

#include <numeric>

#include "iganet/backend/tensor.h"

namespace iganet {

/// Some columns of tensors [case, column], distinct if they are written to. A consecutive run costs
/// no copy.
class Selection {
public:
    Selection() = default;
    Selection(const std::vector<std::int64_t>& columns, const at::Device& device)
        : first_(columns.empty() ? 0 : columns.front()), size_(std::ssize(columns)) {
        for (std::int64_t i = 0; i < size_ && !indices_.defined(); ++i) {
            if (columns[i] != first_ + i) {
                indices_ = to_indices(columns, device);
            }
        }
    }

    /// Consecutive columns.
    struct Run {
        std::int64_t first = 0;
        std::int64_t size = 0;
    };

    explicit Selection(const Run& run) : first_(run.first), size_(run.size) {}

    static Selection of_runs(const std::vector<Run>& runs, const at::Device& device) {
        Run whole{runs.empty() ? 0 : runs.front().first};
        bool is_one = true;
        for (const Run& run : runs) {
            is_one = is_one && run.first == whole.first + whole.size;
            whole.size += run.size;
        }
        if (is_one) {
            return Selection(whole);
        }
        std::vector<std::int64_t> columns(whole.size);
        for (auto next = columns.begin(); const Run& run : runs) {
            std::iota(next, next + run.size, run.first);
            next += run.size;
        }
        return {columns, device};
    }

    [[nodiscard]] std::int64_t size() const { return size_; }

    [[nodiscard]] at::Tensor take(const at::Tensor& whole) const {
        return indices_.defined() ? whole.gather(1, spread(whole)) : whole.narrow(1, first_, size_);
    }

    void put(const at::Tensor& whole, const at::Tensor& part) const {
        if (indices_.defined()) {
            whole.scatter_(1, spread(whole), part);
        } else {
            whole.narrow(1, first_, size_).copy_(part);
        }
    }

    void clear(const at::Tensor& whole) const {
        if (indices_.defined()) {
            whole.index_fill_(1, indices_, 0);
        } else if (size_ > 0) {
            whole.narrow(1, first_, size_).zero_();
        }
    }

    /// Adds `part` to `whole`, a tensor of `columns` columns that may still be undefined.
    void add(at::Tensor& whole, std::int64_t columns, const at::Tensor& part) const {
        if (!whole.defined() && size_ == columns && !indices_.defined()) {
            whole = part;
            return;
        }
        if (!whole.defined()) {
            whole = at::zeros({part.size(0), columns}, part.options());
        }
        if (indices_.defined()) {
            whole.scatter_add_(1, spread(whole), part);
        } else {
            whole.narrow(1, first_, size_).add_(part);
        }
    }

private:
    [[nodiscard]] at::Tensor spread(const at::Tensor& whole) const {
        return indices_.expand({whole.size(0), size_});
    }

    std::int64_t first_ = 0;
    std::int64_t size_ = 0;
    at::Tensor indices_;
};

} // namespace iganet
