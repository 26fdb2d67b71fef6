#include "iganet/report/report.h"

#include "iganet/base/files.h"
#include "iganet/report/page.h"
#include "iganet/report/sections.h"

namespace iganet {
namespace {

/// Of a very long run, an even choice of rows that ends with the last.
Json metrics_section(const std::vector<std::vector<double>>& columns) {
    constexpr std::array names = {"step", "seconds", "loss", "mean", "worst"};
    Packer packer;
    Json section;
    for (int i = 0; i < count(names); ++i) {
        const std::vector<double>& column = columns.at(i);
        const int stride = 1 + count(column) / 2000;
        std::vector<double> kept;
        for (int row = std::max(0, count(column) - 1) % stride; row < count(column);
             row += stride) {
            kept.push_back(column[row]);
        }
        section[names.at(i)] = packer.array(kept);
    }
    return section;
}

} // namespace

std::string inert_json(const Json& data) {
    const std::string plain = data.dump(-1, ' ', false, Json::error_handler_t::replace);
    std::string text;
    std::size_t done = 0;
    for (std::size_t next = plain.find('<'); next != std::string::npos;
         next = plain.find('<', done)) {
        text.append(plain, done, next - done).append("\\u003c");
        done = next + 1;
    }
    return text.append(plain, done);
}

void write_report(const std::filesystem::path& folder, const std::string& title,
                  const ConfigSource& config, const Model& model) {
    const Discretisation& discretisation = model.discretisation();
    const RunFiles run(folder);
    Json data = {
        {"title", title},
        {"version", IGANET_VERSION},
        {"summary", run.summary},
        {"problem", problem_section(model, *config.json)},
        {"metrics", metrics_section(run.metrics)},
        {"validation", validation_section(discretisation.problem().parameters, run.validation)},
        {"pictures", pictures_section(discretisation, run.validation)}};
    data["summary"].erase("validation_files");
    Json sliders = sliders_section(model, data["pictures"]);
    data["sliders"] = std::move(sliders);
    write_file(folder / "report.html", report_page(inert_json(data)));
}

} // namespace iganet
