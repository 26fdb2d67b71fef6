#include "iganet/results/outputs.h"

#include <system_error>

#include <fmt/format.h>
#include <highfive/H5Exception.hpp>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/inputs.h"
#include "iganet/base/text.h"
#include "iganet/io/checkpoint.h"
#include "iganet/plot/drawing.h"
#include "iganet/results/formats.h"

namespace iganet {
namespace {

namespace fs = std::filesystem;

void write_h5(const fs::path& path, const OutputContext& context, const Produce& produce) {
    const Produce as_asked = [&](const PostProcessor::Append& append) {
        produce([&](const at::Tensor& parameters, State rows) {
            std::erase_if(rows, [&](const auto& entry) {
                return entry.first == "coefficients" ||
                       (entry.first.starts_with("grid/") && context.contents.grid == 0);
            });
            append(parameters, rows);
        });
    };
    PostProcessor(context.discretisation, context.contents)
        .write(path, context.cases, context.extremes, as_asked, *context.findings);
}

using Writer = void (*)(const fs::path&, const OutputContext&, const Produce&);

Writer writer_of(const fs::path& path) {
    static const std::map<std::string, Writer> writers = {
        {".h5", write_h5},   {".hdf5", write_h5}, {".vtkhdf", write_vtkhdf},
        {".csv", write_csv}, {".png", write_png}, {".xml", write_xml}};
    const auto found = writers.find(lower_case(path.extension().string()));
    if (found == writers.end()) {
        throw InputError("unknown format; the name must end in .h5, .vtkhdf (for ParaView), .csv, "
                         ".png or .xml (for G+Smo)");
    }
    return found->second;
}

void check_format(const fs::path& path, Keep keep) {
    const Writer writer = writer_of(path);
    if (writer == write_png) {
        require_drawing();
    }
    if (writer == write_xml && keep != Keep::all) {
        throw InputError("this format holds splines, so it needs --keep all");
    }
    if (is_input(path)) {
        throw InputError("this is also an input, and would be lost; choose another name");
    }
    if (path.filename() == "metrics.csv" && is_checkpoint(path.parent_path() / "checkpoint.h5")) {
        throw InputError("this is the log of a run, and would be lost; choose another name");
    }
    if (is_checkpoint(path)) {
        throw InputError("this is a checkpoint, and would be lost; choose another name");
    }
}

/// The error of one file passes through the writers of the others, which would take it for theirs.
PostProcessor::Append naming(const fs::path& path, const PostProcessor::Append& append) {
    return [&](const at::Tensor& parameters, const State& rows) {
        try {
            errno = 0;
            append(parameters, rows);
        } catch (const std::system_error& error) {
            cannot_write(path, error.code().message());
        } catch (const HighFive::Exception&) {
            cannot_write(path, std::generic_category().message(errno != 0 ? errno : EIO));
        }
    };
}

} // namespace

void check_output_files(const std::vector<fs::path>& paths, const Problem& problem, Keep keep,
                        const View& view) {
    check_view(problem, view);
    std::set<fs::path> seen;
    for (const fs::path& path : paths) {
        at_place("--output " + path.string(), [&] {
            check_format(path, keep);
            std::error_code unreachable;
            const fs::path real = fs::weakly_canonical(fs::absolute(path), unreachable);
            if (!unreachable && !seen.insert(real).second) {
                throw InputError("this file is named twice");
            }
        });
    }
    if ((!view.field.empty() || view.time || !view.title.empty()) &&
        std::ranges::count(paths, &write_png, writer_of) == 0) {
        throw InputError("--field, --time and --title are for a picture; add --output FILE.png");
    }
    std::ranges::for_each(paths, require_writable);
    std::ranges::for_each(paths, remove_orphans_of);
}

Contents contents_for(const std::vector<fs::path>& paths, const Problem& problem, Contents asked) {
    const bool is_sampled = std::ranges::any_of(paths, [](const fs::path& path) {
        return writer_of(path) == write_png || writer_of(path) == write_vtkhdf;
    });
    // Explicit steps are more accurate than the spline through them.
    if (is_sampled && problem.is_ode() && asked.grid == 0) {
        asked.grid = 1001;
    }
    asked.coefficients = is_sampled && !problem.is_ode();
    if (!problem.is_ode() &&
        std::ranges::count(paths, &write_csv, writer_of) == std::ssize(paths)) {
        asked.keep = Keep::quantities;
    }
    return asked;
}

void write_outputs(std::span<const fs::path> paths, const OutputContext& context,
                   const Produce& produce) {
    if (paths.empty()) {
        produce([](const at::Tensor&, const State&) {});
        return;
    }
    writer_of(paths.front())(paths.front(), context, [&](const PostProcessor::Append& first) {
        write_outputs(paths.subspan(1), context, [&](const PostProcessor::Append& others) {
            produce([&](const at::Tensor& parameters, const State& rows) {
                naming(paths.front(), first)(parameters, rows);
                others(parameters, rows);
            });
        });
    });
}

} // namespace iganet
