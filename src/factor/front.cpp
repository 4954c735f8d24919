// Threshold pivoting by blocks of one or two rows (Duff and Reid 1983), with a rook's search.
#include "factor/front.hpp"

#include <atomic>

#include "core/host_memory.hpp"

namespace eigenscape::detail {
namespace {

/// A single pivot's least share of the largest entry in its column. Solves are then about as
/// accurate as with partial pivoting; at the usual tenth they lose a digit.
constexpr double pivot_threshold = 0.6;
/// A smaller one serves too if it changes no entry by more than this, which is as large as the
/// balanced matrix's own (Bunch and Kaufman 1977). So a definite matrix keeps its order.
constexpr double largest_update = 4;
/// In a pair's columns of L. Above 1 / (1 − threshold), a front with no border always has a pivot.
constexpr double largest_multiplier = 3;
/// Pivots whose updates are applied together. A pair may add one.
constexpr Index pivots_per_flush = deepest_outer - 1;
/// Mixing does not repay its cost for fewer rows.
constexpr Index fewest_to_mix = 4;

/// The largest size among these rows, and where it is.
template <class W>
std::pair<double, Index> largest_in(const W* column, Range rows) {
  std::pair<double, Index> best{0, rows.first};
  for (Index i = rows.first; i < rows.last; ++i) {
    if (const double size = rough_size(column[i]); size > best.first) [[unlikely]] {
      best = {size, i};
    }
  }
  return best;
}

template <class W>
View<W> part_of(View<W> A, Range rows, Range cols) {
  return {A.data + rows.first + cols.first * A.col_stride, rows.size(), cols.size(), 1,
          A.col_stride};
}

}  // namespace

template <class W>
void Front<W>::reset(std::span<const std::int32_t> names) {
  const Index n = std::ssize(names);
  const Index stride = padded_stride<W>(n);
  const Index pending = std::min(n, deepest_outer);
  const Index packed = n * (n + 1) / 2;
  if (const Index needed = 2 * stride * pending + packed; needed > capacity_) {
    memory_ = nullptr;
    capacity_ = 2 * needed;  // Pages that are not touched cost nothing.
    memory_ = allocate_once(capacity_ * sizeof(W));
  }
  L_ = {static_cast<W*>(memory_.get()), n, pending, 1, stride};
  LD_ = L_.columns(pending, pending);
  columns_.assign(n, LD_.data + stride * pending);
  for (Index j = 1; j < n; ++j) {
    columns_[j] = columns_[j - 1] + n - j;
  }
  for_each_chunk({0, packed}, Poller::steps_per_poll, [&](Range part) {
    std::fill_n(columns_[0] + part.first, part.size(), W{});
    poller_.count(part.size());
  });
  names_.assign(names.begin(), names.end());
  first_.column.resize(n);
  second_.column.resize(n);
  flushed_ = done_ = 0;
}

template <class W>
Index Front<W>::eliminate(Index summed, const PivotRule<W>& rule) {
  const Index height = std::ssize(names_);
  // Even shares keep the last product from being shallow.
  const Index flushes = (summed + pivots_per_flush - 1) / pivots_per_flush;
  for (Index turn = 1; turn <= flushes; ++turn) {
    while (done_ < summed * turn / flushes) {
      W* const own = &LD_(0, done_ - flushed_);
      update(done_, height, own);
      take(own, rule(names().subspan(done_), own + done_), height);
    }
    flush(height);
  }
  return done_;
}

template <class W>
Index Front<W>::eliminate(Index summed, Index start) {
  reduce({summed, std::ssize(names_)}, start);
  return done_;
}

/// A row that is far more strongly tied to the border than to any summed row has to wait. With a
/// diagonal near zero most rows may, and would make the last front huge. But only as many can be
/// tied to the border independently as it has rows, so mixing frees the others.
template <class W>
void Front<W>::reduce(Extent extent, Index start) {
  take_pivots(extent, start);
  const Index border = extent.height - extent.summed;
  if (border > 0 && extent.summed - done_ >= border + fewest_to_mix) {
    const Index carriers = mix(extent);
    reduce({extent.summed - carriers, extent.summed}, done_);
    take_pivots(extent, done_);
  }
}

/// Goes round the summed rows until all have failed since the last success.
template <class W>
void Front<W>::take_pivots(Extent extent, Index start) {
  for (Index at = start, failures = 0; failures < extent.summed - done_; ++at) {
    at = at < done_ || at >= extent.summed ? done_ : at;
    failures = take_pivot_near(at, extent) ? 0 : failures + 1;
    // Each trial pays for the updates that are pending.
    if (done_ - flushed_ >= pivots_per_flush || failures == pivots_per_flush) {
      flush(extent.height);
    }
  }
  flush(extent.height);
}

template <class W>
bool Front<W>::take_pivot_near(Index at, Extent extent) {
  examine(at, extent, first_);
  if (take_single(first_, extent.height)) {
    return true;
  }
  // Each move is along a stronger tie. A pair with a weak one would hardly pass.
  for (double tie = first_.largest / (largest_multiplier * largest_multiplier);
       first_.at_partner > tie; std::swap(first_, second_)) {
    tie = first_.at_partner;
    examine(first_.partner, extent, second_);
    if (take_single(second_, extent.height) || take_pair(extent.height)) {
      return true;
    }
  }
  return false;
}

/// Writes the column of row `at`, with the pending updates.
template <class W>
void Front<W>::update(Index at, Index height, W* column) {
  const Index pending = done_ - flushed_;
  for (Index i = done_; i < at; ++i) {
    column[i] = conjugate(entry(at, i));
  }
  std::copy_n(&entry(at, at), height - at, column + at);
  for (Index j = 0; j < pending; ++j) {
    coefficients_[j] = -conjugate(LD_(at, j));
  }
  kernels_.updates(
      {{&L_(done_, 0), L_.col_stride}, pending, height - done_, 1, {}, {column + done_, 0}},
      {coefficients_.data(), pending});
  poller_.count(16 + 4 * (height - done_));
}

template <class W>
void Front<W>::examine(Index at, Extent extent, Candidate& candidate) {
  W* column = candidate.column.data();
  update(at, extent.height, column);
  candidate.at = at;
  candidate.diagonal = std::real(std::exchange(column[at], W{}));
  std::tie(candidate.at_partner, candidate.partner) = largest_in(column, {done_, extent.summed});
  candidate.largest =
      std::max(candidate.at_partner, largest_in(column, {extent.summed, extent.height}).first);
}

template <class W>
bool Front<W>::take_single(Candidate& candidate, Index height) {
  const double pivot = std::isnormal(candidate.diagonal) ? candidate.diagonal : 0;
  const double largest = candidate.largest;
  if (std::abs(pivot) < largest * std::min(pivot_threshold, largest / largest_update) ||
      (pivot == 0 && largest > 0)) {
    return false;
  }
  move_to(done_, candidate, height);
  std::copy_n(&candidate.column[done_], height - done_, &LD_(done_, done_ - flushed_));
  take(candidate.column.data(), pivot, height);
  return true;
}

/// LD has the column already.
template <class W>
void Front<W>::take(const W* column, double pivot, Index height) {
  const double reciprocal = pivot == 0 ? 0 : 1 / pivot;
  std::transform(column + done_, column + height, &L_(done_, done_ - flushed_),
                 [=](W value) { return value * reciprocal; });
  steps_->add_pivot(pivot);
  ++done_;
}

template <class W>
bool Front<W>::take_pair(Index height) {
  W* u = first_.column.data();
  W* v = second_.column.data();
  const auto beside = [&](const W* column, Index other) {
    return std::max(largest_in(column, {done_, other}).first,
                    largest_in(column, {other + 1, height}).first);
  };
  const double u_size = beside(u, second_.at);
  const double v_size = beside(v, first_.at);
  const Pair<W> pivot{first_.diagonal, u[second_.at], second_.diagonal};
  const auto [a, b, d] = pivot.inverse();
  const double b_size = std::abs(b);
  if (!(std::abs(a) * u_size + b_size * v_size <= largest_multiplier &&
        b_size * u_size + std::abs(d) * v_size <= largest_multiplier)) {
    return false;
  }
  move_to(done_, first_, height);
  move_to(done_ + 1, second_, height);
  const Index j = done_ - flushed_;
  L_(done_ + 1, j) = W{};
  for (Index i = done_ + 2; i < height; ++i) {
    LD_(i, j) = u[i];
    LD_(i, j + 1) = v[i];
    L_(i, j) = u[i] * a + v[i] * b;
    L_(i, j + 1) = u[i] * conjugate(b) + v[i] * d;
  }
  steps_->add_pivot(pivot);
  done_ += 2;
  return true;
}

template <class W>
void Front<W>::move_to(Index place, Candidate& candidate, Index height) {
  const Index from = candidate.at;
  swap_rows(place, from, height);
  for (Candidate* each : {&first_, &second_}) {
    std::swap(each->column[place], each->column[from]);
    each->at = each->at == place ? from : each->at;
  }
  candidate.at = place;
}

/// And their columns; i ≤ j. A flushed panel has kept its own list of rows.
template <class W>
void Front<W>::swap_rows(Index i, Index j, Index height) {
  if (i == j) {
    return;
  }
  std::swap(names_[i], names_[j]);
  for (Index c = 0; c < done_ - flushed_; ++c) {
    std::swap(L_(i, c), L_(j, c));
    std::swap(LD_(i, c), LD_(j, c));
  }
  for (Index c = done_; c < i; ++c) {
    std::swap(entry(i, c), entry(j, c));
  }
  std::swap(entry(i, i), entry(j, j));
  entry(j, i) = conjugate(entry(j, i));
  for (Index c = i + 1; c < j; ++c) {
    entry(c, i) = conjugate(std::exchange(entry(j, c), conjugate(entry(c, i))));
  }
  std::swap_ranges(column(i) + j + 1, column(i) + height, column(j) + j + 1);
}

template <class W>
void Front<W>::flush(Index height) {
  const Range pivots{0, done_ - flushed_};
  const Range rest{done_, height};
  if (pivots.size() == 0) {
    return;
  }
  steps_->add_panel(names().subspan(flushed_, height - flushed_),
                    part_of(L_, {flushed_, height}, pivots));
  subtract_within(rest, part_of(L_, rest, pivots), part_of(LD_, rest, pivots));
  flushed_ = done_;
}

/// Cuts the ties of all summed rows to the border, but for the last few, whose number is returned.
/// It takes M times those carriers from the inner rows, and likewise for the columns, so that
/// [A E; Eᴴ G] gets E′ = E − MG and A′ = A − MEᴴ − E′Mᴴ.
template <class W>
Index Front<W>::mix(Extent extent) {
  Matrix<W> M = choose_carriers(extent);
  const Range carriers{extent.summed - M.cols(), extent.summed};
  const Range inner{done_, carriers.first};
  Matrix<W> E = copy_of(inner, carriers);
  subtract_within(inner, M, E);
  targets_.clear();
  for (Index j = 0; j < E.cols(); ++j) {
    targets_.push_back(&E(0, j));
  }
  subtract_product(targets_, M, copy_of(carriers, carriers), false);
  subtract_within(inner, E, M);
  for (Index j = inner.first; j < inner.last; ++j) {
    for (Index i = carriers.first; i < extent.height; ++i) {
      entry(i, j) = i < carriers.last ? conjugate(E(j - inner.first, i - carriers.first)) : W{};
    }
    poller_.count(extent.height - carriers.first);
  }
  steps_->add_mixing(names().subspan(inner.first, inner.size()),
                     names().subspan(carriers.first, carriers.size()), M);
  return carriers.size();
}

/// Moves the carriers last, and returns M. This is elimination with partial pivoting on the ties,
/// in which a cleared column is reused for the multiples of its carrier.
template <class W>
Matrix<W> Front<W>::choose_carriers(Extent extent) {
  Matrix<W> T = copy_of({done_, extent.summed}, {extent.summed, extent.height});
  Index inner = T.rows();
  std::vector<Index> cleared;
  std::vector<W> multipliers(T.rows());
  std::vector<W> row(T.cols());
  for (Index c = 0; c < T.cols() && inner > 0; ++c) {
    const auto [size, at] = largest_in(&T(0, c), {0, inner});
    poller_.count(inner);
    if (!std::isnormal(size)) {
      continue;
    }
    swap_rows(done_ + at, done_ + --inner, extent.height);
    for (Index j = 0; j < T.cols(); ++j) {
      row[j] = -std::exchange(T(at, j), T(inner, j));
    }
    const W reciprocal = -1.0 / std::exchange(row[c], 1);
    for (Index i = 0; i < inner; ++i) {
      multipliers[i] = reciprocal * std::exchange(T(i, c), W{});
    }
    kernels_.updates({{multipliers.data(), 0}, 1, inner, T.cols(), {}, {T.data(), T.rows()}},
                     {row.data(), 1});
    poller_.count(inner * T.cols());
    cleared.push_back(c);
  }
  Matrix<W> M(inner, std::ssize(cleared));
  for (Index j = 0; j < M.cols(); ++j) {
    std::copy_n(&T(0, cleared[M.cols() - 1 - j]), inner, M.data() + j * inner);
  }
  return M;
}

template <class W>
Matrix<W> Front<W>::copy_of(Range rows, Range cols) {
  Matrix<W> piece(rows.size(), cols.size());
  for (Index j = cols.first; j < cols.last; ++j) {
    for (Index i = rows.first; i < rows.last; ++i) {
      piece(i - rows.first, j - cols.first) = i > j   ? entry(i, j)
                                              : i < j ? conjugate(entry(j, i))
                                                      : std::real(entry(i, i));
    }
    poller_.count(rows.size());
  }
  return piece;
}

template <class W>
void Front<W>::subtract_within(Range square, MatrixRef<W> X, MatrixRef<W> Y) {
  targets_.clear();
  for (Index j = square.first; j < square.last; ++j) {
    targets_.push_back(column(j) + square.first);
  }
  subtract_product(targets_, X, Y, true);
}

/// In rounds with polls between them. The sums do not depend on the threads.
template <class W>
void Front<W>::subtract_product(std::span<W* const> columns, MatrixRef<W> X, MatrixRef<W> Y,
                                bool is_lower) {
  constexpr Index height = outer_height / 2;
  const Index cols = std::ssize(columns);
  for_each_chunk({0, X.rows > 0 ? X.cols : 0}, deepest_outer, [&](Range terms) {
    const auto subtract = [&](Index first, Index last) {
      kernels_.subtract_outer({columns.data(),
                               cols,
                               {&X(0, terms.first), X.col_stride},
                               {&Y(0, terms.first), Y.col_stride},
                               terms.size(),
                               is_lower,
                               first,
                               last});
    };
    const Index per_row = cols * terms.size();
    const int parts = X.rows > height ? Cpu{}.parts_for(per_row * X.rows / 32) : 1;
    const Index pieces = Index{2} * parts * (1 + Poller::products_per_round / (per_row * height));
    for_each_chunk({0, X.rows}, pieces * height, [&](Range rows) {
      // The longest rows go first.
      std::atomic<Index> left = (rows.size() + height - 1) / height;
      run_parts(parts, [&](int /*part*/) {
        for (Index piece = 0; parts > 1 && (piece = --left) >= 0;) {
          subtract(rows.first + piece * height,
                   std::min(rows.last, rows.first + (piece + 1) * height));
        }
        if (parts == 1) {
          subtract(rows.first, rows.last);
        }
      });
      poller_.count_products(per_row * rows.size());
    });
  });
}

template class Front<double>;
template class Front<std::complex<double>>;

}  // namespace eigenscape::detail
