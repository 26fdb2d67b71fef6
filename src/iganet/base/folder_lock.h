#pragma once

#include <filesystem>
#include <string>
#include <thread>
#include <vector>

namespace iganet {

/// Keeps other runs out of a folder for as long as this process lives.
///
/// A cluster's file system may have no locks, or locks that other nodes do not see. So the holder
/// also rewrites its file every second, and one that has stopped doing so counts as dead.
class FolderLock {
public:
    /// Makes the folder if need be. Throws an InputError if another run has it, and a RunError if
    /// it cannot be written.
    explicit FolderLock(const std::filesystem::path& folder);
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;
    /// Also removes the folders that it made, if they are still empty.
    ~FolderLock();

    /// Throws a RunError if another run has taken over, as one may while this is suspended.
    void require_held() const;

private:
    void acquire();
    /// Whether the file system has granted a lock; false if it has none.
    bool open_and_lock();
    [[nodiscard]] bool is_taken_over() const;
    /// Returns whether it was written.
    [[nodiscard]] bool beat(long long count) const;
    void release();

    std::filesystem::path folder_;
    std::filesystem::path path_;
    std::vector<std::filesystem::path> made_; ///< the innermost first
    std::string owner_;
    int descriptor_ = -1;
    bool held_ = false;
    std::jthread heart_;
};

} // namespace iganet
