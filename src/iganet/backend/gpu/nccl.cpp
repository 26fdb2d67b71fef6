#include "iganet/backend/gpu/nccl.h"

#include <dlfcn.h>

#include <fmt/format.h>

#include "iganet/base/error.h"
#include "iganet/base/launcher.h"

namespace iganet {
namespace {

// These are as nccl.h has had them throughout version 2, and rccl.h has the same.
struct UniqueId {
    std::array<char, 128> bytes;
};
constexpr int nccl_sum = 0;
constexpr int nccl_float32 = 7;
constexpr int nccl_float64 = 8;

constexpr bool is_amd = std::string_view(IGANET_GPU_PLATFORM) == "hip";
constexpr const char* library_name = is_amd ? "RCCL" : "NCCL";

void* collective_library() {
    static void* const handle = dlopen(is_amd ? "librccl.so.1" : "libnccl.so.2", RTLD_NOW);
    return handle;
}

template <class Result, class... Arguments>
Result call_by_name(const char* name, Arguments... arguments) {
    void* const function = dlsym(collective_library(), name);
    if (function == nullptr) {
        throw RunError(fmt::format("{} has no function {}", library_name, name));
    }
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

template <class... Arguments> void call_nccl(const char* name, Arguments... arguments) {
    if (const int result = call_by_name<int>(name, arguments...); result != 0) {
        throw RunError(fmt::format("{}: {}; NCCL_DEBUG=WARN shows more, and IGANET_NCCL=off sends "
                                   "the gradients through MPI",
                                   name, call_by_name<const char*>("ncclGetErrorString", result)));
    }
}

int type_code(const at::Tensor& tensor) {
    return tensor.scalar_type() == at::kFloat ? nccl_float32 : nccl_float64;
}

std::size_t entries(const at::Tensor& tensor) { return static_cast<std::size_t>(tensor.numel()); }

} // namespace

std::optional<Nccl> Nccl::connect(const Ranks& ranks, const Backend& backend) {
    const std::optional<Backend::Card> card = backend.card();
    const bool is_shared = ranks.alike_on_node(card ? card->address : 0) > 1;
    if (ranks.any(!card || is_shared || is_switched_off("IGANET_NCCL") ||
                  collective_library() == nullptr) ||
        !card) {
        return std::nullopt;
    }
    UniqueId id{};
    ranks.on_first([&] { call_nccl("ncclGetUniqueId", &id); });
    void* communicator = nullptr;
    call_nccl("ncclCommInitRank", &communicator, ranks.size(), ranks.of_first(id), ranks.rank());
    return Nccl(communicator, card->stream);
}

std::string Nccl::name() { return library_name; }

void Nccl::sum(const at::Tensor& values) const {
    call_nccl("ncclAllReduce", values.data_ptr(), values.data_ptr(), entries(values),
              type_code(values), nccl_sum, communicator_, stream_);
}

void Nccl::sum_rows(const at::Tensor& all, const at::Tensor& own) const {
    call_nccl("ncclReduceScatter", all.data_ptr(), own.data_ptr(), entries(own), type_code(own),
              nccl_sum, communicator_, stream_);
}

void Nccl::gather_rows(const at::Tensor& own, const at::Tensor& all) const {
    call_nccl("ncclAllGather", own.data_ptr(), all.data_ptr(), entries(own), type_code(own),
              communicator_, stream_);
}

} // namespace iganet
