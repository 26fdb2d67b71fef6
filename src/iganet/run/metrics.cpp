#include "iganet/run/metrics.h"

#include <fmt/format.h>

#include "iganet/base/files.h"
#include "iganet/base/text.h"

namespace iganet {

Metrics::Metrics(std::filesystem::path path, std::int64_t step) : path_(std::move(path)) {
    std::string kept = "step,seconds,loss,validation_mean_error,validation_max_error\n";
    const std::string before = step > 0 && exists(path_) ? read_text(path_) : "";
    std::vector<std::string_view> lines = split(before, '\n');
    lines.pop_back(); // It is empty, or was cut short.
    for (const std::string_view line : lines) {
        if (const auto row = parse_number(split(line, ',')[0]);
            row && *row <= static_cast<double>(step)) {
            kept.append(line).append("\n");
            last_step_ = static_cast<std::int64_t>(*row);
        }
    }
    write_file(path_, kept);
    stream_.open(path_, std::ios::app);
}

void Metrics::add(const Trainer& trainer, const Validation& validation) {
    if (trainer.step() <= last_step_) {
        return;
    }
    last_step_ = trainer.step();
    stream_ << fmt::format("{},{:.3f},{:.6e},{:.6e},{:.6e}\n", trainer.step(), trainer.seconds(),
                           trainer.loss(), validation.mean, validation.max)
            << std::flush;
    if (!stream_) {
        cannot_write(path_, std::generic_category().message(errno));
    }
}

void Metrics::secure() const {
    try {
        flush_to_disk(path_);
    } catch (const std::system_error& error) {
        // The file may have been moved while the run went on, which does the run no harm.
        if (error.code() != std::errc::no_such_file_or_directory) {
            cannot_write(path_, error.code().message());
        }
    }
}

} // namespace iganet
