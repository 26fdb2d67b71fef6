#pragma once

#include <cstdint>

namespace iganet::gpu {

inline constexpr int block_size = 256;

/// One step of sum factorisation for every case: target[outer, row, inner] is the sum over terms
/// and columns of matrix[row, column] * source[outer, column, inner]. All pointers are the
/// device's, and a case has fewer than 2^31 numbers in each array.
template <class T> struct Contraction {
    static constexpr int max_terms = 3;

    struct Term {
        const T* source;
        std::int64_t case_stride;
        const T* values; ///< as in BandMatrix
    };

    T* target;
    std::int64_t case_stride;
    int outer;
    int rows;
    int columns;
    int inner;
    const int* first; ///< the band, which all terms share
    const int* last;
    int width;
    int term_count;
    Term terms[max_terms]; // NOLINT(modernize-avoid-c-arrays): std::array is not for devices
};

/// Independent contractions that share a launch. It travels by value, so it can be recorded.
template <class T> struct Contractions {
    static constexpr int capacity = 24;

    int count;
    Contraction<T> jobs[capacity]; // NOLINT(modernize-avoid-c-arrays): as above
};

/// `stream` is a cudaStream_t or a hipStream_t.
template <class T> void contract(const Contractions<T>& batch, int cases, void* stream);

} // namespace iganet::gpu
