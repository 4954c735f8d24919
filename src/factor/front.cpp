// Threshold pivoting by blocks of one or two rows (Duff and Reid 1983), with a rook's search.
#include "factor/front.hpp"

#include <array>

#include "core/host_memory.hpp"

namespace eigenscape::detail {
namespace {

/// A single pivot's least share of the largest entry in its column. Solves are then about as
/// accurate as with partial pivoting; at the usual tenth they lose a digit.
constexpr double pivot_threshold = 0.6;
/// In a pair's columns of L. Above 1 / (1 − threshold), a front with no border always has a pivot.
constexpr double largest_multiplier = 3;
/// Pivots whose updates are applied together.
constexpr Index pivots_per_flush = 48;
/// Mixing does not repay its cost for fewer rows.
constexpr Index fewest_to_mix = 4;
/// A piece of a product that stays in the cache.
constexpr Index piece_height = 256;
constexpr Index piece_width = 16;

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

/// A copy of part of a Hermitian matrix, of which F has the lower triangle.
template <class W>
Matrix<W> hermitian_piece(View<W> F, Range rows, Range cols, Poller& poller) {
  Matrix<W> piece(rows.size(), cols.size());
  for (Index j = cols.first; j < cols.last; ++j) {
    for (Index i = rows.first; i < rows.last; ++i) {
      piece(i - rows.first, j - cols.first) = i > j   ? F(i, j)
                                              : i < j ? conjugate(F(j, i))
                                                      : std::real(F(i, i));
    }
    poller.count(rows.size());
  }
  return piece;
}

/// C += Xc, for a piece. The terms are summed apart from C, which is then rounded only once.
template <class W>
void add_product(const Kernels<W>& kernels, View<W> C, Columns<const W> X, View<W> c) {
  constexpr Index stride = piece_height + 8;
  alignas(64) std::array<double, stride * piece_width*(is_complex<W> ? 2 : 1)> memory;
  W* sums = reinterpret_cast<W*>(memory.data());
  for (Index j = 0; j < C.cols; ++j) {
    std::fill_n(sums + j * stride, C.rows, W{});
  }
  kernels.updates({X, c.rows, C.rows, C.cols, {}, {sums, stride}}, {c.data, c.col_stride});
  for (Index j = 0; j < C.cols; ++j) {
    std::transform(sums + j * stride, sums + j * stride + C.rows, &C(0, j), &C(0, j), std::plus{});
  }
}

}  // namespace

template <class W>
void Front<W>::reset(std::span<const std::int32_t> names) {
  const Index n = std::ssize(names);
  const Index stride = padded_stride<W>(n);
  if (const Index needed = stride * (n + pivots_per_flush + 1); needed > capacity_) {
    memory_ = nullptr;
    capacity_ = needed + needed / 8;
    memory_ = allocate_host(capacity_ * sizeof(W));
  }
  F_ = {static_cast<W*>(memory_.get()), n, n, 1, stride};
  LD_ = {F_.data + n * stride, n, pivots_per_flush + 1, 1, stride};
  for (Index j = 0; j < n; ++j) {
    // Products spill over the diagonal.
    const Index top = std::max<Index>(j - piece_width, 0);
    std::fill_n(&F_(top, j), n - top, W{});
    poller_.count(n - top);
  }
  names_.assign(names.begin(), names.end());
  first_.column.resize(n);
  second_.column.resize(n);
  flushed_ = done_ = 0;
}

template <class W>
Index Front<W>::eliminate(Index summed, Index start) {
  reduce({summed, F_.rows}, start);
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

template <class W>
void Front<W>::examine(Index at, Extent extent, Candidate& candidate) {
  W* column = candidate.column.data();
  const Index pending = done_ - flushed_;
  const Index length = extent.height - done_;
  for (Index i = done_; i < at; ++i) {
    column[i] = conjugate(F_(at, i));
  }
  std::copy_n(&F_(at, at), extent.height - at, column + at);
  coefficients_.resize(std::max<std::size_t>(coefficients_.size(), pending));
  for (Index j = 0; j < pending; ++j) {
    coefficients_[j] = -conjugate(LD_(at, j));
  }
  kernels_.updates(
      {{&F_(done_, flushed_), F_.col_stride}, pending, length, 1, {}, {column + done_, 0}},
      {coefficients_.data(), pending});
  candidate.at = at;
  candidate.diagonal = std::real(std::exchange(column[at], W{}));
  std::tie(candidate.at_partner, candidate.partner) = largest_in(column, {done_, extent.summed});
  candidate.largest =
      std::max(candidate.at_partner, largest_in(column, {extent.summed, extent.height}).first);
  poller_.count(16 + 4 * length);
}

template <class W>
bool Front<W>::take_single(Candidate& candidate, Index height) {
  const double pivot = std::isnormal(candidate.diagonal) ? candidate.diagonal : 0;
  if (std::abs(pivot) < pivot_threshold * candidate.largest) {
    return false;
  }
  move_to(done_, candidate, height);
  const double reciprocal = pivot == 0 ? 0 : 1 / pivot;
  for (Index i = done_ + 1; i < height; ++i) {
    LD_(i, done_ - flushed_) = candidate.column[i];
    F_(i, done_) = candidate.column[i] * reciprocal;
  }
  steps_.add_pivot(pivot);
  ++done_;
  return true;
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
  F_(done_ + 1, done_) = W{};
  for (Index i = done_ + 2; i < height; ++i) {
    LD_(i, done_ - flushed_) = u[i];
    LD_(i, done_ - flushed_ + 1) = v[i];
    F_(i, done_) = u[i] * a + v[i] * b;
    F_(i, done_ + 1) = u[i] * conjugate(b) + v[i] * d;
  }
  steps_.add_pivot(pivot);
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
    std::swap(LD_(i, c), LD_(j, c));
  }
  for (Index c = flushed_; c < i; ++c) {
    std::swap(F_(i, c), F_(j, c));
  }
  std::swap(F_(i, i), F_(j, j));
  F_(j, i) = conjugate(F_(j, i));
  for (Index c = i + 1; c < j; ++c) {
    F_(c, i) = conjugate(std::exchange(F_(j, c), conjugate(F_(c, i))));
  }
  std::swap_ranges(&F_(j, i) + 1, &F_(0, i) + height, &F_(j, j) + 1);
}

template <class W>
void Front<W>::flush(Index height) {
  const Range pivots{flushed_, done_};
  const Range rest{done_, height};
  if (pivots.size() == 0) {
    return;
  }
  steps_.add_panel(names().subspan(flushed_, height - flushed_),
                   part_of(F_, {flushed_, height}, pivots));
  subtract_product(part_of(F_, rest, rest), part_of(F_, rest, pivots),
                   part_of(LD_, rest, {0, pivots.size()}), true);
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
  Matrix<W> E = hermitian_piece(F_, inner, carriers, poller_);
  subtract_product(part_of(F_, inner, inner), M, E, true);
  subtract_product(E.view(), M, hermitian_piece(F_, carriers, carriers, poller_), false);
  subtract_product(part_of(F_, inner, inner), E, M, true);
  for (Index j = inner.first; j < inner.last; ++j) {
    for (Index i = carriers.first; i < extent.height; ++i) {
      F_(i, j) = i < carriers.last ? conjugate(E(j - inner.first, i - carriers.first)) : W{};
    }
    poller_.count(extent.height - carriers.first);
  }
  steps_.add_mixing(names().subspan(inner.first, inner.size()),
                    names().subspan(carriers.first, carriers.size()), std::move(M));
  return carriers.size();
}

/// Moves the carriers last, and returns M. This is elimination with partial pivoting on the ties,
/// in which a cleared column is reused for the multiples of its carrier.
template <class W>
Matrix<W> Front<W>::choose_carriers(Extent extent) {
  Matrix<W> T =
      hermitian_piece(F_, {done_, extent.summed}, {extent.summed, extent.height}, poller_);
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

/// C ← C − XYᴴ, in rounds with polls between them. The sums do not depend on the threads.
template <class W>
void Front<W>::subtract_product(View<W> C, MatrixRef<W> X, MatrixRef<W> Y, bool lower_only) {
  if (C.rows == 0) {
    return;
  }
  for_each_chunk({0, X.cols}, pivots_per_flush + 1, [&](Range terms) {
    const Index per_column = C.rows * terms.size();
    const int parts = Cpu{}.parts_for(per_column * C.cols / 32);
    const Index pieces = 1 + Poller::products_per_round / (per_column * piece_width);
    for_each_chunk({0, C.cols}, parts * pieces * piece_width, [&](Range cols) {
      coefficients_.resize(std::max<std::size_t>(coefficients_.size(), terms.size() * cols.size()));
      const View<W> c{coefficients_.data(), terms.size(), cols.size()};
      for (Index j = 0; j < c.cols; ++j) {
        for (Index k = 0; k < c.rows; ++k) {
          c(k, j) = -conjugate(Y(cols.first + j, terms.first + k));
        }
      }
      const auto task = [&](int part) {
        for_each_chunk({lower_only ? cols.first : 0, C.rows}, piece_height, [&](Range rows) {
          const Index end = lower_only ? std::min(cols.last, rows.last) : cols.last;
          for (Index j = cols.first + part * piece_width; j < end; j += parts * piece_width) {
            const Index i = lower_only ? std::max(rows.first, j) : rows.first;
            add_product(kernels_, part_of(C, {i, rows.last}, {j, std::min(j + piece_width, end)}),
                        {&X(i, terms.first), X.col_stride}, c.columns(j - cols.first, 0));
          }
        });
      };
      run_parts(parts, std::cref(task));
      poller_.count_products(per_column * cols.size());
    });
  });
}

template class Front<double>;
template class Front<std::complex<double>>;

}  // namespace eigenscape::detail
