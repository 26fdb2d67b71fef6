#pragma once

#include <filesystem>

#include <highfive/H5File.hpp>

#include "iganet/backend/tensor.h"
#include "iganet/base/resources.h"

namespace iganet {

/// Makes an HDF5 file through `fill`, as replace_file() does. Its root has the attributes
/// `format_version` and `iganet_version`. It needs no file locks, and HDF5 1.10 can open it.
void write_hdf5(const std::filesystem::path& path, int format_version,
                const std::function<void(HighFive::File&)>& fill);

/// For what could not be written. Closing it would fail too, and leave HDF5 with an identifier that
/// it crashes on later.
void leave_open(const HighFive::Object& object);

/// Opens a file that write_hdf5() made, and gives the errors of `read` its name.
void read_hdf5(const std::filesystem::path& path, int newest_version,
               const std::function<void(const HighFive::File&)>& read);

/// A dataset with checksums for tensors like `tensor`, but of `rows` rows. It takes them in order,
/// and should stay open until the last.
HighFive::DataSet create_rows(HighFive::File& file, const std::string& name,
                              const at::Tensor& tensor, std::int64_t rows);
void write_rows(HighFive::DataSet& dataset, std::int64_t first, const at::Tensor& tensor);

/// With a checksum. The tensor holds bytes, 64-bit integers or floating point.
void write_tensor(HighFive::File& file, const std::string& name, const at::Tensor& tensor);
/// Bytes as they are, and other numbers in double precision. Throws an InputError unless the
/// dataset holds numbers, all in its own file, that take at most `max_bytes`.
at::Tensor read_tensor(const HighFive::DataSet& dataset, double max_bytes = usable_memory() / 2);

} // namespace iganet
