#pragma once

#include <functional>
#include <mutex>

#include <c10/core/Stream.h>

#include "iganet/backend/backend.h"
#include "iganet/iganet.h"

/// How a call behaves in a process that is not ours: it leaves the host's log, threads and HDF5 as
/// it found them, and throws only the public errors.
namespace iganet::api {

/// Where the work of some Options is done.
struct ExecutionContext {
    std::shared_ptr<const Backend> backend; ///< none for work that needs no device
    std::optional<c10::Stream> stream;      ///< of a GPU
    int threads = 0;
    bool verbose = false;

    static ExecutionContext open(const v1::Options& options);
};

enum class Uses : std::uint8_t { memory, hdf5 };

/// Calls `work`, and returns the warnings that it has logged.
std::vector<std::string> call_isolated(const ExecutionContext& context, Uses uses,
                                       const std::function<void()>& work);

/// Calls the host's should_stop. An exception is a request to stop too, and waits for rethrow().
class StopRequest {
public:
    explicit StopRequest(std::function<bool()> ask) : ask_(std::move(ask)) {}

    bool operator()();
    void rethrow() const;

private:
    std::function<bool()> ask_;
    std::exception_ptr thrown_;
};

} // namespace iganet::api
