#include "iganet/api/log.h"

#include <utility>

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

namespace iganet::api {
namespace {

thread_local LogCapture* active_capture = nullptr;

class CaptureSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
protected:
    void sink_it_(const spdlog::details::log_msg& message) override {
        if (active_capture != nullptr) {
            active_capture->hear({message.payload.begin(), message.payload.end()},
                                 message.level >= spdlog::level::warn);
        }
    }

    void flush_() override {}
};

} // namespace

LogCapture::LogCapture(bool verbose)
    : verbose_(verbose), outer_(std::exchange(active_capture, this)) {}

LogCapture::~LogCapture() { active_capture = outer_; }

void LogCapture::hear(const std::string& line, bool is_warning) {
    if (is_warning) {
        warnings_.push_back(line);
    }
    if (verbose_) {
        std::fprintf(stderr, "%s%s\n", is_warning ? "warning: " : "", line.c_str());
    }
}

// spdlog has one default logger for the whole process. The linker puts these two in the place of
// spdlog::default_logger_raw() and spdlog::should_log(), within this library only.
spdlog::logger* own_logger() asm("__wrap__ZN6spdlog18default_logger_rawEv");
bool is_heard(spdlog::level::level_enum level) asm(
    "__wrap__ZN6spdlog10should_logENS_5level10level_enumE");

spdlog::logger* own_logger() {
    // Never destroyed, since the host may still call while it exits.
    static auto* const logger = [] {
        auto* made = new spdlog::logger("iganet", std::make_shared<CaptureSink>());
        made->set_level(spdlog::level::debug);
        return made;
    }();
    return logger;
}

bool is_heard(spdlog::level::level_enum level) {
    return active_capture != nullptr &&
           level >= (active_capture->is_verbose() ? spdlog::level::debug : spdlog::level::warn);
}

} // namespace iganet::api
