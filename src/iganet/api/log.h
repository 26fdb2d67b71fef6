#pragma once

#include <string>
#include <vector>

namespace iganet::api {

/// While it lives, it hears what the library logs on this thread. The host's own spdlog never does.
class LogCapture {
public:
    /// If `verbose`, all lines go to standard error as well.
    explicit LogCapture(bool verbose);
    LogCapture(const LogCapture&) = delete;
    LogCapture& operator=(const LogCapture&) = delete;
    ~LogCapture();

    [[nodiscard]] bool is_verbose() const { return verbose_; }
    [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
    void hear(const std::string& line, bool is_warning);

private:
    bool verbose_;
    std::vector<std::string> warnings_;
    LogCapture* outer_; ///< that of a call whose callback has made this one
};

} // namespace iganet::api
