#pragma once

#include <string_view>

#include "eigenscape/matrix_market.hpp"

namespace eigenscape::detail {

/// `contents` need only reach past the size line.
MatrixMarketHeader parse_matrix_market_header(std::string_view contents);

template <Scalar T>
SparseMatrix<T> parse_matrix_market(std::string_view contents);

}  // namespace eigenscape::detail
