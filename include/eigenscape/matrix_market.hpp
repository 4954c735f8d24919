#pragma once

#include <filesystem>
#include <string_view>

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

/// The same two for a file's text, already unpacked. The second needs it only up to the size line.
template <Scalar T = double>
[[nodiscard]] SparseMatrix<T> parse_matrix_market(std::string_view contents);

[[nodiscard]] MatrixMarketHeader parse_matrix_market_header(std::string_view contents);

}  // namespace eigenscape
