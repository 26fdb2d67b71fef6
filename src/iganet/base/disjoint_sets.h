#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace iganet {

/// Sets of the numbers below a size, each led by its smallest.
class DisjointSets {
public:
    explicit DisjointSets(std::int64_t size) : parents_(size) {
        std::iota(parents_.begin(), parents_.end(), 0);
    }

    std::int64_t master(std::int64_t member) {
        while (parents_[member] != member) {
            member = parents_[member] = parents_[parents_[member]];
        }
        return member;
    }

    void join(std::int64_t a, std::int64_t b) {
        a = master(a);
        b = master(b);
        parents_[std::max(a, b)] = std::min(a, b);
    }

    std::vector<std::int64_t> masters() {
        for (std::int64_t& parent : parents_) {
            parent = parents_[parent];
        }
        return parents_;
    }

private:
    std::vector<std::int64_t> parents_;
};

} // namespace iganet
