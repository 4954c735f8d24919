// A scatter adds many terms to a few rows of its result. Those are found once, from the indices.
#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "backend/cpu/cpu.hpp"
#include "eigenscape/sparse.hpp"

namespace eigenscape::detail {

/// After which lines a scatter carries which rows over, so that none takes more than `longest_run`
/// terms on end.
class CarryPlan {
 public:
  CarryPlan() = default;

  template <class T, class I>
  explicit CarryPlan(const SparseRef<T, I>& A) {
    const Index lines = std::ssize(A.offsets) - 1;
    if (lines <= longest_run) {
      return;
    }
    std::vector<std::uint8_t> counts(A.order == Order::row_major ? A.cols : A.rows);
    std::unordered_map<Index, Index> hub_of_row;
    std::vector<Index> due;
    for_each_chunk({0, lines}, stretch, [&](Range some) {
      std::uint8_t* terms = counts.data();
      const Index first = A.offsets[some.first];
      for (const Index row : A.indices.subspan(first, A.offsets[some.last] - first)) {
        if (++terms[row] == longest_run - stretch) [[unlikely]] {
          due.push_back(row);
        }
      }
      if (!due.empty()) {
        stops_.push_back(
            {some.last, {std::ssize(carries_), std::ssize(carries_) + std::ssize(due)}});
      }
      for (const Index row : due) {
        const auto [place, is_new] = hub_of_row.try_emplace(row, hubs());
        if (is_new) {
          hub_rows_.push_back(row);
        }
        carries_.push_back({row, place->second});
        terms[row] = 0;
      }
      due.clear();
    });
  }

  /// How many rows are ever carried over.
  [[nodiscard]] Index hubs() const { return std::ssize(hub_rows_); }

  /// Calls add(some) for ranges that cover the lines, each of which adds to the row-major block y.
  /// `totals` is room for `hubs()` rows.
  template <class T, class Add>
  void scatter(const Cpu& cpu, Range lines, Index width, T* y, Wide<T>* totals, Add add) const {
    std::fill_n(totals, hubs() * width, Wide<T>{});
    auto stop = std::ranges::upper_bound(stops_, lines.first, {}, &Stop::line);
    for (; stop != stops_.end() && stop->line < lines.last; ++stop) {
      for (Index p = stop->carries.first; p < stop->carries.last; ++p) {
        __builtin_prefetch(totals + carries_[p].to * width);
      }
      add(Range{lines.first, stop->line});
      lines.first = stop->line;
      cpu.kernels<T>().carry_rows(&carries_[stop->carries.first], stop->carries.size(), width, y,
                                  totals);
    }
    add(lines);
    for (Index hub = 0; hub < hubs(); ++hub) {
      T* row = y + hub_rows_[hub] * width;
      for (Index j = 0; j < width; ++j) {
        row[j] = static_cast<T>(totals[hub * width + j] + Wide<T>(row[j]));
      }
    }
  }

 private:
  /// The lines between two chances to stop.
  static constexpr Index stretch = longest_run / 4;

  struct Stop {
    Index line;
    Range carries;
  };

  std::vector<Index> hub_rows_;
  std::vector<Stop> stops_;
  std::vector<Carry> carries_;
};

/// Made at the first scatter, since most matrices never have one.
class LazyCarryPlan {
 public:
  template <class T, class I>
  const CarryPlan& of(const SparseRef<T, I>& A) const {
    const std::lock_guard lock(mutex_);
    return plan_ ? *plan_ : plan_.emplace(A);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<CarryPlan> plan_;
};

}  // namespace eigenscape::detail
