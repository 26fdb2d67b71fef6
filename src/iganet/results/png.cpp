#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/text.h"
#include "iganet/plot/curve_plot.h"
#include "iganet/plot/field_plot.h"
#include "iganet/results/columns.h"
#include "iganet/results/differences.h"
#include "iganet/results/formats.h"
#include "iganet/results/viewer.h"

namespace iganet {
namespace {

/// A number at each point: a component of one of sampled_fields(), or else its length.
struct Shown {
    std::string name;
    int field = 0;
    std::optional<int> component;

    /// [point], for a case among the samples.
    [[nodiscard]] at::Tensor values(const Viewer::Samples& samples, std::int64_t row) const {
        const at::Tensor all = samples[field + 1][row];
        return component ? all.select(1, *component) : all.square().sum(1).sqrt();
    }
};

/// Curves show each component, of every field unless one is named. Colours show one thing.
std::vector<Shown> shown_in(const Problem& problem, const std::string& name, bool as_curves) {
    const std::vector<Field> fields = sampled_fields(problem);
    std::vector<Shown> shown;
    std::vector<std::string> known = names_of(fields);
    for (int i = 0; i < count(fields); ++i) {
        const Field& field = fields[i];
        const bool is_whole = name.empty() ? i < count(problem.fields) : name == field.name;
        if (is_whole && field.components > 1 && !as_curves) {
            return {{"|" + field.name + "|", i}};
        }
        for (int component = 0; component < field.components; ++component) {
            if (is_whole || name == field.name_of(component)) {
                shown.push_back({field.name_of(component), i, component});
            }
            if (field.is_vector) {
                known.push_back(field.name_of(component));
            }
        }
        if (!shown.empty() && !as_curves) {
            break;
        }
    }
    if (shown.empty()) {
        throw InputError(
            fmt::format("--field: unknown field \"{}\"{}", name, suggestion(name, known)));
    }
    constexpr int max_panels = 12;
    if (count(shown) > max_panels) {
        spdlog::info("the picture shows {} of {} components; --field chooses one", max_panels,
                     shown.size());
        shown.resize(max_panels);
    }
    return shown;
}

/// "r = 0.5, a = 1.25".
std::string case_in_words(const Parameters& parameters, const at::Tensor& values) {
    std::vector<std::string> parts;
    for (int i = 0; i < count(parameters); ++i) {
        const auto value = values[i].item<double>();
        if (parameters[i].shapes) {
            const std::filesystem::path file =
                parameters[i].shapes->shapes().names.at(std::lround(value));
            parts.push_back(file.filename().string());
        } else if (!parameters[i].function) {
            parts.push_back(fmt::format("{} = {:.4g}", parameters[i].name, value));
        }
    }
    return join(parts);
}

/// Gathers what a picture shows from the first cases.
class Picture {
public:
    explicit Picture(const OutputContext& context)
        : context_(&context), geometry_(&context.problem().geometry),
          spans_time_(geometry_->time && geometry_->dimension() <= 1 && !context.view.time),
          has_curves_(geometry_->dimension() + (spans_time_ ? 1 : 0) == 1),
          shown_(shown_in(context.problem(), context.view.field, has_curves_)),
          instant_(chosen_instant()), grids_(grids()), viewer_(context, grids_),
          cases_(std::min<std::int64_t>(context.cases, has_curves_ && !instant_ ? max_series : 1)) {
        for (const Shown& shown : shown_) {
            panels_.push_back({shown.name});
        }
    }

    void append(const at::Tensor& parameters, const State& rows) {
        viewer_.sample(parameters, rows, cases_ - count(legend_),
                       [&](std::int64_t first, const Viewer::Samples& samples) {
                           for (std::int64_t row = 0; row < samples.front().size(0); ++row) {
                               add_case(samples, row);
                               add_to_legend(parameters[first + row],
                                             rows.at("error_estimate")[first + row].item<double>());
                           }
                       });
    }

    [[nodiscard]] Drawing drawing() const {
        const Heading heading{title(), count(legend_) == 1 ? legend_.front() : ""};
        const std::vector<std::string> axes = coordinate_names(geometry_->dimension(), spans_time_);
        if (has_curves_) {
            return plot_curves(heading, axes.front(), panels_,
                               count(legend_) > 1 ? legend_ : std::vector<std::string>());
        }
        return plot_field({heading, shown_.front().name, axes, !spans_time_, sheets_});
    }

private:
    /// As a parametric time of the first case; none if the picture has no time, or all of it.
    [[nodiscard]] std::optional<double> chosen_instant() const {
        if (!geometry_->time || spans_time_) {
            return std::nullopt;
        }
        const double end = clock_.times.back();
        const double share = clock_.parametric(context_->view.time.value_or(end));
        if (!TimeSpan::holds(share)) {
            throw InputError(fmt::format("--time {}: time runs from {} to {}",
                                         context_->view.time.value_or(end), clock_.times.front(),
                                         end));
        }
        return std::clamp(share, 0.0, 1.0);
    }

    /// The patches, or the outer sides of a volume.
    [[nodiscard]] std::vector<PatchGrid> grids() const {
        const Space& space = context_->discretisation.space();
        std::vector<Region> regions = context_->problem().interior();
        if (geometry_->axes() == 3) {
            regions.clear();
            std::ranges::transform(geometry_->outer_sides(), std::back_inserter(regions),
                                   [](const Side& side) { return Region::of(side); });
        }
        const int least = has_curves_ ? 512 : static_cast<int>(200 / std::sqrt(regions.size()));
        std::vector<PatchGrid> all;
        for (Region region : regions) {
            Grid grid;
            for (const KnotVector& axis : space.mesh(region.patch)) {
                grid.push_back(has_curves_ || axis.elements() < 200
                                   ? samples_for_viewing(axis, 2, std::max(least, 8))
                                   : even_samples(axis, 601));
            }
            region.instant = instant_;
            all.push_back({region.patch, space.restricted(grid, region)});
        }
        return all;
    }

    void add_case(const Viewer::Samples& samples, std::int64_t row) {
        std::int64_t first = 0;
        for (const PatchGrid& one : grids_) {
            const std::int64_t size =
                geometry_->axes() == 0 ? samples[0].size(1) : size_of(one.grid);
            const at::Tensor positions = samples[0][row].narrow(0, first, size);
            for (int i = 0; i < count(shown_); ++i) {
                const std::vector<double> values =
                    to_vector(shown_[i].values(samples, row).narrow(0, first, size));
                if (has_curves_) {
                    panels_[i].curves.push_back({to_vector(positions), values, count(legend_)});
                } else {
                    sheets_.push_back(sheet_of(one.grid, positions, values));
                }
            }
            first += size;
        }
    }

    [[nodiscard]] Sheet sheet_of(const Grid& grid, const at::Tensor& positions,
                                 const std::vector<double>& values) const {
        Sheet sheet{count(grid[count(grid[0].points) > 1 ? 0 : 1].points), {}, values};
        const std::vector<double> coordinates = to_vector(positions);
        const int dimension = geometry_->dimension();
        for (int i = 0; i < count(values); ++i) {
            Position& point = sheet.points.emplace_back();
            std::copy_n(&coordinates[i * dimension], dimension, point.begin());
            if (spans_time_) {
                point[1] = clock_.at(grid.back().points[i / sheet.columns]);
            }
        }
        return sheet;
    }

    void add_to_legend(const at::Tensor& parameters, double estimate) {
        std::vector<std::string> parts = {
            case_in_words(context_->problem().parameters, parameters)};
        if (parts.front().empty()) {
            parts = {context_->cases > 1 ? fmt::format("case {}", legend_.size() + 1) : ""};
        }
        parts.push_back(std::isnan(estimate) ? "no error estimate"
                                             : fmt::format("error estimate {:.1e}", estimate));
        std::erase(parts, "");
        legend_.push_back(join(parts, "; "));
    }

    [[nodiscard]] std::string title() const {
        if (!context_->view.title.empty()) {
            return context_->view.title;
        }
        std::vector<std::string> names;
        std::ranges::transform(shown_, std::back_inserter(names), &Shown::name);
        std::string text = join(names);
        if (instant_) {
            text += fmt::format(" at t = {:.6g}", clock_.at(*instant_));
        }
        if (cases_ < context_->cases) {
            text += fmt::format(", in the first {}of {} cases",
                                cases_ > 1 ? fmt::format("{} ", cases_) : "", context_->cases);
        }
        return text;
    }

    const OutputContext* context_;
    const Geometry* geometry_;
    /// The start and the duration of the first case.
    Clock clock_ = Clocks(geometry_->time)(context_->first.values);
    bool spans_time_; ///< whether time is an axis of the picture
    bool has_curves_;
    std::vector<Shown> shown_;
    std::optional<double> instant_;
    std::vector<PatchGrid> grids_;
    Viewer viewer_;
    std::int64_t cases_;
    std::vector<std::string> legend_; ///< [case]
    std::vector<Panel> panels_;
    std::vector<Sheet> sheets_;
};

} // namespace

void check_view(const Problem& problem, const View& view) {
    shown_in(problem, view.field, false);
    if (view.time && (!problem.geometry.time || problem.is_ode())) {
        throw InputError(problem.is_ode() ? "--time: the picture of an ODE shows all time"
                                          : "--time: the problem does not depend on time");
    }
}

void write_png(const std::filesystem::path& path, const OutputContext& context,
               const Produce& produce) {
    if (context.view.shows_differences) {
        write_differences(path, context, produce);
        return;
    }
    Picture picture(context);
    produce(
        [&](const at::Tensor& parameters, const State& rows) { picture.append(parameters, rows); });
    write_file(path, render_png(picture.drawing()));
}

} // namespace iganet
