#include "iganet/run/training_data.h"

#include "iganet/base/error.h"
#include <spdlog/spdlog.h>

#include "iganet/base/text.h"
#include "iganet/io/hdf5.h"
#include "iganet/results/post_processor.h"

namespace iganet {
namespace {

namespace fs = std::filesystem;

/// Knots that differ by less are the same.
constexpr double knot_tolerance = 1e-11;
/// A case with a larger error estimate is no better than a guess.
constexpr double max_data_error = 0.3;

class DataFile {
public:
    DataFile(const HighFive::File& file, const Discretisation& discretisation)
        : file_(&file), discretisation_(&discretisation), problem_(&discretisation.problem()) {}

    [[nodiscard]] KnownCases read() const {
        if (!file_->exist("parameters") || !file_->exist("error_estimate")) {
            throw InputError(
                file_->exist("model")
                    ? "this is a checkpoint; give results of iganet-solve or iganet-infer"
                    : "this file holds no results");
        }
        require_names("spline/fields", names_of(problem_->fields), "fields");
        if (!has(field_group(problem_->fields.front(), 0) + "/coefficients")) {
            throw InputError("it holds no solutions; write it with --keep all");
        }
        std::vector<std::string> names;
        std::ranges::transform(problem_->parameters, std::back_inserter(names), &Parameter::name);
        require_names("parameters", names, "parameters");
        const at::Tensor errors = read_tensor(file_->getDataSet("error_estimate")).flatten();
        return {{}, parameters(errors.size(0)), solutions(errors.size(0)), errors};
    }

private:
    [[nodiscard]] bool has(const std::string& name) const { return file_->exist(name); }

    void require_names(const std::string& group, const std::vector<std::string>& wanted,
                       const char* what) const {
        if (!has(group)) {
            return;
        }
        if (const std::vector<std::string> found = file_->getGroup(group).listObjectNames();
            !std::ranges::is_permutation(found, wanted)) {
            throw InputError(
                fmt::format("it is of another problem: its {} are [{}], and the config's [{}]",
                            what, join(found), join(wanted)));
        }
    }

    /// A dataset with so many numbers for each case.
    [[nodiscard]] at::Tensor rows(const std::string& name, std::int64_t cases,
                                  std::int64_t numbers) const {
        const at::Tensor all = has(name) ? read_tensor(file_->getDataSet(name)) : at::Tensor();
        if (!all.defined() || all.dim() == 0 || all.size(0) != cases ||
            all.numel() != cases * numbers) {
            throw InputError(fmt::format(
                "it is of another problem or spline space: the dataset /{} {}", name,
                all.defined()
                    ? fmt::format("does not have {} for each case", counted(numbers, "number"))
                    : "is missing"));
        }
        return all;
    }

    void require_basis(const std::string& group, const TensorBasis& basis,
                       const std::string& what) const {
        for (int axis = 0; axis < count(basis); ++axis) {
            const std::string name = fmt::format("{}/knots_{}", group, axis);
            const at::Tensor knots = has(name) ? read_tensor(file_->getDataSet(name)).flatten()
                                               : at::zeros({0}, at::kDouble);
            const at::Tensor wanted = to_tensor(basis[axis].knots(), {-1}, at::kDouble);
            if (knots.size(0) != wanted.size(0) ||
                !all_of((knots - wanted).abs() <= knot_tolerance)) {
                throw InputError(fmt::format(
                    "it is of another spline space: {} has {} along axis {}, and the config gives "
                    "it {}. Solve again with "
                    "the config's space, and with --sample, which fits the knots to the whole "
                    "family",
                    what, counted(knots.size(0), "knot"), axis,
                    knots.size(0) == wanted.size(0) ? "others" : std::to_string(wanted.size(0))));
            }
        }
    }

    [[nodiscard]] at::Tensor parameters(std::int64_t cases) const {
        std::vector<at::Tensor> columns = {at::zeros({cases, 0}, at::kDouble)};
        for (const Parameter& parameter : problem_->parameters) {
            columns.push_back(rows("parameters/" + parameter.name, cases, 1).view({cases, 1}));
        }
        for (const Parameter& parameter : problem_->parameters) {
            for (int patch = 0; patch < count(problem_->function_bases) && parameter.function;
                 ++patch) {
                const std::string group = function_group(parameter, patch);
                require_basis(group, problem_->function_bases[patch], parameter.name);
                columns.push_back(
                    rows(group + "/coefficients", cases, size_of(problem_->function_bases[patch]))
                        .view({cases, -1}));
            }
        }
        return at::cat(columns, 1);
    }

    [[nodiscard]] at::Tensor solutions(std::int64_t cases) const {
        const Space& space = discretisation_->space();
        if (has(field_group(problem_->fields.front(), space.patches()))) {
            throw InputError(
                fmt::format("it is of another geometry: it has more patches than the config's {}",
                            space.patches()));
        }
        at::Tensor all;
        for (int field = 0; field < count(problem_->fields); ++field) {
            const Field& own = problem_->fields[field];
            for (int patch = 0; patch < space.patches(); ++patch) {
                const std::string group = field_group(own, patch);
                require_basis(group, space.basis(patch, field),
                              space.patches() == 1
                                  ? own.name
                                  : fmt::format("{} on patch {}", own.name, patch));
                const std::int64_t size = size_of(space.basis(patch, field)) * own.components;
                const at::Tensor values =
                    rows(group + "/coefficients", cases, size).view({cases, -1, own.components});
                all = all.defined() ? all : at::zeros({cases, space.size()}, at::kDouble);
                all.narrow(1, space.offset(patch, field), size).copy_(values.mT().flatten(1));
            }
        }
        return all;
    }

    const HighFive::File* file_;
    const Discretisation* discretisation_;
    const Problem* problem_;
};

/// Drops the cases that cannot serve, and says so.
void keep_usable(KnownCases& cases, const Parameters& family) {
    at::Tensor is_inside = cases.parameters.isfinite().all(1);
    for (int i = 0; i < count(family); ++i) {
        const at::Tensor values = cases.parameters.select(1, i);
        is_inside &=
            family[i].function ? is_inside : (values >= family[i].low) & (values <= family[i].high);
    }
    const at::Tensor is_solved =
        (cases.errors >= 0) & (cases.errors < max_data_error) & cases.solutions.isfinite().all(1);
    const at::Tensor rows = (is_inside & is_solved).nonzero().flatten();
    const std::int64_t all = cases.errors.size(0);
    const std::int64_t outside = all - is_inside.sum().item<std::int64_t>();
    const std::string faults = fmt::format(
        "of its {}, {} lie outside the ranges, and {} more have no small error estimate",
        counted(all, "case"), outside, all - outside - rows.size(0));
    if (rows.size(0) == 0) {
        throw InputError(faults);
    }
    if (rows.size(0) < all) {
        spdlog::warn("{}: {}; these are left out", cases.origin, faults);
        for (at::Tensor* table : {&cases.parameters, &cases.solutions, &cases.errors}) {
            *table = table->index_select(0, rows);
        }
    }
}

} // namespace

std::vector<KnownCases> read_training_data(const Config& config,
                                           const Discretisation& discretisation) {
    const Parameters& family = discretisation.problem().parameters;
    std::vector<KnownCases> all;
    for (const std::string& name : config.training.data) {
        at_place("training.data", [&] {
            if (shapes_of(family) != nullptr) {
                throw InputError("a family of files trains on variants of its shapes, and takes no "
                                 "solved cases");
            }
            // A name from the command line is more likely to be relative to where that was typed.
            std::error_code ignored;
            const fs::path beside = config.source.folder / name;
            const fs::path path =
                !exists(beside, ignored) && fs::exists(name, ignored) ? fs::path(name) : beside;
            KnownCases& cases = all.emplace_back();
            read_hdf5(path, results_format_version, [&](const HighFive::File& file) {
                cases = DataFile(file, discretisation).read();
                cases.origin = "training.data: " + path.string();
                keep_usable(cases, family);
            });
            spdlog::info("data      {} from {}", counted(cases.errors.size(0), "solved case"),
                         name);
        });
    }
    return all;
}

} // namespace iganet
