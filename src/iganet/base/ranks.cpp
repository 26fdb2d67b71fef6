#include "iganet/base/ranks.h"

#include <algorithm>
#include <climits>
#include <thread>
#include <vector>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/launcher.h"
#include "iganet/base/stopwatch.h"

#ifdef IGANET_WITH_MPI
#include <mpi.h>
/// A call that one rank alone has no need of.
#define IGANET_AMONG_RANKS(call)                                                                   \
    if (size_ > 1) {                                                                               \
        (call);                                                                                    \
    }
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define IGANET_AMONG_RANKS(call)
#endif

namespace iganet {
namespace {

/// MPI counts in int.
template <class Item, class Call> void in_pieces(std::span<Item> items, const Call& call) {
    constexpr std::size_t most = 1U << 27U;
    for (std::size_t first = 0; first < items.size(); first += most) {
        call(items.data() + first, static_cast<int>(std::min(most, items.size() - first)));
    }
}

#ifdef IGANET_WITH_MPI
/// How long a rank that has failed waits for the others to fail too, or to finish.
constexpr double seconds_of_patience = 2;

MPI_Comm this_node = MPI_COMM_NULL;
/// Apart from all others, since a rank may come here while the rest wait for it elsewhere.
MPI_Comm way_out = MPI_COMM_NULL;

template <class Real> MPI_Datatype type_for() {
    return std::is_same_v<Real, float> ? MPI_FLOAT : MPI_DOUBLE;
}
#endif

} // namespace

Ranks Ranks::launched() {
    const int tasks = launched_tasks();
    Ranks ranks;
    if (tasks == 1) {
        return ranks;
    }
    constexpr const char* apart = "set IGANET_MPI=off if each is meant to work on its own";
#ifdef IGANET_WITH_MPI
    if (way_out == MPI_COMM_NULL) {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_dup(MPI_COMM_WORLD, &way_out);
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &this_node);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks.rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks.size_);
    MPI_Comm_rank(this_node, &ranks.rank_on_node_);
    if (ranks.size_ == 1) {
        throw InputError(
            fmt::format("{} tasks were started, but MPI sees one rank in each; use srun --mpi=pmix "
                        "or the mpirun of the MPI that iganet was built with, or {}",
                        tasks, apart));
    }
    return ranks;
#else
    throw InputError(fmt::format("{} tasks were started, but this build has no MPI; build it with "
                                 "-DIGANET_MPI=ON and use srun --mpi=pmix or mpirun, or {}",
                                 tasks, apart));
#endif
}

int Ranks::leave(int status, const std::function<void(const std::string&)>& failure) {
#ifdef IGANET_WITH_MPI
    if (way_out != MPI_COMM_NULL) {
        int rank = 0;
        MPI_Comm_rank(way_out, &rank);
        constexpr int statuses = 256;
        const int own = failure ? rank * statuses + status : INT_MAX;
        int first = INT_MAX;
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallreduce(&own, &first, 1, MPI_INT, MPI_MIN, way_out, &request);
        const Stopwatch watch;
        for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
            if (failure && watch.seconds() > seconds_of_patience) {
                failure(fmt::format("rank {}: ", rank));
                MPI_Abort(MPI_COMM_WORLD, status);
            }
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        if (failure && first == own) {
            failure(rank == 0 ? "" : fmt::format("rank {}: ", rank));
        }
        // A launcher kills the rest once one has ended, so all must have been said by then.
        std::fflush(nullptr);
        MPI_Barrier(way_out);
        MPI_Finalize();
        return first == INT_MAX ? status : first % statuses;
    }
#endif
    if (failure) {
        failure("");
    }
    return status;
}

int Ranks::alike_on_node(std::uint64_t key) const {
    std::vector<std::uint64_t> keys(size_, ~key);
    keys[0] = key;
    IGANET_AMONG_RANKS(
        MPI_Allgather(&key, 1, MPI_UINT64_T, keys.data(), 1, MPI_UINT64_T, this_node))
    return static_cast<int>(std::ranges::count(keys, key));
}

void Ranks::together(const std::function<void()>& work) const {
    if (size_ == 1) {
        work();
        return;
    }
    struct {
        bool is_input = false;
        std::size_t length = 0;
    } fault;
    std::string message;
    double earliest = -size_;
    try {
        work();
    } catch (const std::exception& error) {
        message = error.what();
        fault = {dynamic_cast<const InputError*>(&error) != nullptr, message.size()};
        earliest = -rank_;
    }
    maximum({&earliest, 1});
    const auto culprit = static_cast<int>(-earliest);
    if (culprit == size_) {
        return;
    }
    broadcast(std::as_writable_bytes(std::span(&fault, 1)), culprit);
    message.resize(fault.length);
    broadcast(std::as_writable_bytes(std::span(message)), culprit);
    if (fault.is_input) {
        throw InputError(message);
    }
    throw RunError(message);
}

void Ranks::on_first(const std::function<void()>& work) const {
    together([&] {
        if (is_first()) {
            work();
        }
    });
}

void Ranks::broadcast(std::span<std::byte> bytes, int from) const {
    in_pieces(bytes, [&](std::byte* piece, int size) {
        IGANET_AMONG_RANKS(MPI_Bcast(piece, size, MPI_BYTE, from, MPI_COMM_WORLD))
    });
}

void Ranks::maximum(std::span<double> values) const {
    in_pieces(values, [&](double* piece, int size) {
        IGANET_AMONG_RANKS(
            MPI_Allreduce(MPI_IN_PLACE, piece, size, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD))
    });
}

bool Ranks::any(bool truth) const {
    double number = truth ? 1 : 0;
    maximum({&number, 1});
    return number > 0;
}

template <class Real> void Ranks::sum(std::span<Real> values) const {
    in_pieces(values, [&](Real* piece, int size) {
        IGANET_AMONG_RANKS(
            MPI_Allreduce(MPI_IN_PLACE, piece, size, type_for<Real>(), MPI_SUM, MPI_COMM_WORLD))
    });
}

template <class Real> void Ranks::sum_rows(std::span<const Real> all, std::span<Real> own) const {
    if (size_ == 1) {
        std::ranges::copy(all, own.begin());
    }
    IGANET_AMONG_RANKS(MPI_Reduce_scatter(all.data(), own.data(),
                                          std::vector(size_, static_cast<int>(own.size())).data(),
                                          type_for<Real>(), MPI_SUM, MPI_COMM_WORLD))
}

template <class Real>
void Ranks::gather_rows(std::span<const Real> own, std::span<Real> all) const {
    if (size_ == 1) {
        std::ranges::copy(own, all.begin());
    }
    IGANET_AMONG_RANKS(MPI_Allgather(own.data(), static_cast<int>(own.size()), type_for<Real>(),
                                     all.data(), static_cast<int>(own.size()), type_for<Real>(),
                                     MPI_COMM_WORLD))
}

template void Ranks::sum(std::span<float>) const;
template void Ranks::sum(std::span<double>) const;
template void Ranks::sum_rows(std::span<const float>, std::span<float>) const;
template void Ranks::sum_rows(std::span<const double>, std::span<double>) const;
template void Ranks::gather_rows(std::span<const float>, std::span<float>) const;
template void Ranks::gather_rows(std::span<const double>, std::span<double>) const;

void Ranks::send_to_first(std::span<const std::byte> bytes) const {
    in_pieces(bytes, [&](const std::byte* piece, int size) {
        IGANET_AMONG_RANKS(MPI_Ssend(piece, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD))
    });
}

void Ranks::receive(std::span<std::byte> bytes, int from) const {
    in_pieces(bytes, [&](std::byte* piece, int size) {
        IGANET_AMONG_RANKS(
            MPI_Recv(piece, size, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE))
    });
}

} // namespace iganet
