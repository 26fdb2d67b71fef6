#pragma once

#include <c10/core/Allocator.h>

namespace iganet::bench {

/// Counts the bytes of the tensors that this thread makes on a device while it lives.
class MemoryMeter {
public:
    explicit MemoryMeter(const c10::Device& device)
        : counts_(std::make_shared<Counts>(device.type())),
          guard_(c10::DebugInfoKind::PROFILER_STATE, counts_) {}

    [[nodiscard]] double now() const { return static_cast<double>(counts_->now); }
    [[nodiscard]] double peak() const { return static_cast<double>(counts_->peak); }
    void forget_peak() const { counts_->peak = counts_->now; }

private:
    struct Counts final : c10::MemoryReportingInfoBase {
        explicit Counts(c10::DeviceType watched) : type(watched) {}

        void reportMemoryUsage(void* /*address*/, std::int64_t change, std::size_t /*allocated*/,
                               std::size_t /*reserved*/, c10::Device device) override {
            now += device.type() == type ? change : 0;
            peak = std::max(peak, now);
        }

        [[nodiscard]] bool memoryProfilingEnabled() const override { return true; }

        c10::DeviceType type;
        std::int64_t now = 0;
        std::int64_t peak = 0;
    };

    std::shared_ptr<Counts> counts_;
    c10::DebugInfoGuard guard_;
};

} // namespace iganet::bench
