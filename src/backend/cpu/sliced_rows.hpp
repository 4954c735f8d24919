#pragma once

#include <memory>

#include "backend/cpu/cpu.hpp"
#include "eigenscape/sparse.hpp"

namespace eigenscape::detail {

/// A copy of a real sparse matrix in slices of eight rows (SELL: Kreutzer et al. 2014), without
/// padding. Rows are sorted by length within windows, which threads share out. `SlicedJob` has the
/// layout.
template <class T>
class SlicedRows {
 public:
  /// Null where a copy is not allowed, or would not pay. A has no values if they are all ones.
  template <class I>
  static std::shared_ptr<const SlicedRows> of(const SparseRef<T, I>& A, const Cpu& cpu);

  [[nodiscard]] int parts() const { return parts_; }
  [[nodiscard]] int windows_each() const { return static_cast<int>(windows_.size()) / parts_; }
  [[nodiscard]] Range rows_of(int window) const { return windows_[window].rows; }
  [[nodiscard]] Index tallest_window() const { return tallest_; }
  /// In the order of the slices.
  [[nodiscard]] std::span<const T> values() const {
    return {static_cast<const T*>(values_.get()), values_ ? entries_ : 0};
  }

  /// With these in place of `values`, in any precision. Null for ones.
  template <class U>
  [[nodiscard]] SlicedJob<U> job(int window, const U* values, Index width, const U* x) const {
    const Window& part = windows_[window];
    return {
        part.stream,     part.stream_end, values != nullptr ? values + part.first_entry : nullptr,
        part.rows.first, width,           x};
  }

 private:
  struct Window {
    Range rows;
    Index first_entry;
    std::int32_t* stream;
    std::int32_t* stream_end;
  };

  int parts_ = 1;
  Index tallest_ = 0;
  std::size_t entries_ = 0;
  std::vector<Window> windows_;
  std::shared_ptr<void> stream_;
  std::shared_ptr<void> values_;
};

}  // namespace eigenscape::detail
