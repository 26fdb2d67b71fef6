#include "iganet/api/isolation.h"

#include <array>
#include <future>

#include <ATen/Parallel.h>
#include <c10/core/StreamGuard.h>
#include <hdf5.h>

#include "iganet/api/log.h"
#include "iganet/backend/out_of_memory.h"
#include "iganet/base/error.h"
#include "iganet/base/resources.h"

namespace iganet::api {
namespace {

/// LibTorch's count is also that of a host which uses LibTorch.
class ThreadCountGuard {
public:
    explicit ThreadCountGuard(int threads) {
        if (threads > 0 && threads != at::get_num_threads()) {
            before_ = at::get_num_threads();
            at::set_num_threads(threads);
        }
    }
    ThreadCountGuard(const ThreadCountGuard&) = delete;
    ThreadCountGuard& operator=(const ThreadCountGuard&) = delete;
    ~ThreadCountGuard() {
        if (before_ > 0) {
            at::set_num_threads(before_);
        }
    }

private:
    int before_ = 0;
};

/// Opening a file switches off HDF5's plug-ins for the process, and its reports for the thread.
class Hdf5StateGuard {
public:
    Hdf5StateGuard() {
        H5Eget_auto2(H5E_DEFAULT, &report_, &report_data_);
        const std::scoped_lock lock(counting);
        if (borrowers++ == 0) {
            H5PLget_loading_state(&plugins);
        }
    }
    Hdf5StateGuard(const Hdf5StateGuard&) = delete;
    Hdf5StateGuard& operator=(const Hdf5StateGuard&) = delete;
    ~Hdf5StateGuard() {
        H5Eset_auto2(H5E_DEFAULT, report_, report_data_);
        const std::scoped_lock lock(counting);
        if (--borrowers == 0) {
            H5PLset_loading_state(plugins);
        }
    }

private:
    static inline std::mutex counting;
    static inline int borrowers = 0;
    static inline unsigned plugins = 0;
    H5E_auto2_t report_ = nullptr;
    void* report_data_ = nullptr;
};

/// Work on a GPU shares a stream, and the switches of LibTorch's products.
std::unique_lock<std::recursive_mutex> lock_if_shared(const ExecutionContext& context, Uses uses) {
    static std::recursive_mutex turn;
    hbool_t is_safe = true;
    if (uses == Uses::hdf5) {
        H5is_library_threadsafe(&is_safe);
    }
    return is_safe && (!context.backend || context.backend->device().is_cpu())
               ? std::unique_lock<std::recursive_mutex>()
               : std::unique_lock(turn);
}

} // namespace

ExecutionContext ExecutionContext::open(const v1::Options& options) {
    ExecutionContext context{.verbose = options.verbose};
    call_isolated(context, Uses::memory, [&] {
        if (options.threads < 0 || options.threads > 4096) {
            throw InputError("threads: this must be from 1 to 4096, or 0 for all cores");
        }
        // A GPU's back end chooses the device and the stream of the thread that opens it.
        std::async(std::launch::async, [&] {
            context.backend = open_backend(options.device);
            if (const at::Device& device = context.backend->device(); !device.is_cpu()) {
                context.stream = c10::impl::VirtualGuardImpl(device.type()).getStream(device);
            }
        }).get();
        context.threads = options.threads > 0 ? options.threads : usable_cores();
    });
    return context;
}

std::vector<std::string> call_isolated(const ExecutionContext& context, Uses uses,
                                       const std::function<void()>& work) {
    const auto turn = lock_if_shared(context, uses);
    LogCapture capture(context.verbose);
    try {
        const ThreadCountGuard threads(context.threads);
        const c10::OptionalStreamGuard stream(context.stream);
        std::optional<Hdf5StateGuard> hdf5;
        if (uses == Uses::hdf5) {
            hdf5.emplace();
        }
        work();
    } catch (const InputError& error) {
        throw v1::InputError(error.what());
    } catch (const std::exception& error) {
        if (is_out_of_memory(error)) {
            throw v1::RunError("out of memory; use fewer cases, elements or threads");
        }
        const auto* of_libtorch = dynamic_cast<const c10::Error*>(&error);
        throw v1::RunError(of_libtorch != nullptr ? of_libtorch->what_without_backtrace()
                                                  : error.what());
    }
    return capture.warnings();
}

bool StopRequest::operator()() {
    try {
        return thrown_ || (ask_ && ask_());
    } catch (...) {
        thrown_ = std::current_exception();
        return true;
    }
}

void StopRequest::rethrow() const {
    if (thrown_) {
        std::rethrow_exception(thrown_);
    }
}

} // namespace iganet::api
