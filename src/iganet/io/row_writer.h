#pragma once

#include <map>

#include "iganet/io/hdf5.h"

namespace iganet {

/// Fills the datasets of a file from their first row on.
class RowWriter {
public:
    explicit RowWriter(HighFive::File& file);
    RowWriter(const RowWriter&) = delete;
    RowWriter& operator=(const RowWriter&) = delete;
    ~RowWriter();

    /// The first rows of a name make a dataset of `total` rows. Throws a std::system_error then if
    /// the disk cannot hold all the datasets.
    void append(const std::string& name, const at::Tensor& rows, std::int64_t total);
    /// Must follow the last rows.
    void finish();
    /// Of the datasets, once they are full.
    [[nodiscard]] double bytes() const { return bytes_; }

private:
    HighFive::File* file_;
    std::map<std::string, std::pair<HighFive::DataSet, std::int64_t>> datasets_;
    double free_bytes_;
    double bytes_ = 0;
};

} // namespace iganet
