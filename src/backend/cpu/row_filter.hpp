#pragma once

#include <numeric>

#include "backend/cpu/row_copy.hpp"
#include "backend/stored_matrix.hpp"

namespace eigenscape::detail {

/// Runs a filter over a whole image on the host, and returns its sum.
template <Scalar T>
double filter_rows(View<T> image, const RowFilter<T>& filter, const Cpu& cpu = {}) {
  const int parts = cpu.parts_for(4 * image.rows * image.cols);
  std::vector<double> sums(parts);
  run_parts(parts, [&](int part) {
    const Range rows = share(image.rows, part, parts);
    sums[part] = filter(rows.first, row_range(image, rows));
  });
  return std::reduce(sums.begin(), sums.end());
}

}  // namespace eigenscape::detail
