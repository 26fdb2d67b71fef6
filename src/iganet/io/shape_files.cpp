#include "iganet/io/shape_files.h"

#include <glob.h>

#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/text.h"
#include "iganet/geometry/readers.h"
#include "iganet/geometry/topology.h"
#include "iganet/operator/inspector.h"
#include "iganet/physics/symmetries.h"

namespace iganet {
namespace {

/// Files write their knots to some six digits, and so hold a shape no better than this.
constexpr double exact_enough = 2e-6;

/// With the runs of digits padded, so that shape9 comes before shape10.
std::string sort_key(const std::filesystem::path& path) {
    std::string key;
    std::string digits;
    for (const char c : path.string() + '\n') {
        if (c >= '0' && c <= '9') {
            digits += c;
        } else {
            key += digits.empty() ? "" : fmt::format("{:0>20}", digits);
            key += c;
            digits.clear();
        }
    }
    return key;
}

void add_match(const std::filesystem::path& match, std::vector<std::filesystem::path>& files) {
    std::error_code ignored;
    if (!is_directory(match, ignored)) {
        files.push_back(match);
        return;
    }
    for (const auto& entry : std::filesystem::directory_iterator(match, ignored)) {
        const std::string extension = lower_case(entry.path().extension().string());
        if ((extension == ".xml" || extension == ".txt") &&
            !entry.path().filename().string().starts_with('.')) {
            files.push_back(entry.path());
        }
    }
}

void warn_of_other_names(const ShapeFile& first, const ShapeFile& other) {
    for (const auto& [name, sides] : other.geometry.boundaries) {
        const auto known = first.geometry.boundaries.find(name);
        if (known != first.geometry.boundaries.end() &&
            !std::ranges::is_permutation(sides, known->second)) {
            spdlog::warn("{}: its boundary \"{}\" has other sides than that of {}, which is the "
                         "one that holds",
                         other.name, name, first.name);
            return;
        }
    }
}

/// The shapes, and the file that they miss most with how far.
std::pair<Shapes, std::pair<double, std::string>> fitted(const std::vector<ShapeFile>& files,
                                                         const ShapeLayout& layout) {
    Shapes shapes{layout};
    std::pair<double, std::string> worst;
    for (const ShapeFile& file : files) {
        worst = std::max(worst, {shapes.add(file), file.name});
    }
    return {std::move(shapes), worst};
}

Shapes gathered(const std::vector<ShapeFile>& files, const Shapes* family) {
    ShapeLayout layout = ShapeLayout::holding(files);
    if (family != nullptr) {
        if (auto [shapes, worst] = fitted(files, family->layout); worst.first < exact_enough) {
            return std::move(shapes);
        }
        layout.dimension = family->layout.dimension;
    }
    auto [shapes, worst] = fitted(files, layout);
    if (worst.first > 10 * exact_enough) {
        spdlog::warn("the files have too many different knots to hold them all, so they are "
                     "interpolated on even "
                     "ones; that moves {} by {:.1e} of its size, and the others by less",
                     worst.second, worst.first);
    }
    return std::move(shapes);
}

} // namespace

std::vector<std::filesystem::path> matching_files(const std::filesystem::path& folder,
                                                  const std::string& pattern) {
    std::vector<std::filesystem::path> files;
    if (std::error_code ignored; exists(folder / pattern, ignored)) {
        add_match(folder / pattern, files);
    } else {
        std::string literal = folder.string();
        for (const std::string special : {"\\", "*", "?", "["}) {
            literal = replace_all(literal, special, fmt::format("\\{}", special));
        }
        glob_t found{};
        const std::filesystem::path whole =
            std::filesystem::path(literal) / replace_all(pattern, "\\", "/");
        if (glob(whole.c_str(), 0, nullptr, &found) == 0) {
            for (const char* match : std::span(found.gl_pathv, found.gl_pathc)) {
                add_match(match, files);
            }
        }
        globfree(&found);
    }
    if (files.empty()) {
        throw InputError(fmt::format("{}: no file matches", (folder / pattern).string()));
    }
    std::ranges::sort(files, {}, sort_key);
    return files;
}

void set_shape_files(ConfigText& text, const std::vector<std::filesystem::path>& files) {
    std::vector<ShapeFile> shapes;
    for (const std::filesystem::path& path : files) {
        const std::string content = read_text(path);
        shapes.push_back(
            {path.string(), at_place(path.string(), [&] { return read_geometry(content); })});
        if (!text.shapes && shapes.size() == 1) {
            text.geometry_file = content;
        }
    }
    const ShapeFile first =
        text.shapes ? ShapeFile{"the family", read_geometry(text.geometry_file)} : shapes.front();
    require_same_topology(first, shapes);
    for (const ShapeFile& shape : shapes) {
        warn_of_other_names(first, shape);
    }
    text.shapes = std::make_shared<const Shapes>(gathered(shapes, text.shapes.get()));
}

void skip_folded_shapes(Config& config, const std::shared_ptr<const Backend>& backend) {
    if (!config.text.shapes) {
        return;
    }
    const Shapes& shapes = *config.text.shapes;
    Parameters& parameters = config.problem.parameters;
    const Inspector inspector(Discretisation(config.problem, backend));
    CaseTable one = survey_cases(parameters, 1);
    std::vector<int> kept;
    std::vector<std::string> slivers;
    for (int shape = 0; shape < shapes.size(); ++shape) {
        set_shape(parameters, shape, one.values);
        try {
            if (!inspector.inspect_geometry(one).sliver.empty()) {
                slivers.push_back(shapes.names[shape]);
            }
            kept.push_back(shape);
        } catch (const InputError& error) {
            if (shapes.size() == 1) {
                throw;
            }
            const std::string_view message = error.what();
            spdlog::warn("skipping {}: {}", shapes.names[shape],
                         message.substr(0, message.rfind(", for ")));
        }
    }
    if (kept.empty()) {
        throw InputError("geometry: every file is folded");
    }
    // A folded shape may run into itself, so this waits for a sound one.
    set_shape(parameters, kept.front(), one.values);
    at_place(shapes.names[kept.front()], [&] {
        const Geometry& geometry = config.problem.geometry;
        for (const std::string& warning :
             require_tight(geometry, Outlines(geometry, one.values), one.values)) {
            spdlog::warn("{}: {}", shapes.names[kept.front()], warning);
        }
    });
    if (!slivers.empty()) {
        spdlog::warn("a sliver is folded in {}, too small to matter elsewhere: {}",
                     counted(count(slivers), "file"), join(slivers));
    }
    config.text.shapes = std::make_shared<const Shapes>(shapes.only(kept));
    parameters.back().shapes = std::make_shared<const ShapeDraws>(config.text.shapes);
    augment_shapes(config.problem);
}

} // namespace iganet
