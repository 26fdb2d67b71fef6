#pragma once

#include "iganet/backend/backend.h"
#include "iganet/operator/selection.h"
#include "iganet/physics/problem.h"

namespace iganet {

/// Cases on the device.
struct Batch {
    at::Tensor parameters; ///< [case, column of a CaseTable]
    at::Tensor points;     ///< [case, patch * component * function], homogeneous

    [[nodiscard]] std::int64_t size() const { return parameters.size(0); }

    [[nodiscard]] Batch slice(std::int64_t first, std::int64_t most) const {
        return {parameters.slice(0, first, first + most), points.slice(0, first, first + most)};
    }
};

/// The same region of patches that have the same bases. They are a batch axis, like the cases.
struct PatchGroup {
    Region region; ///< on the first patch
    std::vector<int> patches;
    std::vector<int> members; ///< [patch]: where its region stood in the list that was grouped

    /// Each takes the coefficients of all its patches, one patch after the other.
    Selection points;
    Selection functions;
    std::vector<Selection> fields;
    /// [field]: Space::beyond() in the same way, if the region takes the jump.
    std::vector<Selection> beyond;

    [[nodiscard]] int size() const { return count(patches); }
    /// What a kernel reads as a field.
    [[nodiscard]] at::Tensor take(int field, const at::Tensor& coefficients) const {
        const at::Tensor own = fields[field].take(coefficients);
        return region.takes_jump ? own - beyond[field].take(coefficients) : own;
    }
};

using GroupPtr = std::shared_ptr<const PatchGroup>;

/// A GridKernel that serves all patches of a group in one launch. The rows of its stored arrays
/// and integrals are [case, patch].
class PatchKernel {
public:
    PatchKernel() = default;

    /// `fixed` gives the splines that are the same on all patches and in all cases, by their slots:
    /// the clock, and the mesh coordinates.
    PatchKernel(GroupPtr group, const GridSpec& spec, const std::function<at::Tensor(int)>& fixed,
                const Backend& backend, at::ScalarType type);

    explicit operator bool() const { return group_ != nullptr; }

    [[nodiscard]] const PatchGroup& group() const { return *group_; }

    /// `coefficients` and `stored` are needed only if the expressions hold them.
    GridResults operator()(const Batch& batch, const at::Tensor& coefficients = {},
                           const at::Tensor& stored = {}) const;

    /// [case, patch, number]: the first of its integrals.
    [[nodiscard]] at::Tensor integrals(const Batch& batch,
                                       const at::Tensor& coefficients = {}) const {
        return (*this)(batch, coefficients).integrals[0].unflatten(0, {batch.size(), -1});
    }

    /// Adds integrals that were tested with the fields to `sum`, which may still be undefined.
    void add_fields(const GridResults& results, std::int64_t columns, at::Tensor& sum) const;

private:
    GroupPtr group_;
    GridKernel kernel_;
    std::map<int, at::Tensor> fixed_;
    std::set<int> slots_; ///< of the splines that it reads
    int all_slots_ = 0;
    int parameters_ = 0; ///< the leading columns that it reads
};

/// The values of kernels whose groups together cover a list of regions, in the order of that list.
class RegionValues {
public:
    RegionValues() = default;

    /// Each kernel comes with the number of its points or, if it stores nothing, its integrals.
    RegionValues(std::vector<std::pair<PatchKernel, std::int64_t>> kernels,
                 const at::Device& device);

    [[nodiscard]] bool empty() const { return kernels_.empty(); }

    /// [case, array, point]; integrals are one array.
    [[nodiscard]] at::Tensor operator()(const Batch& batch,
                                        const at::Tensor& coefficients = {}) const;

private:
    std::vector<std::pair<PatchKernel, std::int64_t>> kernels_;
    Selection order_;
};

} // namespace iganet
