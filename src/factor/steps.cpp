#include "factor/steps.hpp"

#include "core/host_memory.hpp"

namespace eigenscape::detail {

template <class W>
void Steps<W>::add_pivot(double pivot) {
  pivots.push_back(pivot);
  negative_pivots += pivot < 0 ? 1 : 0;
  zero_pivots += pivot == 0 ? 1 : 0;
}

template <class W>
void Steps<W>::add_pivot(const Pair<W>& pivot) {
  pairs.emplace_back(std::ssize(pivots), pivot.inverse());
  pivots.insert(pivots.end(), 2, 1);
  negative_pivots += pivot.determinant() < 0 ? 1 : pivot.a < 0 ? 2 : 0;
}

template <class W>
const W* Steps<W>::store(MatrixRef<W> A, Index own) {
  const Index count = (A.rows - own) * A.cols + own * (own - 1) / 2;
  if (count > std::ssize(free_)) {
    // Delays are not known beforehand, and moving the factors would double them.
    const Index room = std::max(expected_ - entries, count + entries / 4);
    memory_.push_back(allocate_once(room * sizeof(W)));
    free_ = {static_cast<W*>(memory_.back().get()), static_cast<std::size_t>(room)};
  }
  W* const first = free_.data();
  W* to = first;
  for (Index i = 0; i < A.rows; ++i) {
    for (Index j = 0, end = i < own ? i : A.cols; j < end; ++j) {
      *to++ = A.data[i + j * A.col_stride];
    }
  }
  free_ = free_.subspan(count);
  entries += count;
  return first;
}

template <class W>
void Steps<W>::add_panel(Names names, MatrixRef<W> L) {
  if (L.rows > 1) {
    panels.push_back({store(L, L.cols), std::ssize(rows), static_cast<std::int32_t>(order.size()),
                      static_cast<std::int32_t>(L.cols), static_cast<std::int32_t>(L.rows - L.cols),
                      false});
  }
  order.insert(order.end(), names.begin(), names.begin() + L.cols);
  rows.insert(rows.end(), names.begin() + L.cols, names.end());
}

template <class W>
void Steps<W>::add_mixing(Names inner, Names carriers, MatrixRef<W> M) {
  panels.push_back({store(M, 0), std::ssize(rows), 0, static_cast<std::int32_t>(M.cols),
                    static_cast<std::int32_t>(M.rows), true});
  rows.insert(rows.end(), carriers.begin(), carriers.end());
  rows.insert(rows.end(), inner.begin(), inner.end());
}

template class Steps<double>;
template class Steps<std::complex<double>>;

}  // namespace eigenscape::detail
