#include "batch/tiny.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/scalars.hpp"

namespace eigenscape::detail {
namespace {

template <class R>
class TinySolver {
  // NOLINTNEXTLINE(modernize-use-using)
  typedef R Register __attribute__((vector_size(16)));
  /// A template's argument would lose the attribute.
  struct Reals {
    Register of;
  };
  using V = decltype(Reals::of);

  struct Z {
    V re;
    V im;

    Z operator+(Z b) const { return {re + b.re, im + b.im}; }
    Z operator-(Z b) const { return {re - b.re, im - b.im}; }
    Z operator*(V b) const { return {re * b, im * b}; }
    Z operator*(Z b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
    /// Times the conjugate of b.
    [[nodiscard]] Z over(Z b) const { return {re * b.re + im * b.im, im * b.re - re * b.im}; }
    [[nodiscard]] V squared() const { return re * re + im * im; }
  };

  /// Of one row of the reduced matrix, whose couplings are made positive.
  struct Row {
    V diagonal;
    V coupling;  ///< With the next.
    V gain;      ///< Of the reflection that has made it.
    Z phase;
    V inverse_pivot;
    V x;
  };

 public:
  static constexpr Index lanes = 16 / sizeof(R);

  explicit TinySolver(const TinyBatch<R>& batch)
      : batch_(batch), n_(batch.size), given_(batch.triangles.cols), rows_(n_), work_(n_) {}

  /// The last matrix stands in for those that are missing.
  Index solve(Index first) {
    const Index count = std::min(lanes, batch_.triangles.rows - first);
    for (Index p = 0; p < std::ssize(given_); ++p) {
      for (Index lane = 0; lane < lanes; ++lane) {
        const std::complex<R> entry = batch_.triangles(first + std::min(lane, count - 1), p);
        given_[p].re[lane] = entry.real();
        given_[p].im[lane] = entry.imag();
      }
    }
    Index further = 0;
    for (Index k = 0; k < batch_.values.cols; ++k) {
      reduce();
      const V above = counts_above({Reals{V{} + static_cast<R>(batch_.level)}})[0].of;
      const V value = largest_value();
      find_vector(value + 4 * rounding);
      for (Index lane = 0; lane < count; ++lane) {
        further += k == 0 && above[lane] > static_cast<R>(batch_.values.cols) ? 1 : 0;
        batch_.values(first + lane, k) = std::clamp<R>(value[lane], 0, 1);
        for (Index i = 0; i < n_; ++i) {
          batch_.vectors(first + lane, k * n_ + i) = {work_[i].re[lane], work_[i].im[lane]};
        }
      }
      if (k + 1 < batch_.values.cols) {
        deflate(value);
      }
    }
    return further;
  }

 private:
  static constexpr R rounding = epsilon<R>;
  static constexpr std::size_t shifts = 3;

  static V root(V x) {
    for (Index lane = 0; lane < lanes; ++lane) {
      x[lane] = std::sqrt(x[lane]);
    }
    return x;
  }

  /// Where row 0 of a column would be.
  Z* column(std::vector<Z>& triangle, Index j) const { return &triangle[j * (2 * n_ - j - 1) / 2]; }

  /// Each column keeps the vector of its reflection.
  void reduce() {
    reduced_ = given_;
    const V one = V{} + 1;
    rows_[0].phase = {one, V{}};
    for (Index j = 0; j + 1 < n_; ++j) {
      Z* v = column(reduced_, j);
      V squares{};
      for (Index i = j + 1; i < n_; ++i) {
        squares += v[i].squared();
      }
      const auto is_coupled = squares > rounding * rounding;
      const V length = is_coupled ? root(squares) : V{};
      const V lead = root(v[j + 1].squared());
      const auto has_phase = lead > rounding * rounding;
      const Z phase{has_phase ? v[j + 1].re / lead : one, has_phase ? v[j + 1].im / lead : V{}};
      v[j + 1] = v[j + 1] + phase * length;
      rows_[j].diagonal = v[j].re;
      rows_[j].coupling = length;
      rows_[j].gain = is_coupled ? 1 / (length * (length + lead)) : V{};
      rows_[j + 1].phase = rows_[j].phase * phase * -one;
      reflect_rest(j, v);
    }
    rows_[n_ - 1].diagonal = reduced_.back().re;
    rows_[n_ - 1].coupling = V{};
  }

  void reflect_rest(Index j, const Z* v) {
    Z* w = work_.data();
    std::fill(w + j + 1, w + n_, Z{});
    V along{};
    for (Index c = j + 1; c < n_; ++c) {
      const Z* a = column(reduced_, c);
      Z sum = w[c] + v[c] * a[c].re;
      for (Index i = c + 1; i < n_; ++i) {
        w[i] = w[i] + a[i] * v[c];
        sum = sum + v[i].over(a[i]);
      }
      w[c] = sum * rows_[j].gain;
      along += w[c].over(v[c]).re;
    }
    for (Index i = j + 1; i < n_; ++i) {
      w[i] = w[i] - v[i] * (along * rows_[j].gain / 2);
    }
    for (Index c = j + 1; c < n_; ++c) {
      Z* a = column(reduced_, c);
      for (Index i = c; i < n_; ++i) {
        a[i] = a[i] - v[i].over(w[c]) - w[i].over(v[c]);
      }
    }
  }

  /// Several shifts at once, whose divisions do not wait for each other.
  [[nodiscard]] std::array<Reals, shifts> counts_above(const std::array<Reals, shifts>& at) const {
    std::array<Reals, shifts> counts{};
    std::array<Reals, shifts> carried{};
    for (const Row& row : rows_) {
      for (std::size_t s = 0; s < shifts; ++s) {
        const V pivot = at[s].of - row.diagonal - carried[s].of;
        counts[s].of += pivot < 0 ? V{} + 1 : V{};
        carried[s].of =
            row.coupling * row.coupling / (pivot == 0 ? V{} + rounding * rounding : pivot);
      }
    }
    return counts;
  }

  /// From above.
  [[nodiscard]] V largest_value() const {
    V low = V{} - R{0.5};
    R step = 2;
    while (step > rounding) {
      step /= shifts + 1;
      V passed{};
      for (const Reals count : counts_above({{{low + step}, {low + 2 * step}, {low + 3 * step}}})) {
        passed += count.of > 0 ? V{} + step : V{};
      }
      low += passed;
    }
    return low + step;
  }

  /// The shifted matrix is definite and its inverse is positive, so nothing cancels, and the start
  /// cannot miss the vector.
  void find_vector(V shift) {
    constexpr int iterations = 3;
    V carried{};
    for (Row& row : rows_) {
      const V pivot = shift - row.diagonal - carried;
      row.inverse_pivot = 1 / (pivot > rounding ? pivot : V{} + rounding);
      carried = row.coupling * row.coupling * row.inverse_pivot;
      row.x = V{} + 1;
    }
    for (int iteration = 0; iteration < iterations; ++iteration) {
      V pushed{};
      for (Row& row : rows_) {
        row.x = (row.x + pushed) * row.inverse_pivot;
        pushed = row.coupling * row.x;
      }
      V next{};
      V squares{};
      for (Index i = n_ - 1; i >= 0; --i) {
        next = rows_[i].x += rows_[i].coupling * rows_[i].inverse_pivot * next;
        squares += next * next;
      }
      const V gain = 1 / root(squares);
      for (Row& row : rows_) {
        row.x *= gain;
      }
    }
    std::ranges::transform(rows_, work_.begin(), [](const Row& row) { return row.phase * row.x; });
    for (Index j = n_ - 2; j >= 0; --j) {
      const Z* v = column(reduced_, j);
      Z along{};
      for (Index i = j + 1; i < n_; ++i) {
        along = along + work_[i].over(v[i]);
      }
      along = along * rows_[j].gain;
      for (Index i = j + 1; i < n_; ++i) {
        work_[i] = work_[i] - v[i] * along;
      }
    }
  }

  /// Moves the value below all others.
  void deflate(V value) {
    for (Index c = 0; c < n_; ++c) {
      Z* a = column(given_, c);
      for (Index i = c; i < n_; ++i) {
        a[i] = a[i] - work_[i].over(work_[c]) * (value + R{0.25});
      }
    }
  }

  const TinyBatch<R>& batch_;
  Index n_;
  std::vector<Z> given_;
  std::vector<Z> reduced_;
  std::vector<Row> rows_;
  std::vector<Z> work_;
};

}  // namespace

template <class R>
Index solve_tiny(const TinyBatch<R>& batch) {
  TinySolver<R> solver(batch);
  Index further = 0;
  for (Index first = 0; first < batch.triangles.rows; first += TinySolver<R>::lanes) {
    further += solver.solve(first);
  }
  return further;
}

template Index solve_tiny(const TinyBatch<float>&);
template Index solve_tiny(const TinyBatch<double>&);

}  // namespace eigenscape::detail
