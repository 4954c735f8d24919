#pragma once

#include <filesystem>

#include "eigenscape/error.hpp"
#include "eigenscape/sparse.hpp"

namespace eigenscape {

struct MatrixMarketHeader {
  Index rows = 0;
  Index cols = 0;
  Index entries = 0;  ///< As listed in the file, before any mirroring.
  bool is_complex = false;
  bool is_dense = false;
};

/// Reads a Matrix Market file of any kind, gzipped or not, with both triangles filled in.
/// @throws InvalidArgument if the file is unreadable or malformed, if it is complex and T is not,
///         or if it has 2³¹ or more rows, columns or entries.
template <Scalar T = double>
[[nodiscard]] SparseMatrix<T> read_matrix_market(const std::filesystem::path& path);

[[nodiscard]] MatrixMarketHeader read_matrix_market_header(const std::filesystem::path& path);

}  // namespace eigenscape
