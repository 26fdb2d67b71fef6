#include "iganet/query/journal.h"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "iganet/base/error.h"
#include "iganet/base/text.h"
#include "iganet/operator/discretisation.h"

namespace iganet {
namespace {

using Record = nlohmann::json;

/// A sweep that ends sooner leaves no trace.
constexpr double unjournaled_seconds = 0.25;
/// Rows that come at more bytes a second are made again about as quickly as they are read.
constexpr double max_journal_rate = 5e7;

std::uint64_t hash_of_text(std::string_view text) { return std::hash<std::string_view>()(text); }

/// A line with its size and its hash, and then CBOR. Returns false unless it is whole.
bool read_record(std::istream& stream, const std::filesystem::path& path, Record& record) {
    std::uintmax_t size = 0;
    std::uint64_t hash = 0;
    std::error_code ignored;
    if (!(stream >> size >> hash) || stream.get() != '\n' ||
        size > std::filesystem::file_size(path, ignored)) {
        return false;
    }
    std::string text(size, 0);
    if (!stream.read(text.data(), std::ssize(text)) || hash_of_text(text) != hash) {
        return false;
    }
    record = Record::from_cbor(text, true, false);
    return record.is_object();
}

} // namespace

std::uint64_t hash_of(const at::Tensor& tensor) {
    const at::Tensor host = tensor.cpu().contiguous();
    return hash_of_text({static_cast<const char*>(host.const_data_ptr()), host.nbytes()});
}

Journal::Journal(std::filesystem::path path, std::string_view identity, const Cases& cases,
                 bool resume)
    : path_(std::move(path)), identity_(hash_of_text(identity)) {
    std::ifstream stream(path_, std::ios::binary);
    if (!stream) {
        return;
    }
    std::streamoff end = 0;
    std::int64_t kept = 0;
    for (Record record; read_record(stream, path_, record); end = stream.tellg()) {
        const auto first = record.value<std::int64_t>("first", -1);
        const auto chunk = record.value<std::int64_t>("chunk", 0);
        if (record.value("identity", ~identity_) != identity_ || first < 0 ||
            first >= cases.size() || chunk < 1 ||
            record["parameters"] != hash_of(to_tensor(cases.slice(first, chunk), at::kCPU))) {
            if (resume) {
                throw InputError(
                    fmt::format("{} is left from a sweep with another model, other cases or other "
                                "options; undo that, or start afresh without --resume",
                                path_.string()));
            }
            break;
        }
        chunk_ = chunk;
        places_[first] = end;
        kept += std::min(chunk, cases.size() - first);
    }
    std::error_code fault;
    std::filesystem::resize_file(path_, end, fault);
    is_broken_ = static_cast<bool>(fault);
    if (kept > 0) {
        spdlog::info("going on from {}, which has {} of the {}", path_.string(), kept,
                     counted(cases.size(), "case"));
    }
}

State Journal::read(std::int64_t first) const {
    std::ifstream stream(path_, std::ios::binary);
    stream.seekg(places_.at(first));
    Record record;
    if (!read_record(stream, path_, record)) {
        throw RunError(fmt::format("{} has changed while it was in use", path_.string()));
    }
    State rows;
    for (const auto& [name, entry] : record.at("rows").items()) {
        const at::Tensor tensor = rows[name] =
            at::empty(entry.at("shape").get<std::vector<std::int64_t>>(),
                      entry.at("type").get<at::ScalarType>());
        const auto bytes = std::as_bytes(std::span(entry.at("bytes").get_binary()));
        std::ranges::copy(bytes.first(std::min(bytes.size(), tensor.nbytes())),
                          bytes_of(tensor).begin());
    }
    return rows;
}

void Journal::note(std::int64_t first, std::int64_t chunk, const at::Tensor& parameters,
                   const State& rows, double seconds) {
    double bytes = 0;
    for (const auto& entry : rows) {
        bytes += static_cast<double>(entry.second.nbytes());
    }
    if (is_broken_ || since_start_.seconds() < unjournaled_seconds ||
        bytes > seconds * max_journal_rate) {
        return;
    }
    Record record = {{"identity", identity_},
                     {"first", first},
                     {"chunk", chunk},
                     {"parameters", hash_of(parameters)}};
    for (const auto& [name, tensor] : rows) {
        const at::Tensor host = tensor.cpu().contiguous();
        const auto* start = static_cast<const std::uint8_t*>(host.const_data_ptr());
        record["rows"][name] = {{"shape", host.sizes().vec()},
                                {"type", host.scalar_type()},
                                {"bytes", Record::binary({start, start + host.nbytes()})}};
    }
    std::string text;
    Record::to_cbor(record, text);
    if (!stream_.is_open()) {
        stream_.open(path_, std::ios::binary | std::ios::app);
    }
    stream_ << text.size() << ' ' << hash_of_text(text) << '\n' << text << std::flush;
    if (!stream_) {
        spdlog::warn("{} cannot be written, so this sweep could not be resumed", path_.string());
        is_broken_ = true;
    }
}

void Journal::remove() {
    stream_.close();
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
}

} // namespace iganet
