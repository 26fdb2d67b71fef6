#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace iganet {

/// The processes that share one piece of work. All of them must make the same calls in the same
/// order, except where two pass a message. For one process, MPI is never called.
class Ranks {
public:
    /// This process alone.
    Ranks() = default;
    /// Those that mpirun or srun started. Throws an InputError if they cannot reach each other.
    static Ranks launched();
    /// Ends the program on all ranks with the status of the first that has a `failure` to report,
    /// and has that one report it. If the others do not come within moments, it aborts them.
    static int leave(int status, const std::function<void(const std::string& who)>& failure);

    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] bool is_first() const { return rank_ == 0; }
    [[nodiscard]] int rank_on_node() const { return rank_on_node_; }
    /// The ranks on this node that give the same key, this one included.
    [[nodiscard]] int alike_on_node(std::uint64_t key) const;

    struct Share {
        std::int64_t first;
        std::int64_t size;
    };
    /// An even share of `items`, which may be empty.
    [[nodiscard]] Share share(std::int64_t items, int rank) const {
        return {items * rank / size_, items * (rank + 1) / size_ - items * rank / size_};
    }
    [[nodiscard]] Share share(std::int64_t items) const { return share(items, rank_); }

    /// If `work` throws on any rank, all throw that. `work` must not talk to other ranks.
    void together(const std::function<void()>& work) const;
    /// The same for work that only the first does.
    void on_first(const std::function<void()>& work) const;

    void broadcast(std::span<std::byte> bytes, int from = 0) const;
    template <class Plain> [[nodiscard]] Plain of_first(Plain value) const {
        static_assert(std::is_trivially_copyable_v<Plain>);
        broadcast(std::as_writable_bytes(std::span(&value, 1)));
        return value;
    }
    void maximum(std::span<double> values) const;
    [[nodiscard]] bool any(bool truth) const;

    /// `Real` is float or double.
    template <class Real> void sum(std::span<Real> values) const;
    /// `all` is [rank, entry]; each rank receives the sum of its row.
    template <class Real> void sum_rows(std::span<const Real> all, std::span<Real> own) const;
    template <class Real> void gather_rows(std::span<const Real> own, std::span<Real> all) const;

    /// Returns once the first rank is receiving, so no rank runs far ahead of it.
    void send_to_first(std::span<const std::byte> bytes) const;
    void receive(std::span<std::byte> bytes, int from) const;

private:
    int rank_ = 0;
    int size_ = 1;
    int rank_on_node_ = 0;
};

} // namespace iganet
