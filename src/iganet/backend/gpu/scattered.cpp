#include "iganet/backend/gpu/scattered.h"

#include <bit>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gpu/sources.h"
#include "iganet/formula/codegen.h"
#include "iganet/spline/piecewise.h"

namespace iganet {
namespace {

constexpr int pack_bytes = 16;
/// The packs that shared memory serves at once.
constexpr int banks = 8;

/// The numbers from which the kernel gets an element's functions, with r from 1 at its left end to
/// 0 at its right. The first function is a multiple of a power of r, and the last of one of 1 - r.
/// Those between are polynomials in 1/2 - r, but for one, which the others leave of their sum.
std::vector<double> shape_on(const PiecewiseBasis& pieces, int element, int order) {
    const int degree = pieces.degree;
    const int highest = std::max(0, degree - order);
    const auto factor = [&](int function, int power) {
        return pieces.polynomials[(element * (degree + 1) + power) * pieces.width + function];
    };
    std::vector<double> numbers = {factor(0, highest) * (highest % 2 == 0 ? 1 : -1),
                                   factor(degree, highest)};
    numbers.resize(std::min(2, degree));
    for (int function = 1; function < degree - 1; ++function) {
        for (int power = 0; power <= highest; ++power) {
            numbers.push_back(factor(function, power));
        }
    }
    return numbers;
}

/// The tables of kernels/gpu/scattered.cuh, and the code that describes them.
struct Tables {
    explicit Tables(bool single_precision) : single(single_precision), pack(single ? 4 : 2) {}

    [[nodiscard]] int packs() const { return count(numbers) / pack; }

    /// Keeps records of equal length as [pack, record], and returns the first pack.
    int add_records(const std::vector<std::vector<double>>& records) {
        const int first = packs();
        for (int start = 0; start < std::max(1, count(records.front())); start += pack) {
            for (const std::vector<double>& record : records) {
                for (int i = start; i < start + pack; ++i) {
                    numbers.push_back(i < count(record) ? record[i] : 0);
                }
            }
        }
        return first;
    }

    void add_axis(int axis, const PiecewiseBasis& pieces, int order) {
        const int degree = pieces.degree;
        const int elements = pieces.elements();
        const int skipped = pieces.uniform ? std::max(0, elements - 2 * degree - 1) : 0;
        const bool has_repeats = pieces.first.back() != elements - 1;
        std::vector<std::vector<double>> shapes;
        for (int e = 0; e < elements; ++e) {
            if (e > degree && e <= degree + skipped) {
                continue;
            }
            auto& shape = shapes.emplace_back(shape_on(pieces, e, order));
            if (!pieces.uniform) {
                shape.insert(shape.begin(), {pieces.ends[e + 1], pieces.reciprocal[e]});
                shape.insert(shape.end(), has_repeats ? 1 : 0, pieces.first[e]);
            }
        }
        std::vector<std::string> interior;
        for (const double value : shapes[std::min(degree, count(shapes) - 1)]) {
            interior.push_back(literal(value, single));
        }
        const int parts = pieces.uniform ? elements : count(pieces.buckets);
        code += fmt::format(
            "template <> struct Axis<{}> {{\n"
            "static constexpr bool uniform = {}, has_repeats = {};\n"
            "static constexpr int degree = {}, power = {}, parts = {}, shapes = {}, numbers = {}, "
            "records = {}, buckets = {};\nstatic constexpr real low = {}, scale = {}, sum = {};\n"
            "__device__ constexpr real operator[](int i) const {{\n"
            "constexpr real interior[] = {{{}}};\nreturn interior[i];\n}}\n}};\n",
            axis, pieces.uniform, has_repeats, degree, std::max(0, degree - order), parts,
            shapes.size(), std::max(1, count(shapes.front())), add_records(shapes), buckets.size(),
            literal(pieces.ends.front(), single),
            literal(parts / (pieces.ends.back() - pieces.ends.front()), single), order == 0 ? 1 : 0,
            interior.empty() ? "0" : fmt::format("{}", fmt::join(interior, ", ")));
        if (!pieces.uniform) {
            buckets.insert(buckets.end(), pieces.buckets.begin(), pieces.buckets.end());
        }
    }

    bool single;
    int pack;
    std::vector<double> numbers;
    std::vector<int> buckets = {0};
    std::string code = "template <int axis> struct Axis;\n";
};

/// What a block keeps in shared memory; 0 copies for nothing.
struct Staging {
    int ring = 1;
    int line_copies = 0;
    int table_copies = 0;
    std::int64_t bytes = 0;
};

class GpuScattered {
public:
    GpuScattered(TensorBasis basis, const Orders& orders, const at::TensorOptions& options,
                 std::shared_ptr<const Launcher> launcher)
        : axes_(count(basis)), launcher_(std::move(launcher)), limits_(launcher_->limits()),
          tables_(options.dtype() == at::kFloat) {
        basis.resize(max_axes, KnotVector::uniform(0, 1));
        shape_ = shape_of(basis);
        int live = 1;
        for (int axis = 0; axis < max_axes; ++axis) {
            tables_.add_axis(axis, PiecewiseBasis(basis[axis], orders[axis]), orders[axis]);
            live *= basis[axis].degree() + 1;
        }
        // The largest blocks leave a thread too few registers for more.
        threads_ = live * options.dtype().itemsize() <= 128 ? 1024 : 256;
        narrow_buckets_ = std::ranges::max(tables_.buckets) < 256;
        numbers_ = to_tensor(tables_.numbers, {-1}, options);
        buckets_ =
            to_tensor(tables_.buckets, {-1}, options.dtype(narrow_buckets_ ? at::kByte : at::kInt));
        staging_ = best_staging(basis[1].degree() + 1);
    }

    at::Tensor operator()(const at::Tensor& coefficients, const at::Tensor& given) {
        const bool batched = coefficients.dim() == 2;
        // A point is read with one vector load, so it must be aligned as a whole.
        const bool aligned =
            given.storage_offset() % axes_ == 0 && (!batched || given.stride(0) % axes_ == 0);
        const at::Tensor points = aligned ? given : given.clone(at::MemoryFormat::Contiguous);
        const std::int64_t splines = batched ? coefficients.size(0) : 1;
        const std::int64_t size = points.size(-2);
        const at::Tensor values = at::empty({splines, size}, points.options());
        if (values.numel() > 0) {
            // A block pays for filling its shared memory only with enough points of its own.
            const std::int64_t room = std::max<std::int64_t>(1, limits_.processors / splines);
            const bool staged = staging_.bytes > 0 && size / room >= staging_.bytes / 32;
            const Staging staging = staged ? staging_ : Staging();
            Launcher::Launch& launch = launches_[staged ? 1 : 0];
            if (!launch) {
                launch =
                    launcher_->load(source(staging), threads_, static_cast<int>(staging.bytes));
            }
            const std::int64_t resident =
                std::min<std::int64_t>(1024 / threads_, limits_.shared_bytes / (staging.bytes + 1));
            const auto blocks = static_cast<int>(std::clamp<std::int64_t>(
                size / (4 * threads_), 1, room * std::max<std::int64_t>(1, resident)));
            call(launch, blocks * splines, size, blocks, points.data_ptr(),
                 batched ? points.stride(0) / axes_ : 0, coefficients.data_ptr(),
                 batched ? coefficients.stride(0) : 0, numbers_.data_ptr(), buckets_.data_ptr(),
                 values.data_ptr());
        }
        return batched ? values : values[0];
    }

private:
    /// As many copies as fit, those of the coefficients first.
    [[nodiscard]] Staging best_staging(int live_lines) const {
        const int ring =
            std::has_single_bit(static_cast<unsigned>(live_lines)) && live_lines <= banks
                ? live_lines
                : 1;
        const std::int64_t line_packs =
            product(shape_) / shape_[1] * parts_of(shape_[1], ring) * ring;
        for (int lines = banks / ring; lines >= 0; lines = lines == 0 ? -1 : lines / 2) {
            for (int copies = banks; copies > 0; copies /= 2) {
                const std::int64_t bytes =
                    (lines * line_packs + std::int64_t{copies} * tables_.packs()) * pack_bytes +
                    static_cast<std::int64_t>(buckets_.nbytes());
                if (bytes <= limits_.shared_bytes) {
                    return {lines > 0 ? ring : 1, lines, copies, bytes};
                }
            }
        }
        return {};
    }

    [[nodiscard]] std::string source(const Staging& staging) const {
        return fmt::format("{}constexpr int axes = {}, ring = {}, line_copies = {}, table_copies = "
                           "{}, table_packs = {}, bucket_count = {};\ntypedef {} Bucket;\n{}{}{}",
                           kernel_head(tables_.single, threads_), axes_, staging.ring,
                           staging.line_copies, staging.table_copies, tables_.packs(),
                           tables_.buckets.size(), narrow_buckets_ ? "unsigned char" : "int",
                           constant_list("size", shape_), tables_.code,
                           gpu::source_file("scattered.cuh"));
    }

    int axes_;
    std::shared_ptr<const Launcher> launcher_;
    Launcher::Limits limits_;
    Tables tables_;
    std::vector<int> shape_;
    int threads_;
    bool narrow_buckets_;
    at::Tensor numbers_;
    at::Tensor buckets_;
    Staging staging_;
    std::array<Launcher::Launch, 2>
        launches_; ///< plain and staged, each compiled when first needed
};

} // namespace

ScatteredKernel gpu_scattered_kernel(const TensorBasis& basis, const Orders& orders,
                                     const at::TensorOptions& options,
                                     std::shared_ptr<const Launcher> launcher) {
    return GpuScattered(basis, orders, options, std::move(launcher));
}

} // namespace iganet
