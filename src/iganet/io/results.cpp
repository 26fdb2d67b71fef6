#include "iganet/io/results.h"

#include <fmt/format.h>

#include "iganet/io/hdf5.h"
#include "iganet/spline/spline.h"

namespace iganet {
namespace {

std::string geometry_group(int patch) { return fmt::format("spline/geometry/patch_{}", patch); }

std::string field_group(const Field& field, int patch) {
    return fmt::format("spline/fields/{}/patch_{}", field.name, patch);
}

void write_basis(HighFive::File& file, const std::string& group, const TensorBasis& basis) {
    std::vector<std::int64_t> degrees;
    for (const KnotVector& axis : basis) {
        write_tensor(file, fmt::format("{}/knots_{}", group, degrees.size()),
                     to_tensor(axis.knots(), {count(axis.knots())}, at::kDouble));
        degrees.push_back(axis.degree());
    }
    write_tensor(file, group + "/degree", to_indices(degrees, at::kCPU));
}

/// [case, component * function] to [case, function, component].
at::Tensor by_function(const at::Tensor& coefficients, std::int64_t functions) {
    return coefficients.reshape({coefficients.size(0), -1, functions}).transpose(1, 2);
}

} // namespace

Reporter::Reporter(Discretisation discretisation, bool splines, int grid, const at::Tensor& points)
    : discretisation_(std::move(discretisation)), splines_(splines),
      true_error_(compile_true_error(discretisation_)) {
    const Problem& problem = discretisation_.problem();
    for (const Quantity& quantity : problem.quantities) {
        quantities_.push_back(compile_quantity(discretisation_, quantity));
    }
    if (grid > 0) {
        sampler_.emplace(discretisation_, grid);
    }
    if (points.defined()) {
        point_sampler_.emplace(discretisation_, points);
    }
    for (const Region& region : problem.interior()) {
        if (splines && !problem.geometry.map.empty()) {
            mapped_.push_back(discretisation_.compile(
                region.patch, greville_grid(discretisation_.space().basis(region.patch, 0)),
                discretisation_.chart(region).position()));
        }
    }
}

std::int64_t Reporter::cases_at_once() const {
    std::int64_t cases = discretisation_.cases_at_once();
    if (sampler_) {
        cases = std::min(cases, sampler_->cases_at_once());
    }
    if (point_sampler_) {
        cases = std::min(cases, point_sampler_->cases_at_once());
    }
    return cases;
}

void Reporter::add_geometry(State& rows, int patch, const Batch& batch) const {
    const Patch& shape = discretisation_.problem().geometry.patches[patch];
    at::Tensor points = by_function(batch.points[patch], size_of(shape.basis));
    if (!mapped_.empty()) {
        const TensorBasis& basis = discretisation_.space().basis(patch, 0);
        const Spline spline = Spline::interpolating(
            basis, to_vector(mapped_[patch](discretisation_.arguments(patch, batch)).stored));
        points = by_function(to_tensor(spline.coefficients(), {batch.size(), -1}, at::kDouble),
                             size_of(basis));
    }
    const at::Tensor weights = points.size(2) > shape.dimension
                                   ? points.select(2, -1)
                                   : at::ones({batch.size(), points.size(1)}, points.options());
    nest(rows, geometry_group(patch),
         {{"points", points.narrow(2, 0, shape.dimension) / weights.unsqueeze(2)},
          {"weights", weights}});
}

State Reporter::rows(const Batch& batch, const Answers& answers) const {
    const Problem& problem = discretisation_.problem();
    State rows = {{"error_estimate", answers.error_estimate}, {"iterations", answers.iterations}};
    for (int i = 0; i < count(problem.parameters); ++i) {
        rows["parameters/" + problem.parameters[i].name] = batch.parameters.select(1, i);
    }
    for (int i = 0; i < count(quantities_); ++i) {
        rows["quantities/" + problem.quantities[i].name] =
            quantities_[i](batch, answers.coefficients);
    }
    if (true_error_) {
        rows["true_error"] = true_error_(batch, answers.coefficients);
    }
    for (int patch = 0; splines_ && patch < count(problem.geometry.patches); ++patch) {
        add_geometry(rows, patch, batch);
        for (int field = 0; field < count(problem.fields); ++field) {
            rows[field_group(problem.fields[field], patch) + "/coefficients"] =
                by_function(discretisation_.block(patch, field).take(answers.coefficients),
                            size_of(discretisation_.space().basis(patch, field)));
        }
    }
    if (sampler_) {
        const std::vector<at::Tensor> samples = (*sampler_)(batch, answers.coefficients);
        rows["grid/x"] = samples.front();
        for (int field = 0; field < count(problem.fields); ++field) {
            rows["grid/" + problem.fields[field].name] = samples[field + 1];
        }
        for (int i = 0; i < count(problem.derived); ++i) {
            rows["grid/" + problem.derived[i].name] = samples[1 + problem.fields.size() + i];
        }
    }
    if (point_sampler_) {
        const PointSampler::Samples samples = (*point_sampler_)(batch, answers.coefficients);
        rows["points/inside"] = samples.inside.to(at::kByte);
        for (int field = 0; field < count(problem.fields); ++field) {
            rows["points/" + problem.fields[field].name] = samples.fields[field];
        }
    }
    return rows;
}

void Reporter::write(const std::filesystem::path& path, std::int64_t cases,
                     const std::function<void(const Append&)>& produce) const {
    const Problem& problem = discretisation_.problem();
    const Space& space = discretisation_.space();
    write_hdf5(path, results_format_version, [&](HighFive::File& file) {
        file.createGroup("parameters");
        file.createGroup("quantities");
        for (int patch = 0; patch < count(problem.geometry.patches); ++patch) {
            write_basis(file, geometry_group(patch),
                        mapped_.empty() ? problem.geometry.patches[patch].basis
                                        : space.basis(patch, 0));
            file.getGroup(geometry_group(patch))
                .createAttribute("interpolated", mapped_.empty() ? 0 : 1);
            for (int field = 0; field < count(problem.fields); ++field) {
                write_basis(file, field_group(problem.fields[field], patch),
                            space.basis(patch, field));
            }
        }
        if (point_sampler_) {
            write_tensor(file, "points/x", point_sampler_->points());
        }
        std::int64_t written = 0;
        produce([&](const State& chunk) {
            for (const auto& [name, tensor] : chunk) {
                HighFive::DataSet dataset =
                    written == 0 ? create_rows(file, name, tensor, cases) : file.getDataSet(name);
                write_rows(dataset, written, tensor);
            }
            written += chunk.begin()->second.size(0);
        });
    });
}

} // namespace iganet
