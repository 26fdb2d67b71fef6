#include "iganet/operator/fields_at_places.h"

namespace iganet {

FieldsAtPlaces::FieldsAtPlaces(Discretisation discretisation)
    : discretisation_(std::move(discretisation)) {
    const Space& space = discretisation_.space();
    for (int patch = 0; patch < space.patches(); ++patch) {
        auto& kernels = kernels_[discretisation_.kind_of(patch)];
        while (kernels.size() < space.fields().size()) {
            kernels.push_back(discretisation_.backend().compile_scattered(
                space.basis(patch, count(kernels)), {}, discretisation_.type()));
        }
    }
}

std::vector<at::Tensor> FieldsAtPlaces::operator()(const Places& places,
                                                   const at::Tensor& coefficients) const {
    const std::vector<Field>& fields = discretisation_.space().fields();
    const std::int64_t cases = coefficients.size(0);
    const std::int64_t points = places.patch.size(1);

    // The points that lie on a patch in any case.
    std::map<int, std::vector<std::int64_t>> by_patch;
    const auto patches = places.patch.accessor<int, 2>();
    for (std::int64_t point = 0; point < points; ++point) {
        for (std::int64_t row = 0; row < patches.size(0); ++row) {
            const int patch = patches[row][point];
            if (patch >= 0 && (row == 0 || patch != patches[row - 1][point])) {
                std::vector<std::int64_t>& own = by_patch[patch];
                own.resize(own.size() + (own.empty() || own.back() != point ? 1 : 0), point);
            }
        }
    }
    std::vector<at::Tensor> values;
    values.reserve(fields.size());
    for (const Field& field : fields) {
        values.push_back(at::full({cases, points, field.components}, NAN, coefficients.options()));
    }
    const at::Tensor on_device = places.patch.to(coefficients.device());
    for (const auto& [patch, own] : by_patch) {
        const at::Tensor columns = to_indices(own, coefficients.device());
        const at::Tensor is_here = (on_device.index_select(1, columns) == patch).unsqueeze(2);
        const at::Tensor at = places.at.index_select(1, columns).expand({cases, -1, -1});
        for (int field = 0; field < count(fields); ++field) {
            const ScatteredKernel& kernel = kernels_.at(discretisation_.kind_of(patch))[field];
            std::vector<at::Tensor> components = discretisation_.block(patch, field)
                                                     .take(coefficients)
                                                     .chunk(fields[field].components, 1);
            for (at::Tensor& component : components) {
                component = kernel(component.contiguous(), at);
            }
            values[field].index_copy_(1, columns,
                                      at::where(is_here, at::stack(components, 2),
                                                values[field].index_select(1, columns)));
        }
    }
    return values;
}

} // namespace iganet
