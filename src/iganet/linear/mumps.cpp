#include "iganet/linear/mumps.h"

#include <mutex>

#include <dmumps_c.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "iganet/base/axes.h"
#include "iganet/base/error.h"

namespace iganet {
namespace {

/// MUMPS keeps state of its own between the steps of a call.
std::mutex& mumps_mutex() {
    static std::mutex mutex;
    return mutex;
}

/// One instance of the library. The numbers of its controls and results are the manual's.
class MumpsInstance {
public:
    enum Job : std::int8_t { initialise = -1, finish = -2, analyse = 1, factorise = 2, solve = 3 };

    explicit MumpsInstance(Symmetry symmetry) {
        constexpr int only_communicator = -987654;
        data.sym = static_cast<int>(symmetry);
        data.par = 1;
        data.comm_fortran = only_communicator;
        run(initialise);
        for (const int stream : {1, 2, 3, 4}) {
            control(stream) = 0;
        }
    }

    MumpsInstance(const MumpsInstance&) = delete;
    MumpsInstance& operator=(const MumpsInstance&) = delete;
    ~MumpsInstance() { run(finish); }

    int& control(int number) { return data.icntl[number - 1]; }

    [[nodiscard]] int result(int number) const { return data.infog[number - 1]; }

    /// Returns the status, which is negative for an error.
    int run(Job job) noexcept {
        const std::scoped_lock lock(mumps_mutex());
        data.job = static_cast<int>(job);
        dmumps_c(&data);
        return result(1);
    }

    DMUMPS_STRUC_C data{};
    bool is_singular = false;
};

using InstancePtr = std::shared_ptr<MumpsInstance>;

void require_success(int status) {
    constexpr std::array lack_of_memory = {-5, -7, -8, -9, -11, -13, -14, -19, -51};
    if (std::ranges::count(lack_of_memory, status) > 0) {
        throw std::bad_alloc();
    }
    if (status < 0) {
        throw RunError(fmt::format("the direct solver MUMPS has failed with the status {}; set "
                                   "solver.type to iterative",
                                   status));
    }
}

class MumpsFactors final : public Factors {
public:
    explicit MumpsFactors(std::vector<InstancePtr> instances) : instances_(std::move(instances)) {}

    [[nodiscard]] LinearMap inverse(const at::Tensor& choice) const override {
        at::Tensor order;
        std::vector<std::int64_t> rows;
        if (choice.defined()) {
            order = choice.argsort(true, 0, false);
            for (const double number : to_vector(choice.bincount({}, count(instances_)))) {
                rows.push_back(std::llround(number));
            }
        }
        return [instances = instances_, order, rows](const at::Tensor& residual) {
            const at::Tensor x =
                (order.defined() ? residual.index_select(0, order) : residual)
                    .to(at::kCPU, at::kDouble, false, true, at::MemoryFormat::Contiguous);
            const auto parts =
                order.defined() ? x.split_with_sizes(rows) : x.chunk(count(instances));
            for (int i = 0; i < count(parts); ++i) {
                solve_in_place(*instances[i], parts[i]);
            }
            const at::Tensor result = x.to(residual.options());
            return order.defined() ? at::empty_like(result).index_copy_(0, order, result) : result;
        };
    }

    [[nodiscard]] FactorsPtr first() const override {
        return std::make_shared<const MumpsFactors>(std::vector{instances_.front()});
    }

    [[nodiscard]] FactorsPtr in(at::ScalarType /*type*/) const override {
        return shared_from_this();
    }

private:
    static void solve_in_place(MumpsInstance& instance, const at::Tensor& x) {
        if (instance.is_singular || x.size(0) == 0) {
            x.fill_(NAN);
            return;
        }
        instance.data.rhs = x.data_ptr<double>();
        instance.data.nrhs = static_cast<int>(x.size(0));
        instance.data.lrhs = instance.data.n;
        require_success(instance.run(MumpsInstance::solve));
    }

    std::vector<InstancePtr> instances_;
};

class MumpsFactoriser {
public:
    MumpsFactoriser(const SparseMatrix& pattern, Symmetry symmetry, double bytes)
        : size_(static_cast<int>(pattern.rows())), symmetry_(symmetry), bytes_(bytes) {
        const int* starts = pattern.starts.const_data_ptr<int>();
        const int* columns = pattern.columns.const_data_ptr<int>();
        const auto entries = pattern.columns.size(0);
        rows_.reserve(symmetry == Symmetry::none ? entries : entries / 2 + size_);
        columns_.reserve(rows_.capacity());
        for (int row = 0; row < size_; ++row) {
            for (int k = starts[row]; k < starts[row + 1]; ++k) {
                is_kept_.push_back(symmetry == Symmetry::none || columns[k] <= row);
                if (is_kept_.back()) {
                    rows_.push_back(row + 1);
                    columns_.push_back(columns[k] + 1);
                }
            }
        }
    }

    FactorsPtr factor(const at::Tensor& values) {
        std::vector<InstancePtr> instances;
        std::vector<double> kept(rows_.size());
        for (const at::Tensor& matrix : values.unbind(0)) {
            const std::span<const double> all = span_of(matrix);
            bool is_finite = true;
            for (std::size_t k = 0, next = 0; k < all.size(); ++k) {
                if (is_kept_[k]) {
                    kept[next++] = all[k];
                    is_finite = is_finite && std::isfinite(all[k]);
                }
            }
            instances.push_back(idle_instance());
            instances.back()->data.a = kept.data();
            instances.back()->is_singular = !is_finite || !factor(*instances.back());
        }
        return std::make_shared<const MumpsFactors>(std::move(instances));
    }

private:
    /// Below this size, a minimum-fill ordering is as good as nested dissection, and found sooner.
    static constexpr int min_size_to_dissect = 5000;

    /// The most times that the room for delayed pivots is doubled.
    static constexpr int max_retries = 6;
    static constexpr double min_threaded_operations = 1e8;

    /// Returns false for a singular matrix.
    static bool factor(MumpsInstance& instance) {
        int status = instance.run(MumpsInstance::factorise);
        for (int retry = 0; retry < max_retries && (status == -8 || status == -9); ++retry) {
            instance.control(14) *= 2;
            status = instance.run(MumpsInstance::factorise);
        }
        if (status == -6 || status == -10 || status == -40) {
            return false;
        }
        require_success(status);
        return true;
    }

    /// One that is analysed, and whose factors nobody holds.
    InstancePtr idle_instance() {
        const auto idle = std::ranges::find(pool_, 1, &InstancePtr::use_count);
        if (idle != pool_.end()) {
            return *idle;
        }
        auto instance = std::make_shared<MumpsInstance>(symmetry_);
        instance->data.n = size_;
        instance->data.nnz = std::ssize(rows_);
        instance->data.irn = rows_.data();
        instance->data.jcn = columns_.data();

        // The analysis sees no values, so that it holds for all cases; each is scaled by itself.
        instance->control(6) = 0;
        instance->control(12) = 1;
        instance->control(8) = symmetry_ == Symmetry::definite ? 0 : 7;
        // Threads on subtrees would bind the analysis to their number, and add in any order.
        instance->control(48) = 0;
        instance->control(14) = symmetry_ == Symmetry::definite ? 5 : 25;
        constexpr int given = 1;
        constexpr int minimum_fill = 2;
        constexpr int metis = 5;
        instance->control(7) = !order_.empty()               ? given
                               : size_ < min_size_to_dissect ? minimum_fill
                                                             : metis;
        instance->data.perm_in = order_.empty() ? nullptr : order_.data();
        require_success(instance->run(MumpsInstance::analyse));
        const double bytes = 1e6 * (instance->result(17) + 1);
        if (order_.empty()) {
            order_.assign(instance->data.sym_perm, instance->data.sym_perm + size_);
            spdlog::debug(
                "analyse   {} unknowns, {} entries: factors of {:.3g} operations in {} MB", size_,
                rows_.size(), instance->data.rinfog[0], instance->result(17));
        }
        // Threads only slow a small factorisation down.
        instance->control(16) = instance->data.rinfog[0] < min_threaded_operations ? 1 : 0;
        if (bytes > bytes_) {
            throw std::bad_alloc();
        }
        return pool_.emplace_back(std::move(instance));
    }

    int size_;
    Symmetry symmetry_;
    double bytes_;
    std::vector<int> rows_;
    std::vector<int> columns_;
    std::vector<bool> is_kept_; ///< [entry]: a symmetric matrix gives only its lower triangle
    std::vector<int> order_;
    std::vector<InstancePtr> pool_;
};

} // namespace

bool has_mumps() { return true; }

Factoriser mumps_factoriser(const SparseMatrix& pattern, Symmetry symmetry, double bytes) {
    return [own = std::make_shared<MumpsFactoriser>(pattern, symmetry, bytes)](
               const at::Tensor& values) { return own->factor(values); };
}

} // namespace iganet
