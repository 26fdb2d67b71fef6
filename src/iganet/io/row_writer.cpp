#include "iganet/io/row_writer.h"

#include <system_error>

#include <fmt/format.h>

namespace iganet {
namespace {

/// Says what the file needs, where a std::system_error has only a code to give.
class LackOfSpace final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "space"; }
    [[nodiscard]] std::string message(int megabytes) const override {
        return fmt::format("{}: the file needs over {}", std::generic_category().message(ENOSPC),
                           format_bytes(1e6 * megabytes));
    }
};

double free_bytes_at(const std::filesystem::path& file) {
    std::error_code unknown;
    const std::filesystem::space_info space = std::filesystem::space(file, unknown);
    // Some network file systems report no size at all.
    return unknown || space.capacity == 0 ? HUGE_VAL : static_cast<double>(space.available);
}

} // namespace

RowWriter::RowWriter(HighFive::File& file)
    : file_(&file), free_bytes_(free_bytes_at(file.getName())) {}

RowWriter::~RowWriter() {
    for (const auto& unfinished : datasets_) {
        leave_open(unfinished.second.first);
    }
}

void RowWriter::finish() {
    file_->flush();
    datasets_.clear();
}

void RowWriter::append(const std::string& name, const at::Tensor& rows, std::int64_t total) {
    if (!datasets_.contains(name)) {
        bytes_ += static_cast<double>(rows[0].nbytes()) * static_cast<double>(total);
        if (bytes_ > free_bytes_ && bytes_ > 1e6) {
            static const LackOfSpace lack;
            throw std::system_error(static_cast<int>(std::min(bytes_ / 1e6, 2e9)), lack);
        }
        datasets_.try_emplace(name, create_rows(*file_, name, rows, total), 0);
    }
    auto& [dataset, written] = datasets_.at(name);
    write_rows(dataset, written, rows);
    written += rows.size(0);
}

} // namespace iganet
