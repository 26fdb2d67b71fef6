#include "iganet/api/collector.h"

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/resources.h"
#include "iganet/base/text.h"

namespace iganet::api {
namespace {

std::int64_t numbers_in_row(const at::Tensor& rows) { return rows.numel() / rows.size(0); }

void require_room(const State& rows, std::int64_t cases) {
    double bytes = 0;
    for (const auto& [name, tensor] : rows) {
        bytes += sizeof(double) * static_cast<double>(numbers_in_row(tensor) * cases);
    }
    // Asking the system takes as long as a small call.
    if (bytes > 1e8 && bytes > usable_memory()) {
        throw InputError(fmt::format(
            "the results of {} would take {}, and there are {}; ask for fewer at a time",
            counted(cases, "case"), format_bytes(bytes), format_bytes(usable_memory())));
    }
}

} // namespace

Collector::Collector(const Discretisation& discretisation, Contents contents, std::int64_t cases,
                     const CaseTable& extremes)
    : problem_(&discretisation.problem()), contents_(std::move(contents)), cases_(cases) {
    if (const ShapeDraws* draws = shapes_of(problem_->parameters)) {
        results_.shape_files = draws->shapes().names;
    }
    if (contents_.keep == Keep::all) {
        add_bases(discretisation);
    }
    if (contents_.points.defined()) {
        add("points/x", contents_.points);
    }
    if (problem_->geometry.time && contents_.grid > 0) {
        has_grid_times_by_case_ = !has_one_time_span(*problem_, extremes);
        if (!has_grid_times_by_case_) {
            add("grid/t", grid_times(*problem_, contents_.grid, extremes)[0]);
        }
    }
}

void Collector::add(const std::string& name, const at::Tensor& tensor) {
    results_.datasets[name] = {tensor.sizes().vec(), to_vector(tensor)};
}

void Collector::add_basis(const std::string& group, const TensorBasis& basis) {
    v1::Array& degree = results_.datasets[group + "/degree"] = {{count(basis)}, {}};
    for (const KnotVector& axis : basis) {
        results_.datasets[fmt::format("{}/knots_{}", group, degree.values.size())] = {
            {count(axis.knots())}, axis.knots()};
        degree.values.push_back(axis.degree());
    }
}

void Collector::add_bases(const Discretisation& discretisation) {
    for (int patch = 0; patch < count(problem_->geometry.patches); ++patch) {
        if (!problem_->is_ode()) {
            add_basis(geometry_group(patch), geometry_basis(discretisation, patch));
        }
        for (int field = 0; field < count(problem_->fields); ++field) {
            add_basis(field_group(problem_->fields[field], patch),
                      discretisation.space().basis(patch, field));
        }
        for (const Parameter& parameter : problem_->parameters) {
            if (parameter.function) {
                add_basis(function_group(parameter, patch), problem_->function_bases[patch]);
            }
        }
    }
}

void Collector::append(const at::Tensor& parameters, State rows) {
    if (problem_->geometry.time && contents_.keep == Keep::all) {
        rows.merge(spline_time_rows(*problem_, to_table(parameters)));
    }
    if (has_grid_times_by_case_) {
        rows["grid/t"] = grid_times(*problem_, contents_.grid, to_table(parameters));
    }
    if (!rows.empty() && !results_.datasets.contains(rows.begin()->first)) {
        require_room(rows, cases_);
    }
    for (const auto& [name, tensor] : rows) {
        v1::Array& array = results_.datasets[name];
        if (array.shape.empty()) {
            array.shape = tensor.sizes().vec();
            array.shape[0] = cases_;
            array.values.reserve(numbers_in_row(tensor) * cases_);
        }
        const at::Tensor host = on_host(tensor);
        array.values.insert(array.values.end(), span_of(host).begin(), span_of(host).end());
    }
}

} // namespace iganet::api
