#pragma once

#include <filesystem>
#include <random>

#include "iganet/config/config.h"
#include "iganet/results/post_processor.h"
#include "iganet/solve/strategy.h"

// LibTorch has a macro of this name too.
#undef CHECK

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

namespace iganet::test {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;

class Random {
public:
    explicit Random(unsigned seed) : engine_(seed) {}

    int integer(int low, int high) { return std::uniform_int_distribution(low, high)(engine_); }
    double real(double low, double high) {
        return std::uniform_real_distribution(low, high)(engine_);
    }
    std::vector<double> reals(std::int64_t size, double low, double high);
    /// In double precision, on the host.
    at::Tensor tensor(at::IntArrayRef shape, double low = -1, double high = 1);
    /// Uneven, with repeats, and repeated at the ends.
    KnotVector knots(int degree, int elements, double low, double high);

private:
    std::mt19937 engine_;
};

/// A folder that is removed with its content.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// Returns the file's path.
    std::filesystem::path write(const std::string& name, std::string_view content) const;

private:
    std::filesystem::path path_;
};

/// The definition of a B-spline, word for word, to test the library's own evaluation against.
double textbook_basis(const std::vector<double>& knots, int degree, int index, double t,
                      int order = 0);

/// The native back end of the GPU if there is one, or else of the CPU.
std::shared_ptr<Backend> best_backend();

/// The larger error, where NaN is the largest of all; std::max would drop it.
inline double worse(double a, double b) { return std::isnan(b) ? b : std::max(a, b); }

/// The largest difference, over the largest entry of `expected`.
double mismatch(const at::Tensor& actual, const at::Tensor& expected);

/// The message of the InputError that `work` throws.
std::string input_error_of(const std::function<void()>& work);

/// What iganet-solve would write for the middle case of a config, or for `cases`.
State solve_config(const Config& config, int grid = 0, const CaseTable& cases = {});
State solve_config(const std::string& json, int grid = 0);
double number_in(const State& rows, const std::string& name);

} // namespace iganet::test
