#pragma once

#include "support/support.h"

namespace iganet::test {

/// The processor with any amount of memory and with every precision. It multiplies in bf16 in
/// software, and takes float32 for tf32.
class PretendBackend final : public Backend {
public:
    explicit PretendBackend(double bytes = 1e10) : Backend(at::kCPU), bytes_(bytes) {}

    [[nodiscard]] std::string name() const override { return simd_->name(); }
    [[nodiscard]] double memory() const override { return bytes_; }
    [[nodiscard]] std::vector<Precision> precisions() const override {
        return {Precision::float64, Precision::float32, Precision::tf32, Precision::bf16};
    }
    [[nodiscard]] GridKernel compile(const GridSpec& spec, at::ScalarType type) const override {
        return simd_->compile(spec, type);
    }
    [[nodiscard]] ScatteredKernel compile_scattered(const TensorBasis& basis, const Orders& orders,
                                                    at::ScalarType type) const override {
        return simd_->compile_scattered(basis, orders, type);
    }
    [[nodiscard]] RecurrenceKernel compile_recurrence(const RecurrenceSpec& spec,
                                                      at::ScalarType type) const override {
        return simd_->compile_recurrence(spec, type);
    }

private:
    double bytes_;
    std::shared_ptr<Backend> simd_ = make_simd_backend();
};

} // namespace iganet::test
