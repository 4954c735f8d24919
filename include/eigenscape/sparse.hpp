#pragma once

#include <span>
#include <vector>

#include "eigenscape/matrix.hpp"

namespace eigenscape {

template <class I>
concept SparseIndex = std::same_as<I, std::int32_t> || std::same_as<I, std::int64_t>;

/// A compressed sparse matrix in someone else's memory: CSR if row-major, else CSC.
/// Indices count from 0 and may be unsorted. Repeated entries add up.
template <Scalar T, SparseIndex I = std::int32_t>
struct SparseRef {
  Index rows = 0;
  Index cols = 0;
  std::span<const I> offsets = {};
  std::span<const I> indices = {};
  std::span<const T> values = {};
  Order order = Order::row_major;
};

/// A CSR matrix that owns its arrays.
template <Scalar T, SparseIndex I = std::int32_t>
struct SparseMatrix {
  Index rows = 0;
  Index cols = 0;
  std::vector<I> offsets = {};
  std::vector<I> indices = {};
  std::vector<T> values = {};

  [[nodiscard]] SparseRef<T, I> view() const { return {rows, cols, offsets, indices, values}; }
};

}  // namespace eigenscape
