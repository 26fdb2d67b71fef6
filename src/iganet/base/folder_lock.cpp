#include "iganet/base/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <utility>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/files.h"
#include "iganet/base/option_names.h"
#include "iganet/base/stopwatch.h"

namespace iganet {
namespace {

constexpr auto between_beats = std::chrono::seconds(1);
constexpr auto between_looks = std::chrono::milliseconds(50);
constexpr double seconds_until_dead = 6;
/// A process that has been killed takes a moment to let go.
constexpr double seconds_to_let_go = 1;

std::string this_host() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

/// The lines of a lock file. It is opened anew each time, as NFS then asks its server.
struct Holder {
    explicit Holder(const std::filesystem::path& path) {
        std::ifstream file(path);
        file >> host >> process >> beats;
    }

    [[nodiscard]] std::string owner() const { return fmt::format("{}\n{}\n", host, process); }

    std::string host;
    int process = 0;
    long long beats = 0;
};

[[noreturn]] void refuse_folder(const std::filesystem::path& folder, const Holder& holder) {
    throw InputError(fmt::format(
        "{} is in use by another run{}; wait for that to end, or choose another {}",
        folder.string(),
        holder.process > 0 ? fmt::format(" (process {} on {})", holder.process, holder.host) : "",
        option_names().folder));
}

} // namespace

FolderLock::FolderLock(const std::filesystem::path& folder)
    : folder_(folder), path_(folder / "run.lock"),
      owner_(fmt::format("{}\n{}\n", this_host(), getpid())) {
    try {
        for (auto missing = absolute(folder).lexically_normal(); !exists(missing);
             missing = missing.parent_path()) {
            made_.push_back(missing);
        }
        create_directories(folder);
        acquire();
    } catch (const std::system_error& error) {
        release();
        cannot_write(folder, error.code().message());
    } catch (...) {
        release();
        throw;
    }
    heart_ = std::jthread([this](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock waiting(mutex);
        std::condition_variable_any alarm;
        for (long long count = 1;
             !alarm.wait_for(waiting, stop, between_beats, [&] { return stop.stop_requested(); }) &&
             !is_taken_over();
             ++count) {
            static_cast<void>(beat(count)); // A disk that fails is reported when the run saves.
        }
    });
}

FolderLock::~FolderLock() {
    heart_.request_stop();
    heart_.join();
    release();
}

bool FolderLock::open_and_lock() {
    for (const Stopwatch watch;; std::this_thread::sleep_for(between_looks)) {
        descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (descriptor_ < 0) {
            throw std::system_error(errno, std::generic_category());
        }
        const bool granted = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
        if (!granted && errno != EWOULDBLOCK) {
            return false;
        }
        // The run before may have removed the file since it was opened.
        struct stat opened{};
        struct stat named{};
        if (granted && fstat(descriptor_, &opened) == 0 && stat(path_.c_str(), &named) == 0 &&
            opened.st_ino == named.st_ino) {
            return true;
        }
        close(std::exchange(descriptor_, -1));
        if (watch.seconds() > seconds_to_let_go) {
            refuse_folder(folder_, Holder(path_));
        }
    }
}

void FolderLock::acquire() {
    const bool granted = open_and_lock();
    const Holder before(path_);
    const bool is_dead =
        before.process <= 0 || (before.host == this_host() &&
                                (granted || (kill(before.process, 0) != 0 && errno == ESRCH)));
    for (const Stopwatch watch; !is_dead && watch.seconds() < seconds_until_dead;) {
        std::this_thread::sleep_for(between_looks);
        if (const Holder now(path_);
            now.process > 0 && (now.beats != before.beats || now.owner() != before.owner())) {
            refuse_folder(folder_, now);
        }
    }
    held_ = true;
    if (!beat(0)) {
        throw std::system_error(errno, std::generic_category());
    }
}

bool FolderLock::beat(long long count) const {
    // Of one length and in place, so that a full disk does not stop it.
    const std::string text = fmt::format("{:<300}\n", owner_ + std::to_string(count));
    const int file = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    const bool written = file >= 0 && write(file, text.data(), text.size()) == std::ssize(text);
    return file >= 0 && close(file) == 0 && written;
}

bool FolderLock::is_taken_over() const {
    const Holder now(path_);
    return now.process > 0 && now.owner() != owner_;
}

void FolderLock::require_held() const {
    if (is_taken_over()) {
        throw RunError(fmt::format("{}: another run has taken this folder over", folder_.string()));
    }
}

void FolderLock::release() {
    if (held_ && !is_taken_over()) {
        unlink(path_.c_str());
    }
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
    for (const std::filesystem::path& folder : made_) {
        rmdir(folder.c_str());
    }
}

} // namespace iganet
